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
from .rows import ReadOptions, Records
from .sources import Source


class FileFormat(NamedTuple):
    """A table's writer takes its column types, records and a file; any other, rows and a file."""

    suffixes: tuple[str, ...]
    read: Callable[[Source, ReadOptions], Records]
    write_table: Callable[[dict[str, str], Iterable[list[Any]], IO[bytes]], None] | None = None
    write_rows: Callable[[Iterable[Any], IO[bytes]], None] | None = None
    #: The most `characters` or `mentions` that an output can hold.
    limits: dict[str, int] = {}


FILE_FORMATS = {
    "text": FileFormat((".txt", ".text", ".md", ".rtf"), text_files.read_note),
    "lines": FileFormat((), text_files.read_lines),
    "jsonl": FileFormat((".jsonl", ".ndjson", ".json"), jsonl.read_jsonl, None, jsonl.write_jsonl),
    "csv": FileFormat((".csv", ".psv"), delimited.read_delimited, partial(delimited.write, ",")),
    "tsv": FileFormat((".tsv", ".tab"), delimited.read_delimited, partial(delimited.write, "\t")),
    "xlsx": FileFormat((".xlsx", ".xlsm"), excel.read_excel, excel.write, limits=excel.LIMITS),
    "parquet": FileFormat((".parquet", ".pq"), parquet.read_parquet, parquet.write),
    "docbin": FileFormat((".spacy",), docbin.read_docbin, None, docbin.write, docbin.LIMITS),
    "hl7": FileFormat((".hl7", ".er7"), hl7_reports.read_hl7),
    "fhir": FileFormat((), fhir.read_fhir),
    "cda": FileFormat((".cda", ".ccda", ".ccd"), cda.read_cda),
    "html": FileFormat((".html", ".htm", ".xhtml"), web_tables.read_web_table),
    "negex": FileFormat((), negex.read_kit),
    "semeval": FileFormat((), semeval.read_semeval),
}
FORMAT_BY_SUFFIX = {suffix: name for name, kind in FILE_FORMATS.items() for suffix in kind.suffixes}
