"""What a user asks of `negnap annotate`, and the checks that need no note to be read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import NegnapError
from ..formats.whole_files import check_targets
from .database import SourceTable, TargetTable, database_file
from .journal import journal_path
from .plan import Plan
from .workers import check_worker_count
from .writers.files import texts_path
from .writers.formatters import is_page_of_cells
from .writers.output_formats import OutputFormat


@dataclass(frozen=True)
class FileOutput:
    """Results that go to a file or to standard output.

    path: The file to write, or None for standard output.
    format: The format of the results.
    resume: Whether to keep the batches that an unfinished run left in the file's journal.
    """

    path: Path | None
    format: OutputFormat
    resume: bool = False


@dataclass(frozen=True)
class Job:
    """One use of the command.

    inputs: Files and folders of notes, with "-" for standard input, or a database's table.
    output: Where the results go.
    plan: How the notes are read and labelled, and the table that they give.
    workers: How many processes label notes. With 1, this process does.
    rejects: The file that bad rows go to. With None, a bad row stops the run.
    other_inputs: Further files that the command reads, such as the term list. No output may
        replace one. A None is ignored.
    other_outputs: Further files that the command writes, such as the summary. A None is ignored.
    sample: How many notes to draw at random, or with `--by COLUMN` how many keys. None takes all.
    """

    inputs: Sequence[str | Path] | SourceTable
    output: FileOutput | TargetTable
    plan: Plan
    workers: int = 1
    rejects: Path | None = None
    other_inputs: Sequence[str | Path | None] = ()
    other_outputs: Sequence[Path | None] = ()
    sample: int | None = None


def check_job(job: Job) -> None:
    """Refuse options that do not go together, and an output that would replace another file.

    job: The job, of which nothing has been read or written yet.
    """
    if isinstance(job.output, FileOutput):
        if job.output.resume and job.output.path is None:
            raise NegnapError("--resume needs a file or a table to write. Name one with --output.")
        if job.output.format.name == "semeval" and job.rejects:
            raise NegnapError(
                "SemEval's labels match their input by line, so no row may be skipped."
            )
    _check_files(job)
    check_worker_count(job.workers)


def plan_for_output(job: Job) -> Plan:
    """The job's plan, changed to read any further column that the output needs.

    job: The job. If it writes the review page for --by, each note's date is read, to be shown.
    """
    plan = job.plan
    if isinstance(job.output, FileOutput) and is_page_of_cells(job.output.format, plan.table):
        return replace(plan, reading=replace(plan.reading, keep_date=True))
    return plan


def _check_files(job: Job) -> None:
    side_files = [job.rejects, *job.other_outputs]
    written = [*side_files, *_output_files(job.output)]
    resolved = [path.resolve() for path in written if path]
    if len(set(resolved)) < len(resolved):
        raise NegnapError("Two outputs name the same file. Choose another name for one.")

    read = [*job.other_inputs, *job.plan.labelling.lexicon_files(), job.plan.reading.labels]
    if isinstance(job.inputs, SourceTable):
        read.insert(0, database_file(job.inputs.url))
        if isinstance(job.output, TargetTable):
            written = side_files  # One database can hold both the notes and the results.
    else:
        read = [*job.inputs, *read]
    check_targets(written, read)


def _output_files(output: FileOutput | TargetTable) -> list[Path | None]:
    if isinstance(output, TargetTable):
        return [database_file(output.url)]
    if output.path is None:
        return []
    return [output.path, journal_path(output.path), texts_path(output.path)]
