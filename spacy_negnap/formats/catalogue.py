"""Every file format by name, with its extensions. A new one is a module and a line here."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import IO, Any, NamedTuple

from . import (
    cda,
    delimited,
    docbin,
    excel,
    fhir,
    hl7_reports,
    jsonl,
    negex,
    parquet,
    semeval,
    text_files,
    web_tables,
)
from .rows import ReadOptions, RowStream
from .sources import Source


class FileFormat(NamedTuple):
    """How a format is read, and how it is written if it can be an output.

    suffixes: The file extensions that stand for the format, in lower case.
    read: Yields the rows and bad rows of an open input.
    write_table: Writes a table, given its columns' types by name, its records and a binary file.
    write_rows: Writes mention rows, given the rows and a binary file.
    limits: The most `characters` or `mentions` that an output can hold.
    """

    suffixes: tuple[str, ...]
    read: Callable[[Source, ReadOptions], RowStream]
    write_table: Callable[[dict[str, str], Iterable[list[Any]], IO[bytes]], None] | None = None
    write_rows: Callable[[Iterable[Any], IO[bytes]], None] | None = None
    limits: dict[str, int] = {}


FILE_FORMATS = {
    "text": FileFormat((".txt", ".text", ".md", ".rtf"), text_files.read_note),
    "lines": FileFormat((), text_files.read_lines),
    "jsonl": FileFormat(
        (".jsonl", ".ndjson", ".json"), jsonl.read_jsonl, write_rows=jsonl.write_jsonl
    ),
    "csv": FileFormat(
        (".csv", ".psv"), delimited.read_delimited, write_table=partial(delimited.write, ",")
    ),
    "tsv": FileFormat(
        (".tsv", ".tab"), delimited.read_delimited, write_table=partial(delimited.write, "\t")
    ),
    "xlsx": FileFormat(
        (".xlsx", ".xlsm"), excel.read_excel, write_table=excel.write, limits=excel.LIMITS
    ),
    "parquet": FileFormat((".parquet", ".pq"), parquet.read_parquet, write_table=parquet.write),
    "docbin": FileFormat(
        (".spacy",), docbin.read_docbin, write_rows=docbin.write, limits=docbin.LIMITS
    ),
    "hl7": FileFormat((".hl7", ".er7"), hl7_reports.read_hl7),
    "fhir": FileFormat((), fhir.read_fhir),
    "cda": FileFormat((".cda", ".ccda", ".ccd"), cda.read_cda),
    "html": FileFormat((".html", ".htm", ".xhtml"), web_tables.read_web_table),
    "negex": FileFormat((), negex.read_kit),
    "semeval": FileFormat((), semeval.read_semeval),
}
FORMAT_BY_SUFFIX = {
    suffix: name for name, file_format in FILE_FORMATS.items() for suffix in file_format.suffixes
}
