"""Turning labelled notes into bytes: a table, the labelled rows, or a review page."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import chain, islice
from typing import IO, Any

from ...errors import NegnapError
from ...formats import docbin, excel
from ...review.cells import write_cells
from ...review.origin import Origin
from ...review.page import write_review
from ..label_settings import LabelSettings, ModelLoader
from ..notes import Note
from ..plan import Plan
from ..summary import JobSummary
from ..tables.base import Table, TableRows
from ..tables.evidence import note_groups
from ..tables.mentions import MentionTable
from ..tables.statuses import StatusTable
from .limits import check_count, check_sheet_cells
from .output_formats import OutputFormat


class Formatter(ABC):
    """Puts one run's results into one format.

    It works in two steps, so that what `items` gives can wait in a journal until `write`.

    format: The format of the results.
    summary: The run's counts so far, which show early that the results will not fit.
    """

    #: Whether the results have offsets, but not the texts that the offsets index.
    needs_texts = False

    def __init__(self, format: OutputFormat, summary: JobSummary) -> None:
        self.format = format
        self._summary = summary

    @abstractmethod
    def items(self, notes: list[Note]) -> list[Any]:
        """Take what is to be written of one batch, or refuse if the results will not fit.

        notes: The labelled notes of a batch that the summary has counted.
        RETURNS: Values that JSON can hold.
        """

    @abstractmethod
    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        """Write the results.

        items: The items of all batches, in order.
        file: Where the results go.
        """

    def _check_totals(self) -> None:
        for unit, limit in self.format.limits.items():
            check_count(self.format.name, self._summary.totals[unit], limit, unit)


def make_formatter(
    format: OutputFormat, plan: Plan, summary: JobSummary, load_model: ModelLoader
) -> Formatter:
    """Choose what is written.

    Without --by or --omop, a format that can hold the labelled rows gets those, and no table.

    format: The format of the results.
    plan: The run's settings, with the table that the user asked for.
    summary: The run's counts so far.
    load_model: For the formats that need the model's threshold or language. It is not called until
        `write`, so a run to a file holds no model here while its workers hold theirs.
    """
    table = plan.table
    if is_page_of_cells(format, table):
        assert isinstance(table, StatusTable)
        return _CellPageFormatter(format, summary, table, plan.labelling)
    if format.write_rows and isinstance(table, MentionTable):
        if format.name == "html":
            return _MentionPageFormatter(format, summary, plan.labelling, load_model)
        if format.name == "docbin":
            return _DocBinFormatter(format, summary, load_model)
        return _RowFormatter(format, summary)
    if not format.write_table:
        raise NegnapError(
            f"--by and --omop give a table, which {format.name} output cannot hold. Write "
            "CSV, TSV, xlsx, Parquet or JSONL."
        )
    return _TableFormatter(format, summary, table)


def is_page_of_cells(format: OutputFormat, table: Table) -> bool:
    """Whether the output is the review page for --by, which lists the table's cells.

    format: The format of the results.
    table: The table that the user asked for.
    """
    return format.name == "html" and isinstance(table, StatusTable)


def _origin(labelling: LabelSettings) -> Origin:
    return Origin(labelling.model_name(), labelling.overrides.get("threshold"), labelling.language)


class _TableFormatter(Formatter):
    """A table of mentions, of statuses or of OMOP's NOTE_NLP."""

    def __init__(self, format: OutputFormat, summary: JobSummary, table: Table) -> None:
        super().__init__(format, summary)
        self._table = table
        self._is_sheet = format.name == "xlsx"
        self.needs_texts = table.needs_texts
        if self._is_sheet:
            columns, _ = table.build([])
            self._check_sheet_width(len(columns))

    def items(self, notes: list[Note]) -> list[Any]:
        items = self._table.items_of_all(notes)
        if isinstance(self._table, StatusTable):
            # Many mentions share a row here, but each new label adds a column.
            if self._is_sheet:
                self._check_sheet_width(len(self._table.columns([])) + self._summary.label_count)
        else:
            self._check_totals()
            if self._is_sheet:
                _, rows = self._summary.table_so_far.build(items)
                check_sheet_cells(rows)
        return items

    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        assert self.format.write_table
        # On a pipe, the first batch with mentions settles whether there are columns of entities'
        # ids. So that batch is labelled before the summary is asked for the table.
        remaining = iter(items)
        first = list(islice(remaining, 1))
        columns, rows = self._summary.table_so_far.build(chain(first, remaining))
        self.format.write_table(columns, self._within_limit(rows), file)

    def _check_sheet_width(self, column_count: int) -> None:
        check_count(self.format.name, column_count, excel.MAX_COLUMNS, "columns")

    def _within_limit(self, rows: TableRows) -> TableRows:
        for number, cells in enumerate(rows, 1):
            check_count(self.format.name, number, self.format.most_rows, "rows")
            yield cells


class _RowFormatter(Formatter):
    """The labelled rows: as mention JSONL, as SemEval's labels, or as lines to be read."""

    def items(self, notes: list[Note]) -> list[Any]:
        items = [self.format.row_item(row) for note in notes for row in note]
        self._check_totals()
        return items

    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        assert self.format.write_rows
        self.format.write_rows(items, file)


class _DocBinFormatter(_RowFormatter):
    """The labelled rows as Docs, which are tokenized in the model's language."""

    def __init__(self, format: OutputFormat, summary: JobSummary, load_model: ModelLoader) -> None:
        super().__init__(format, summary)
        self._load_model = load_model

    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        docbin.write(items, file, self._load_model().language)


class _MentionPageFormatter(_RowFormatter):
    """The review page with a row for each mention, which shows the model's threshold."""

    def __init__(
        self,
        format: OutputFormat,
        summary: JobSummary,
        labelling: LabelSettings,
        load_model: ModelLoader,
    ) -> None:
        super().__init__(format, summary)
        self._labelling = labelling
        self._load_model = load_model

    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        write_review(items, file, self._load_model().threshold, _origin(self._labelling))


class _CellPageFormatter(Formatter):
    """The review page with a row for each cell of a table of statuses. Its items are the notes."""

    def __init__(
        self,
        format: OutputFormat,
        summary: JobSummary,
        table: StatusTable,
        labelling: LabelSettings,
    ) -> None:
        super().__init__(format, summary)
        self._table = table
        self._labelling = labelling

    def items(self, notes: list[Note]) -> list[Any]:
        self._check_totals()
        return notes

    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        table = self._table
        write_cells(
            note_groups(table, list(items)),
            file,
            by=table.by,
            key_column=table.key_column,
            latest=table.latest,
            origin=_origin(self._labelling),
        )
