"""The formats that results can have: those of files, the review page, and lines to be read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ...errors import NegnapError
from ...formats.catalogue import FILE_FORMATS, FORMAT_BY_SUFFIX
from ...formats.jsonl import write_jsonl
from ...formats.semeval import label_line
from ...formats.sources import format_suffix
from ...review.page import write_review
from ...types import Row
from ..tables.base import ColumnTypes, TableRows
from .readable import readable_note, write_readable_table


@dataclass(frozen=True)
class OutputFormat:
    """A format that can hold a table, or labelled rows, or either.

    name: The name that `--format` takes.
    write_table: Writes a table's columns and rows to a file. None if the format holds no table.
    write_rows: Writes the items of labelled rows to a file. None if the format holds only tables.
    row_item: Turns a labelled row into the JSON value that `write_rows` takes.
    limits: The most `characters` or `mentions`, for a format that must fit in memory, in a browser
        or in a sheet.
    """

    name: str
    write_table: Callable[[ColumnTypes, TableRows, IO[bytes]], None] | None = None
    write_rows: Callable[..., None] | None = None
    row_item: Callable[[Row], Any] = dict
    limits: dict[str, int] = field(default_factory=dict)

    @property
    def most_rows(self) -> int | None:
        """How many rows a table may have, or None if there is no limit."""
        # That limit is named for the usual table, which has a row for each mention.
        return self.limits.get("mentions")


def _write_text(parts: Iterable[str], file: IO[bytes]) -> None:
    file.writelines(map(str.encode, parts))


def _write_jsonl_table(columns: ColumnTypes, rows: TableRows, file: IO[bytes]) -> None:
    write_jsonl((dict(zip(columns, cells, strict=True)) for cells in rows), file)


_WRITABLE_FILE_FORMATS = {
    name: OutputFormat(
        name, file_format.write_table, file_format.write_rows, limits=file_format.limits
    )
    for name, file_format in FILE_FORMATS.items()
    if file_format.write_table or file_format.write_rows
}
FORMATS = {
    **_WRITABLE_FILE_FORMATS,
    "jsonl": OutputFormat("jsonl", write_table=_write_jsonl_table, write_rows=write_jsonl),
    "html": OutputFormat("html", write_rows=write_review, limits={"characters": 50_000_000}),
    "semeval": OutputFormat("semeval", write_rows=_write_text, row_item=label_line),
    "readable": OutputFormat(
        "readable", write_table=write_readable_table, write_rows=_write_text, row_item=readable_note
    ),
}
_FORMAT_BY_OUTPUT_SUFFIX = {**FORMAT_BY_SUFFIX, ".htm": "html", ".labels": "semeval"}
# These are read as JSONL, CSV and xlsx. Written so, they would not be what their names promise.
_READ_ONLY_SUFFIXES = (".json", ".psv", ".xlsm")


def choose_format(output: str | Path | None, name: str | None = None) -> OutputFormat:
    """The format that the user named, or else the one that the output's extension stands for.

    output: The output's path. "-" is JSONL on standard output, and None is lines to be read.
    name: The value of `--format`, if it was given.
    """
    if name is None:
        name = _default_format_name(output)
    if name is None or name not in FORMATS:
        raise NegnapError(
            f"Cannot tell the format of {output}. End it in .csv, .tsv, .xlsx, .parquet, .jsonl, "
            ".spacy or .html, or give --format."
        )
    return FORMATS[name]


def _default_format_name(output: str | Path | None) -> str | None:
    if output is None:
        return "readable"
    if str(output) == "-":
        return "jsonl"
    suffix = format_suffix(str(output))
    if suffix in _READ_ONLY_SUFFIXES:
        return None
    return _FORMAT_BY_OUTPUT_SUFFIX.get(suffix, suffix.removeprefix("."))
