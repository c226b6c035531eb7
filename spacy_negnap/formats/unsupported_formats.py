"""Recognising files that have no reader, so that they are refused by name and not labelled."""

import re
from typing import NamedTuple

_SAVE_AS_TEXT = "Save its text as a plain text file."
_SAVE_AS_TABLE = "Save it as xlsx, CSV or Parquet."
_EXPORT = "Export the notes as plain text, CSV, xlsx, Parquet or JSONL."
_UNPACK = "Unpack it first."
_EXPORT_UNLESS_A_NOTE = f"{_EXPORT} If it is one note after all, give --input-format text."
_ZIP = rb"PK\x03\x04"
_OLD_OFFICE = rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


class UnsupportedFormat(NamedTuple):
    """A kind of file that has no reader.

    name: The kind, worded to follow "this is", such as "a PDF document".
    fix: A sentence that tells the user what to do.
    is_zip: Whether it is a zip archive of no more specific kind, and so may be an xlsx workbook.
    """

    name: str
    fix: str
    is_zip: bool = False


# Patterns for the first bytes of each kind of binary file. The first that matches is taken.
_SIGNATURES = {
    rb"\s*%PDF-": UnsupportedFormat("a PDF document", _SAVE_AS_TEXT),
    _ZIP + rb".*word/document": UnsupportedFormat("a Word document (docx)", _SAVE_AS_TEXT),
    _ZIP + rb".*ppt/(slides|presentation)": UnsupportedFormat("a PowerPoint file", _SAVE_AS_TEXT),
    _ZIP + rb".*xl/workbook\.bin": UnsupportedFormat(
        "a binary Excel workbook (xlsb)", _SAVE_AS_TABLE
    ),
    _ZIP + rb".{0,200}opendocument\.spread": UnsupportedFormat(
        "an OpenDocument sheet", _SAVE_AS_TABLE
    ),
    _ZIP + rb".{0,200}opendocument": UnsupportedFormat("an OpenDocument file", _SAVE_AS_TEXT),
    _ZIP: UnsupportedFormat(
        "a zip archive", "Unpack it, or give it by itself as a .zip.", is_zip=True
    ),
    _OLD_OFFICE: UnsupportedFormat(
        "an old Word or Excel file (doc or xls), or an Office file with a password",
        "Save it as plain text, xlsx or CSV, with no password.",
    ),
    # PNG, JPEG, GIF, TIFF in both byte orders, and BMP.
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0\0\0": UnsupportedFormat(
        "an image", "Get its text with OCR first."
    ),
    rb".{128}DICM\x02\0": UnsupportedFormat("a DICOM file", _EXPORT),
    rb"SQLite format 3\0": UnsupportedFormat(
        "a SQLite database", "Give it as sqlite:///FILE, with --table or --query."
    ),
    rb"BZh\d1AY&SY": UnsupportedFormat("a bzip2 archive", _UNPACK),
    rb"\xfd7zXZ": UnsupportedFormat("an xz archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": UnsupportedFormat("a Zstandard archive", _UNPACK),
    rb"7z\xbc\xaf": UnsupportedFormat("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a": UnsupportedFormat("a RAR archive", _UNPACK),
    rb".{257}ustar(\0| +\0)": UnsupportedFormat("a tar archive", _UNPACK),
    # A sas7bdat file, or a transport file.
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": UnsupportedFormat(
        "a SAS data set", _SAVE_AS_TABLE
    ),
    rb"\$FL[23]@\(#\)": UnsupportedFormat("an SPSS data set", _SAVE_AS_TABLE),
    rb"<stata_dta>": UnsupportedFormat("a Stata data set", _SAVE_AS_TABLE),
    rb"ARROW1\0": UnsupportedFormat("an Arrow or Feather file", _SAVE_AS_TABLE),
    rb"Obj\x01": UnsupportedFormat("an Avro file", _SAVE_AS_TABLE),
}
_NUL_PADDING = re.compile("\0{4,}")
_CONTROL_CHARACTER = re.compile("[\0-\x08]")

