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
from .unsupported_formats import binary_format, structured_text_format, xml_root
from .web_tables import holds_table_of_notes

# A file with the extension of one of these formats often holds another, so its content decides.
_OFTEN_MISNAMED = ("text", "csv", "tsv", "html", "hl7", "cda")
_TABLE_SUFFIXES = (".xls", ".xlsx", ".csv", ".tsv")
# The start of a JSON object, or of an array of objects: {"id" or [{"id"
_JSON_OBJECT = re.compile(r'(\[\s*)?\{\s*"')
_LINE_END = re.compile(r"[\r\n]")
# A note can start with the letters of Parquet's signature, but not with the byte after them.
_PARQUET_START = b"PAR1\x15"
# A DocBin is compressed with zlib.
_ZLIB_START = b"x\x9c"


def detect_format(source: Source, suffix: str, options: ReadOptions) -> str:
    """Find a file's format. A file that has no reader raises `InputError`, which names its kind.

    source: The open file. Only its start is looked at, so it can still be read afterwards.
    suffix: The file's extension, from `format_suffix`.
    options: The user's reading options. A named text column is a sign of a table.
    RETURNS: A name in `FILE_FORMATS`.
    """
    named_format = FORMAT_BY_SUFFIX.get(suffix)
    if found := _readable_binary_format(source.head, named_format):
        return found
    source.check_is_text()
    if found := unmistakable_format(source, suffix, options):
        return found
    if named_format is not None and named_format not in _OFTEN_MISNAMED:
        return named_format
    start = source.preview.lstrip()
    if named_format not in ("csv", "tsv") and _JSON_OBJECT.match(start):
        return "jsonl"
    first_line = _LINE_END.split(start, maxsplit=1)[0]
    if semeval.is_instance(first_line):
        return "semeval"
    if unsupported := structured_text_format(start):
        problem = f"this is {unsupported.name}, which is not read"
        raise InputError(source.name, None, problem, unsupported.fix)
    if not options.text_columns and negex.find_kit_header(source):
        return "negex"
    if named_format in ("csv", "tsv", "hl7", "cda"):
        return named_format
    if named_format == "html" or xml_root(start) == "html":
        return "text"  # the page is no table of notes, so it is one note
    # Excel saves tab-separated tables as .txt.
    if looks_like_table(source, options, is_named_as_text=named_format == "text"):
        return "csv"
    return "text"


def _readable_binary_format(head: bytes, named_format: str | None) -> str | None:
    if head.startswith(_PARQUET_START):
        return "parquet"
    if head.startswith(_ZLIB_START) and not named_format:
        return "docbin"
    other_format = binary_format(head)
    if other_format and other_format.is_zip and (named_format == "xlsx" or b"xl/" in head):
        return "xlsx"
    is_web_page = head.lstrip().startswith(b"<")
    if named_format in ("xlsx", "parquet", "docbin") and not other_format and not is_web_page:
        return named_format
    return None


def unmistakable_format(source: Source, suffix: str, options: ReadOptions) -> str | None:
    """Recognise the formats that show in a file's text, whatever the file is called.

    source: The open file. Only its start is looked at.
    suffix: The file's extension, from `format_suffix`.
    options: The user's reading options.
    RETURNS: "fhir", "cda", "html" for a web table of notes, "hl7", or None.
    """
    start = source.preview.lstrip()
    if _JSON_OBJECT.match(start):
        if is_fhir(start) and not options.text_columns:
            return "fhir"
        return None
    if is_cda(start):
        return "cda"
    is_named_as_table = suffix in _TABLE_SUFFIXES
    if xml_root(start) == "html":
        if is_named_as_table and "<table" in start.lower():
            return "html"
        return "html" if holds_table_of_notes(source, options) else None
    # A table may have HL7 messages in its cells.
    return "hl7" if is_hl7(start, anywhere=not is_named_as_table) else None
