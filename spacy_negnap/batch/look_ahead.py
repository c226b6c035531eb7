"""Reading the input once without labelling it, to refuse before the work and not after it."""

import logging
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from ..formats.files import read_inputs
from ..formats.rows import BadRow
from ..types import Row
from .database import SourceTable, TargetTable
from .job import FileOutput, Job
from .notes import Note
from .plan import Plan
from .reading import OpenInput, checked_notes
from .tables.statuses import BY_NOTE, StatusTable
from .writers.limits import check_count
from .writers.output_formats import OutputFormat


def look_ahead(job: Job, plan: Plan) -> Plan:
    """Refuse now what would stop a run at its end: too many rows, or dates that are unclear.

    job: The job. An input that cannot be read twice, such as a pipe, is left alone.
    plan: The plan that the run will follow.
    RETURNS: The plan, with the order of day and month if the input has settled that.
    """
    files = _files_to_read_twice(job)
    if files and isinstance(job.output, FileOutput) and job.sample is None:
        _check_row_count(files, plan, job.output.format)
    if isinstance(job.output, TargetTable) and job.output.if_filled in ("append", "resume"):
        return plan  # The order of day and month must also fit the dates of earlier runs.
    if isinstance(job.inputs, SourceTable):
        return with_date_order(plan, job.inputs)
    if files:
        return with_date_order(plan, read_inputs(files, plan.reading))
    return plan


def can_be_read_twice(name: str | Path) -> bool:
    """Whether an input is a file or a folder, and not a pipe.

    name: The input's path, or "-" for standard input.
    """
    return str(name) != "-" and (Path(name).is_file() or Path(name).is_dir())


def note_ids(job: Job, plan: Plan, source: OpenInput) -> Generator[str, None, None]:
    """The ids of a job's notes, for a database to check that its table can hold them.

    job: The job. Nothing is read until the first id is asked for.
    plan: The plan that the run follows.
    source: The job's open input, whose own rows are left unread.
    YIELDS: Each id. There are none for a pipe, a query or a sample of files.
    """
    if source.reader:
        yield from source.reader.ids(plan.reading)
        return
    files = _files_to_read_twice(job)
    if files and job.sample is None:
        with _without_notices():
            for note in _good_notes(read_inputs(files, plan.reading), plan):
                yield str(note[0]["id"])


def with_date_order(plan: Plan, source: Iterable[Row | BadRow] | SourceTable) -> Plan:
    """Find from the whole input whether its dates have the day or the month first.

    plan: The plan. Unless its table goes by the latest note, nothing is read.
    source: All the input's rows, or its database table. A sample might not show the order.
    RETURNS: The plan, with a table that knows the order.
    """
    table = plan.table
    if not isinstance(table, StatusTable) or not table.latest:
        return plan
    if not isinstance(source, SourceTable):
        dates = (table.date(note) for note in _good_notes(source, plan))
    elif source.table:
        dates = _cells_of_column(source, table.latest, plan)
    else:
        return plan  # A query is not run twice, so its dates are settled at the end.
    with _without_notices(), closing(dates):
        return replace(plan, table=table.with_dates(dates))


def _files_to_read_twice(job: Job) -> Sequence[str | Path]:
    """The job's inputs, or none if any of them is a pipe or a database."""
    if isinstance(job.inputs, SourceTable) or not all(map(can_be_read_twice, job.inputs)):
        return ()
    return job.inputs


def _check_row_count(files: Sequence[str | Path], plan: Plan, format: OutputFormat) -> None:
    """Refuse more notes or patients than the format has rows."""
    table = plan.table
    if not (format.most_rows and isinstance(table, StatusTable)):
        return
    keys = set()
    with _without_notices():
        for number, note in enumerate(_good_notes(read_inputs(files, plan.reading), plan)):
            keys.add(number if table.by == BY_NOTE else hash(table.key(note)))
            check_count(format.name, len(keys), format.most_rows, "rows")


def _cells_of_column(source: SourceTable, column: str, plan: Plan) -> Generator[str, None, None]:
    from .database.source import NoteReader

    reader = NoteReader(source)
    with closing(reader.database):
        yield from reader.kept_cells(plan.reading, column)


def _good_notes(rows: Iterable[Row | BadRow], plan: Plan) -> Iterator[Note]:
    """Bad rows are left for the run itself to report."""
    return (note for note in checked_notes(rows, plan, "the input") if not isinstance(note, BadRow))


@contextmanager
def _without_notices() -> Iterator[None]:
    """Silence the readers. The run reads the input again, and says then what they found."""
    logger = logging.getLogger("spacy_negnap.formats")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)
