"""Reading the input once without labelling it, to refuse a table of statuses before the work."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..formats.files import read_inputs
from .batches import Note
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
        for number, note in enumerate(_good_notes(inputs, plan)):
            keys.add(number if table.by == BY_NOTE else hash(table.key(note)))
            check_count(format.name, len(keys), format.most_rows, "rows")


def with_dates(inputs: Sequence[str | Path], plan: Plan) -> Plan:
    """The plan, knowing the order of day and month. A sample alone might not show it."""
    table = plan.table
    if not isinstance(table, StatusTable):
        return plan
    with _unannounced():
        return replace(plan, table=table.with_dates(map(table.date, _good_notes(inputs, plan))))


def _good_notes(inputs: Sequence[str | Path], plan: Plan) -> Iterator[Note]:
    """Bad rows are left for the run itself to report."""
    for note in checked_notes(read_inputs(inputs, plan.reading), plan, "the inputs"):
        if isinstance(note, list):
            yield note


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
