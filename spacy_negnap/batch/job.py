"""A whole job of the command: from files or a database, to a file, a pipe or a database."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import NegnapError, NegnapWarning
from ..formats.files import read_inputs
from ..formats.jsonl import save_jsonl, write_jsonl
from ..formats.limits import OutputLimitError
from ..formats.rows import Records
from ..formats.whole_files import check_targets, replacing
from . import look_ahead
from .batches import random_sample, sample_of_keys
from .database import SourceTable, TargetTable, database_file
from .journal import Entry, Journal, journal_path
from .outputs import Output, OutputFormat, shows_cells
from .plan import Plan
from .run import TEXTS_MISSING, HopelessError, Notes, Progress, Run, checked_notes
from .summary import Summary
from .tables.statuses import BY_NOTE, StatusTable
from .workers import WorkerDiedError


@dataclass(frozen=True)
class FileOutput:
    """With no `path`, results go to standard output."""

    path: Path | None
    format: OutputFormat
    resume: bool = False


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str | Path] | SourceTable
    output: FileOutput | TargetTable
    plan: Plan
    workers: int = 1
    #: Where bad rows go. Without it, a bad row stops the run.
    rejects: Path | None = None
    #: Other files that go with the job: those it reads, such as the term list, and those written.
    reads: Sequence[str | Path | None] = ()
    writes: Sequence[Path | None] = ()
    #: How many notes to draw at random, or with `--by COLUMN` how many keys. None takes all.
    sample: int | None = None


def texts_path(output: Path) -> Path:
    """Where the notes go that had to be joined or converted, if the output is a table."""
    return output.with_name(output.name + ".texts.jsonl")


def annotate(job: Job, progress: Progress | None = None) -> Summary:
    """Run a job. `progress` gets the totals after each batch."""
    output = job.output
    _check_files(job)
    if isinstance(output, FileOutput) and shows_cells(output.format, job.plan):
        dated = replace(job.plan.reading, keep_date=True)
        job = replace(job, plan=replace(job.plan, reading=dated))
    run = Run(_looked_ahead(job), job.workers, job.rejects is not None, progress)
    with ExitStack() as stack:
        source = None
        if isinstance(job.inputs, SourceTable):
            from .database.source import NoteReader

            source = NoteReader(job.inputs)
            stack.callback(source.database.close)
            records: Records = stack.enter_context(closing(source.read(job.plan.reading)))
            name = source.database.name
        else:
            records = read_inputs(job.inputs, job.plan.reading)
            name = "the inputs" if job.inputs[1:] else str(job.inputs[0])
        notes = checked_notes(records, job.plan, name)
        if job.sample is not None:
            notes = _sampled(notes, job.sample, job.plan)
        if isinstance(output, TargetTable):
            from .database.target import TableWriter

            writer = stack.enter_context(closing(TableWriter(output, run, source)))
            ids: Iterable[str] = ()
            if job.sample is None and (files := _files_to_read_twice(job)):
                ids = stack.enter_context(closing(look_ahead.note_ids(files, job.plan)))
            for _ in _set_aside(writer.entries(notes, name, ids), job.rejects):
                pass
        elif output.path is None:
            _to_standard_output(Output(output.format, run), notes, job.rejects)
        else:
            _to_file(Output(output.format, run), notes, output.path, output.resume, job.rejects)
    return run.summary


def _files_to_read_twice(job: Job) -> Sequence[str | Path]:
    if isinstance(job.inputs, SourceTable) or not look_ahead.can_be_read_twice(job.inputs):
        return ()
    return job.inputs


def _looked_ahead(job: Job) -> Plan:
    """Where the input can be read twice, meet before the work what would stop it at the end."""
    plan, output, files = job.plan, job.output, _files_to_read_twice(job)
    if files and isinstance(output, FileOutput) and job.sample is None:
        look_ahead.check_rows(files, plan, output.format)
    if isinstance(output, TargetTable) and output.if_filled in ("append", "resume"):
        return plan  # the dates of earlier runs have a say in the order too
    if isinstance(job.inputs, SourceTable):
        return look_ahead.with_dates(job.inputs, plan)
    return look_ahead.with_dates(read_inputs(files, plan.reading), plan) if files else plan


def _sampled(notes: Notes, size: int, plan: Plan) -> Notes:
    # A patient's status would be wrong if it rested on only some of their notes.
    if isinstance(plan.table, StatusTable) and plan.table.by != BY_NOTE:
        return sample_of_keys(notes, size, plan.table.key)
    return random_sample(notes, size)


def _check_files(job: Job) -> None:
    targets = [job.rejects, *job.writes]
    if isinstance(job.output, TargetTable):
        targets.append(database_file(job.output.url))
    elif path := job.output.path:
        targets += [path, journal_path(path), texts_path(path)]
    elif job.output.resume:
        raise NegnapError("--resume needs a file or a table to write. Name one with --output.")
    if isinstance(job.output, FileOutput) and job.output.format.name == "semeval" and job.rejects:
        raise NegnapError("SemEval's labels match their input by line, so no row may be skipped.")
    resolved = [target.resolve() for target in targets if target]
    if len(set(resolved)) < len(resolved):
        raise NegnapError("Two outputs name the same file. Choose another name for one.")
    inputs = [database_file(job.inputs.url)] if isinstance(job.inputs, SourceTable) else job.inputs
    if isinstance(job.inputs, SourceTable) and isinstance(job.output, TargetTable):
        targets.pop()  # one database can hold both
    others = [*job.reads, *job.plan.labelling.lexicon_files(), job.plan.reading.labels]
    check_targets(targets, [*inputs, *others])


def _set_aside(entries: Iterable[Entry], rejects: Path | None) -> Iterator[Entry]:
    """Pass the entries on, and write their bad rows."""
    with ExitStack() as stack:
        file = None
        # An earlier run's rejects are emptied, so that they are not taken for these.
        if rejects and rejects.exists():
            file = stack.enter_context(replacing(rejects))
        for entry in entries:
            if rejects and entry["rejects"]:
                file = file or stack.enter_context(replacing(rejects))
                write_jsonl(entry["rejects"], file)
            yield entry


def _to_standard_output(output: Output, notes: Notes, rejects: Path | None) -> None:
    def kept() -> Iterator[Any]:
        for entry in _set_aside(output.entries(notes), rejects):
            yield from entry["kept"]
            sys.stdout.buffer.flush()

    output.write(kept(), sys.stdout.buffer)
    sys.stdout.buffer.flush()
    if output.needs_texts and output.run.summary.totals["converted"]:
        warnings.warn(TEXTS_MISSING, NegnapWarning, stacklevel=1)


def _to_file(output: Output, notes: Notes, path: Path, resume: bool, rejects: Path | None) -> None:
    fingerprint = f"{output.format.name}-{output.run.plan.fingerprint()}"
    journal = Journal(journal_path(path), fingerprint, resume=resume)
    worth_resuming = True
    try:
        for entry in output.entries(notes, journal):
            journal.append(entry)
        if not output.run.summary.has_notes and path.exists():
            _refuse_to_replace(path, journal, rejects)
        with replacing(path) as file:
            entries = _set_aside(journal.entries(), rejects)
            output.write((item for entry in entries for item in entry["kept"]), file)
            file.flush()
            if output.needs_texts and output.run.summary.totals["converted"]:
                texts = (text for entry in journal.entries() for text in entry["texts"])
                save_jsonl(texts_path(path), texts)
            else:
                texts_path(path).unlink(missing_ok=True)
        worth_resuming = False
    except (HopelessError, OutputLimitError):
        worth_resuming = False
        raise
    except WorkerDiedError as error:
        raise NegnapError(f"{error}{_resuming_advice(journal)}") from None
    except OSError as error:
        raise NegnapError(
            f"{path} was not written: {error}. Any earlier file of that name is as it was. "
            f"Put that right and run again.{_resuming_advice(journal)}"
        ) from None
    finally:
        journal.close(keep=worth_resuming)


def _refuse_to_replace(path: Path, journal: Journal, rejects: Path | None) -> None:
    """An export that failed must not wipe out the results of one that worked."""
    rejected = sum(len(entry["rejects"]) for entry in journal.entries())
    if rejected:
        for _ in _set_aside(journal.entries(), rejects):
            pass
    problem = f"has only bad or empty rows (see {rejects})" if rejected else "is empty"
    raise HopelessError(
        f"The input {problem}, so there were no notes to label and {path} is left as it was. "
        "Check the input, or delete that file first."
    )


def _resuming_advice(journal: Journal) -> str:
    return " Add --resume to keep the work that is done." if journal.has_entries else ""
