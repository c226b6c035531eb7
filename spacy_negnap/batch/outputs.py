"""What a run can write: the file formats, the review page, and lines to be read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ..errors import NegnapError
from ..formats import excel
from ..formats.catalogue import FILE_FORMATS, FORMAT_BY_SUFFIX
from ..formats.jsonl import write_jsonl
from ..formats.semeval import label_line
from ..formats.sources import format_suffix
from ..review.cells import write_cells
from ..review.page import write_review
from ..types import Row
from .batches import Note
from .journal import Entry, Journal
from .labeller import shared_labeller
from .limits import check_count, check_sheet_cells
from .plan import Plan
from .readable import readable_note, write_readable_table
from .run import Notes, Run
from .tables.base import ColumnTypes, Records
from .tables.mentions import MentionTable
from .tables.statuses import StatusTable


def _write_text(parts: Iterable[str], file: IO[bytes]) -> None:
    file.writelines(map(str.encode, parts))


def _write_objects(columns: ColumnTypes, records: Records, file: IO[bytes]) -> None:
    write_jsonl((dict(zip(columns, record, strict=True)) for record in records), file)


@dataclass(frozen=True)
class OutputFormat:
    """A format holds tables, or what `keep` takes of each labelled row, or either."""

    name: str
    write_table: Callable[[ColumnTypes, Records, IO[bytes]], None] | None = None
    write_rows: Callable[..., None] | None = None
    keep: Callable[[Row], Any] = dict
    #: For formats that must fit in memory, in a browser or in a sheet.
    limits: dict[str, int] = field(default_factory=dict)

    @property
    def most_rows(self) -> int | None:
        return self.limits.get("mentions")


FORMATS = {
    name: OutputFormat(name, kind.write_table, kind.write_rows, limits=kind.limits)
    for name, kind in FILE_FORMATS.items()
    if kind.write_table or kind.write_rows
} | {
    "jsonl": OutputFormat("jsonl", _write_objects, write_jsonl),
    "html": OutputFormat("html", None, write_review, limits={"characters": 50_000_000}),
    "semeval": OutputFormat("semeval", None, _write_text, label_line),
    "readable": OutputFormat("readable", write_readable_table, _write_text, readable_note),
}
# These are read as a format, but would not hold what their names promise if it were written.
_READ_ONLY = dict.fromkeys((".json", ".psv", ".xlsm"), "")
_BY_SUFFIX = {**FORMAT_BY_SUFFIX, **_READ_ONLY, ".htm": "html", ".labels": "semeval"}


def choose_format(output: str | Path | None, name: str | None = None) -> OutputFormat:
    """The format that is named, or else the one that the output's extension stands for."""
    if name is None and (output is None or str(output) == "-"):
        name = "readable" if output is None else "jsonl"
    if name is None:
        suffix = format_suffix(str(output))
        name = _BY_SUFFIX.get(suffix, suffix[1:])
    if name not in FORMATS:
        raise NegnapError(
            f"Cannot tell the format of {output}. End it in .csv, .tsv, .xlsx, .parquet, .jsonl, "
            ".spacy or .html, or give --format."
        )
    return FORMATS[name]


def shows_cells(format: OutputFormat, plan: Plan) -> bool:
    """Whether the output is the review page of a table of statuses."""
    return format.name == "html" and isinstance(plan.table, StatusTable)


class Output:
    """One run's results in one format."""

    def __init__(self, format: OutputFormat, run: Run) -> None:
        self.format, self.run = format, run
        table = run.plan.table
        self._is_cell_page = shows_cells(format, run.plan)
        holds_rows = format.write_rows and isinstance(table, MentionTable)
        self._is_table = not (holds_rows or self._is_cell_page)
        if self._is_table and not format.write_table:
            raise NegnapError(
                f"--by and --omop give a table, which {format.name} output cannot hold. Write "
                "CSV, TSV, xlsx, Parquet or JSONL."
            )
        self.needs_texts = self._is_table and table.needs_texts
        self._is_sheet = format.name == "xlsx"
        if self._is_sheet:
            self._check_columns(len(table.build([])[0]))

    def entries(self, notes: Notes, journal: Journal | None = None) -> Iterator[Entry]:
        for entry in self.run.entries(notes, self._keep, journal):
            self._check_limits(entry)
            yield entry

    def _check_limits(self, entry: Entry) -> None:
        """Stop at the first batch that shows that the results will not fit."""
        table, summary = self.run.plan.table, self.run.summary
        if not (self._is_table and isinstance(table, StatusTable)):
            for unit, limit in self.format.limits.items():
                check_count(self.format.name, summary.totals[unit], limit, unit)
            if self._is_sheet:
                check_sheet_cells(self.run.table.build(entry["kept"])[1])
        elif self._is_sheet:
            self._check_columns(len(table.columns([])) + summary.label_count)

    def _check_columns(self, count: int) -> None:
        check_count(self.format.name, count, excel.MAX_COLUMNS, "columns")

    def _keep(self, note: Note) -> list[Any]:
        if self._is_cell_page:
            return [note]
        return self.run.plan.table.items(note) if self._is_table else [*map(self.format.keep, note)]

    def write(self, items: Iterable[Any], file: IO[bytes]) -> None:
        plan = self.run.plan
        if self._is_cell_page:
            assert isinstance(plan.table, StatusTable)
            write_cells(items, file, plan.table, plan.labelling)
        elif self._is_table:
            assert self.format.write_table
            # On a pipe, the first batch with mentions settles whether entities have ids.
            remaining = iter(items)
            first = [*islice(remaining, 1)]
            columns, records = self.run.table.build(chain(first, remaining))
            self.format.write_table(columns, self._within_limit(records), file)
        else:
            assert self.format.write_rows
            self.format.write_rows(items, file, **self._settings())

    def _settings(self) -> dict[str, Any]:
        labelling = self.run.plan.labelling
        if self.format.name == "html":
            return {"threshold": shared_labeller(labelling).threshold, "labelling": labelling}
        if self.format.name == "docbin":
            return {"language": shared_labeller(labelling).language}
        return {}

    def _within_limit(self, records: Records) -> Records:
        for number, record in enumerate(records, 1):
            check_count(self.format.name, number, self.format.most_rows, "rows")
            yield record
