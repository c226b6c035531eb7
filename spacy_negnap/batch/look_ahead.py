"""Reading the input once without labelling it, to refuse before the work and not after it."""

import logging
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from ..formats.files import read_inputs
from ..formats.rows import Records
from .batches import Note
from .database import SourceTable
from .limits import check_count
from .outputs import OutputFormat
from .plan import Plan
from .run import checked_notes
from .tables.statuses import BY_NOTE, StatusTable


def can_be_read_twice(inputs: Sequence[str | Path]) -> bool:
    return all(
        str(name) != "-" and (Path(name).is_file() or Path(name).is_dir()) for name in inputs
    )


def check_rows(inputs: Sequence[str | Path], plan: Plan, format: OutputFormat) -> None:
    """Refuse more notes or patients than the format has rows."""
    table = plan.table
    if not (format.most_rows and isinstance(table, StatusTable)):
        return
    keys = set()
    with _unannounced():
        for number, note in enumerate(_good_notes(read_inputs(inputs, plan.reading), plan)):
            keys.add(number if table.by == BY_NOTE else hash(table.key(note)))
            check_count(format.name, len(keys), format.most_rows, "rows")


def note_ids(inputs: Sequence[str | Path], plan: Plan) -> Generator[str, None, None]:
    """For a database to see that it can hold them. Nothing is read until it asks."""
    with _unannounced():
        for note in _good_notes(read_inputs(inputs, plan.reading), plan):
            yield str(note[0]["id"])


def with_dates(source: Records | SourceTable, plan: Plan) -> Plan:
    """The plan, knowing the order of day and month. A sample alone might not show it."""
    table = plan.table
    if not isinstance(table, StatusTable) or not table.latest:
        return plan
    if not isinstance(source, SourceTable):
        dates = (table.date(note) for note in _good_notes(source, plan))
    elif source.table:
        dates = _column_of(source, table.latest, plan)
    else:
        return plan  # a query is not run twice, so its dates are settled at the end
    with _unannounced(), closing(dates):
        return replace(plan, table=table.with_dates(dates))


def _column_of(source: SourceTable, column: str, plan: Plan) -> Generator[str, None, None]:
    from .database.source import NoteReader

    reader = NoteReader(source)
    with closing(reader.database):
        yield from reader.kept_cells(plan.reading, column)


def _good_notes(records: Records, plan: Plan) -> Iterator[Note]:
    """Bad rows are left for the run itself to report."""
    return (note for note in checked_notes(records, plan, "the input") if isinstance(note, list))


@contextmanager
def _unannounced() -> Iterator[None]:
    """The run reads the input again, and says then what the readers found."""
    logger = logging.getLogger("spacy_negnap.formats")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)
