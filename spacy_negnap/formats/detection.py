"""Telling a file's format from its content and its extension."""

import re

from ..errors import InputError
from . import negex, semeval
from .catalogue import FORMAT_BY_SUFFIX
from .cda import is_cda
from .delimited import looks_like_table
from .fhir import is_fhir
from .hl7_messages import is_hl7
from .rows import ReadOptions
from .sources import Source
from .unsupported_formats import binary_kind, structured_kind, xml_root
from .web_tables import holds_table_of_notes

# What a file with one of these names may hold is told from its content.
_LOOSE_FORMATS = (None, "text", "csv", "tsv", "html", "hl7", "cda")
_TABLE_SUFFIXES = (".xls", ".xlsx", ".csv", ".tsv")
_JSON_OBJECT = re.compile(r'(\[\s*)?\{\s*"')


def detect(source: Source, suffix: str, options: ReadOptions) -> str:
    """The name of a file's format. One that has no reader is refused, with the name of its kind."""
    named = FORMAT_BY_SUFFIX.get(suffix)
    if binary := _binary_format(source, named):
        return binary
    source.check_is_text()
    if marked := marked_format(source, suffix, options):
        return marked
    if named not in _LOOSE_FORMATS:
        return named
    start = source.preview.lstrip()
    if named not in ("csv", "tsv") and _JSON_OBJECT.match(start):
        return "jsonl"
    if semeval.is_instance(re.split(r"[\r\n]", start, maxsplit=1)[0]):
        return "semeval"
    if kind := structured_kind(start):
        raise InputError(source.name, None, f"this is {kind.name}, which is not read", kind.fix)
    if not options.text_columns and negex.find_kit_header(source):
        return "negex"
    if named in ("csv", "tsv", "hl7", "cda"):
        return named
    if named == "html" or xml_root(start) == "html":
        return "text"
    # Excel saves tab-separated tables as .txt.
    return "csv" if looks_like_table(source, options, surely=bool(named)) else "text"


def _binary_format(source: Source, named: str | None) -> str | None:
    # A note can start with the letters of Parquet's mark, but not with the byte after them.
    if source.head.startswith(b"PAR1\x15"):
        return "parquet"
    if source.head.startswith(b"x\x9c") and not named:
        return "docbin"
    kind = binary_kind(source.head)
    if kind and kind.is_zip and (named == "xlsx" or b"xl/" in source.head):
        return "xlsx"
    is_web_page = source.head.lstrip().startswith(b"<")
    return named if named in ("xlsx", "parquet", "docbin") and not (kind or is_web_page) else None


def marked_format(source: Source, suffix: str, options: ReadOptions) -> str | None:
    """The format of notes that a text is surely in, whatever its name."""
    start = source.preview.lstrip()
    if _JSON_OBJECT.match(start):
        return "fhir" if is_fhir(start) and not options.text_columns else None
    if is_cda(start):
        return "cda"
    if xml_root(start) == "html":
        is_named_table = suffix in _TABLE_SUFFIXES and "<table" in start.lower()
        return "html" if is_named_table or holds_table_of_notes(source, options) else None
    return "hl7" if is_hl7(start, anywhere=suffix not in _TABLE_SUFFIXES) else None