# "ISA*00*": the same delimiter on both sides of two digits.
_X12_START = r"ISA(\W)\d\d\1"
# "UNA:" or "UNB+"
_EDIFACT_START = r"UN[AB][:+]"
# Up to 80 headers such as "To: Dr A", which may be folded over lines, and then "MIME-Version: 1".
_EMAIL_START = r"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,80}?(?i:MIME-Version): 1"
_SQL_START = (
    r"-- (MySQL|MariaDB) dump|--\s+-- PostgreSQL database dump"
    r"|(?i:(CREATE TABLE|INSERT INTO) \S+ ?(\(|VALUES))"  # INSERT INTO notes VALUES
    r"|(PRAGMA \w+=|BEGIN TRANSACTION;)"  # SQLite's dump
)
# Two lines such as "PID|1||7" and "OBX|1|TX".
_HL7_SEGMENTS = r"(?:(?:EVN|PID|PV1|ORC|OBR|OBX|TXA)\|.*[\r\n]+){2}"
# These formats are text, but hold more than a note's words, and often several patients.
_STRUCTURED_TEXT = {
    r"%!PS": "a PostScript document",
    _X12_START: "an X12 interchange",
    _EDIFACT_START: "an EDIFACT interchange",
    _EMAIL_START: "an e-mail",
    _SQL_START: "SQL",
    _HL7_SEGMENTS: "part of an HL7 message, with no MSH",
}

# A document up to the name of its first element: <?xml version="1.0"?><!-- a --><cda:Document
_XML_START = re.compile(
    r"(?P<prolog>(?:"
    r"<\?[^>]*>\s*"  # <?xml version="1.0"?>
    r"|<!--(?:(?!-->).)*-->\s*"  # <!-- a comment -->
    r"|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>\s*"  # <!DOCTYPE a [its declarations]>
    r")*)"
    r"<(?P<prefix>[\w.-]+:)?(?P<name>[^\W\d][\w.-]*)(?=[\s/>])",
    re.DOTALL | re.IGNORECASE,
)
# "</p>"
_END_TAG = re.compile(r"</([\w-]+)>")
# The rest of a start tag, a child element right after it, and some end tag: ' id="1"><a>b</'
_CHILD_ELEMENTS = re.compile(r"[^<>]*>\s*<.*</", re.DOTALL)


def binary_format(data: bytes, text: str = "") -> UnsupportedFormat | None:
    """Find what kind of binary file some bytes are.

    data: The first bytes, which are compared with known signatures.
    text: The same bytes decoded. If many are control characters, the bytes are "binary data".
    RETURNS: The kind, or None for bytes that seem to be text.
    """
    for signature, unsupported in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return unsupported
    # Real exports pad their cells with NULs, and have an occasional NUL elsewhere.
    start = text[:4096]
    sample = _NUL_PADDING.sub("", start) or start
    if len(_CONTROL_CHARACTER.findall(sample)) > max(8, len(sample) / 50):
        return UnsupportedFormat("binary data", _EXPORT)
    return None


def structured_text_format(start: str) -> UnsupportedFormat | None:
    """Find whether a text is in a format that has no reader, such as e-mail, SQL or most XML.

    start: The start of the text, without leading white space. C-CDA must be ruled out first.
    RETURNS: The format, or None for any other text, including HTML.
    """
    for pattern, name in _STRUCTURED_TEXT.items():
        if re.match(pattern, start[:20_000]):
            return UnsupportedFormat(name, _EXPORT_UNLESS_A_NOTE)
    if xml_root(start) in (None, "html"):
        return None
    if "http://hl7.org/fhir" in start[:2000]:
        return UnsupportedFormat("FHIR in XML", "Export it as JSON or NDJSON.")
    if "urn:hl7-org:v2xml" in start[:2000]:
        return UnsupportedFormat("HL7 v2 in XML", "Export the messages with their usual bars.")
    return UnsupportedFormat("XML other than a C-CDA document", _EXPORT_UNLESS_A_NOTE)


def xml_root(start: str) -> str | None:
    """Find the name of the element that holds a whole text.

    start: The text or its start, without leading white space.
    RETURNS: The name without its prefix, "html" for any HTML, or None if the text is not XML.
    """
    opening = _XML_START.match(start)
    if not opening:
        return None
    name = opening["name"]
    if name.lower() == "html":
        return "html"
    if opening["prolog"].startswith("<?xml"):
        return name
    if _is_mostly_html(name.lower(), start):
        return "html"
    # A note can open with a word in angle brackets, such as <NAME>, or with a tagged section.
    # So the element must end where the text does, or else still be open and have children.
    end_tag = f"</{opening['prefix'] or ''}{name}>"
    if start.rstrip().endswith(end_tag):
        return name
    if end_tag not in start and _CHILD_ELEMENTS.match(start, opening.end()):
        return name
    return None


def _is_mostly_html(first_tag: str, start: str) -> bool:
    """Whether the first tag's name, and most of the text's tag names, are names of HTML."""
    from lxml.html.defs import tags as html_tags

    names = {name.lower() for name in _END_TAG.findall(start[:20_000])} | {first_tag}
    return first_tag in html_tags and 2 * len(names & html_tags) > len(names)
