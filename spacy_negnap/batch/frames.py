"""The command's table as a pandas DataFrame."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import NegnapError
from ..formats.columns import Columns
from ..formats.files import read_inputs
from ..formats.parquet import arrow_batch
from ..formats.rows import ReadOptions, Records
from ..formats.tables import read_cells
from . import look_ahead
from .plan import Plan, Terms, make_plan
from .run import Run, checked_notes
from .tables.mentions import MentionTable

if TYPE_CHECKING:
    from pandas import DataFrame

_SOURCE = "the DataFrame"


def annotate(
    notes: "DataFrame | Iterable[str] | Iterable[Mapping[str, Any]] | Path",
    terms: Terms | None = None,
    *,
    workers: int = 1,
    **options: Any,
) -> "DataFrame":
    """The table that `negnap annotate` gives, as a pandas DataFrame.

    `notes` is a DataFrame, a Series, a list of texts or of mention rows, or a `Path`. Where there
    is no column of ids, the index serves. `terms` is a file, a list, or a dict of term to label.
    `options` are the command's, such as `assertion=True`, `by="mrn"` and `latest="date"`.
    """
    if not find_spec("pandas"):
        raise NegnapError("spacy_negnap.annotate needs pandas. Run `pip install pandas`.")
    plan = _with_hidden_texts(make_plan(terms=terms, **options))
    if isinstance(notes, Path):
        read, source = partial(read_inputs, [notes], plan.reading), str(notes)
    else:
        read, source = partial(_read_frame, _as_frame(notes, plan.reading), plan.reading), _SOURCE
    if not isinstance(notes, Path) or look_ahead.can_be_read_twice([notes]):
        plan = look_ahead.with_dates(read(), plan)
    run = Run(plan, workers)
    entries = run.entries(checked_notes(read(), plan, source), plan.table.items)
    items = [item for entry in entries for item in entry["kept"]]
    table = run.table.showing(["note_text"] if run.summary.totals["converted"] else ())
    return arrow_batch(*table.build(items)).to_pandas()


def _with_hidden_texts(plan: Plan) -> Plan:
    """A DataFrame has no file beside it, so converted notes go in a column, if there are any."""
    table = plan.table
    if not isinstance(table, MentionTable) or not table.needs_texts:
        return plan
    added, hidden = [*table.added, "note_text"], [*table.hidden, "note_text"]
    return replace(plan, table=replace(table, added=added, hidden=hidden))


def _as_frame(notes: Any, options: ReadOptions) -> "DataFrame":
    import pandas

    if isinstance(notes, pandas.DataFrame):
        return notes
    if isinstance(notes, str | bytes):
        raise NegnapError("Put a single note in a list, and give a file as a pathlib.Path.")
    if not isinstance(notes, pandas.Series):
        notes = pandas.Series(notes if isinstance(notes, Mapping) else list(notes), dtype=object)
    if len(notes) and isinstance(notes.iloc[0], Mapping):
        return pandas.DataFrame(list(notes), index=notes.index, dtype=object)
    return notes.to_frame(next(iter(options.text_columns), "text"))


def _read_frame(frame: "DataFrame", options: ReadOptions) -> Records:
    # A named index, as `set_index("note_id")` makes, is read as a column.
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index().set_axis(frame.index)
    names, cells = list(map(str, frame.columns)), frame.itertuples(index=False, name=None)
    if Columns.find(names, options, _SOURCE).id is None:
        names = [*names, "note_id"]
        cells = ((*record, label) for record, label in zip(cells, frame.index, strict=True))
    return read_cells(names, cells, options, _SOURCE)
