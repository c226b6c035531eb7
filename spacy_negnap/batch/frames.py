"""The command's table as a pandas DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import NegnapError
from ..formats.columns import Columns
from ..formats.files import read_inputs
from ..formats.parquet import arrow_batch
from ..formats.rows import BadRow, ReadOptions
from ..formats.tables import read_cells
from ..types import Row
from .batches import OnBadRow, make_batches
from .labelling import label_batches
from .look_ahead import can_be_read_twice, with_date_order
from .plan import Plan, TermsOption, make_plan
from .reading import checked_notes
from .summary import JobSummary
from .tables.mentions import MentionTable
from .workers import check_worker_count

if TYPE_CHECKING:
    from pandas import DataFrame

_FRAME_NAME = "the DataFrame"


def annotate(
    notes: "DataFrame | Iterable[str] | Iterable[Mapping[str, Any]] | Path",
    terms: TermsOption | None = None,
    *,
    workers: int = 1,
    **options: Any,
) -> "DataFrame":
    """The table that `negnap annotate` gives, as a pandas DataFrame.

    notes: A DataFrame, a Series, a list of texts or of mention rows, or a `Path`. Where there is
        no column of ids, the index serves.
    terms: A term list's file, a list of terms, or a dict of each term's label.
    workers: How many processes label notes. With 1, this process does.
    **options: The command's options, such as `assertion=True`, `by="mrn"` and `latest="date"`.
    """
    if not find_spec("pandas"):
        raise NegnapError("spacy_negnap.annotate needs pandas. Run `pip install pandas`.")
    plan = _with_hidden_texts(make_plan(terms=terms, **options))
    check_worker_count(workers)

    # Read.
    source = notes if isinstance(notes, Path) else _as_frame(notes, plan.reading)
    if not isinstance(source, Path) or can_be_read_twice(source):
        plan = with_date_order(plan, _read_rows(source, plan.reading))
    name = str(source) if isinstance(source, Path) else _FRAME_NAME
    checked = checked_notes(_read_rows(source, plan.reading), plan, name)

    # Label.
    summary = JobSummary(plan)
    batches = make_batches(checked, OnBadRow.STOP)
    items = []
    with closing(label_batches(batches, plan.labelling, summary, workers)) as labelled:
        for batch in labelled:
            items.extend(plan.table.items_of_all(batch.notes))

    # Write.
    table = summary.table_so_far
    if summary.totals["converted"]:
        table = table.showing(["note_text"])
    columns, rows = table.build(items)
    return arrow_batch(columns, rows).to_pandas()


def _with_hidden_texts(plan: Plan) -> Plan:
    """A DataFrame has no file beside it, so converted notes go in a column, if there are any."""
    table = plan.table
    if not isinstance(table, MentionTable) or not table.needs_texts:
        return plan
    table = replace(table, added=[*table.added, "note_text"], hidden=[*table.hidden, "note_text"])
    return replace(plan, table=table)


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
    text_column = options.text_columns[0] if options.text_columns else "text"
    return notes.to_frame(text_column)


def _read_rows(source: "DataFrame | Path", options: ReadOptions) -> Iterator[Row | BadRow]:
    if isinstance(source, Path):
        return read_inputs([source], options)
    return _read_frame(source, options)


def _read_frame(frame: "DataFrame", options: ReadOptions) -> Iterator[Row | BadRow]:
    # A named index, as `set_index("note_id")` makes, is read as a column.
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index().set_axis(frame.index)
    names = [str(name) for name in frame.columns]
    rows = frame.itertuples(index=False, name=None)
    if Columns.find(names, options, _FRAME_NAME).id is None:
        names = [*names, "note_id"]
        rows = ((*cells, index) for cells, index in zip(rows, frame.index, strict=True))
    return read_cells(names, rows, options, _FRAME_NAME)
