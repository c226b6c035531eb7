"""Knowing what is not plain text, so that it is refused by name and not labelled as a note."""

import re
from typing import NamedTuple

_SAVE_AS_TEXT = "Save its text as a plain text file."
_SAVE_AS_TABLE = "Save it as xlsx, CSV or Parquet."
_EXPORT = "Export the notes as plain text, CSV, xlsx, Parquet or JSONL."
_UNPACK = "Unpack it first."
_OR_A_NOTE = "If it is one note after all, give --input-format text."
_ZIP = rb"PK\x03\x04"
_OLE = rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


class OtherKind(NamedTuple):
    """`name` fits after "this is"."""

    name: str
    fix: str
    is_zip: bool = False


# How each kind of file starts. The first that fits is taken.
_SIGNATURES = {
    rb"\s*%PDF-": OtherKind("a PDF document", _SAVE_AS_TEXT),
    _ZIP + rb".*word/document": OtherKind("a Word document (docx)", _SAVE_AS_TEXT),
    _ZIP + rb".*ppt/(slides|presentation)": OtherKind("a PowerPoint file", _SAVE_AS_TEXT),
    _ZIP + rb".*xl/workbook\.bin": OtherKind("a binary Excel workbook (xlsb)", _SAVE_AS_TABLE),
    _ZIP + rb".{0,200}opendocument\.spread": OtherKind("an OpenDocument sheet", _SAVE_AS_TABLE),
    _ZIP + rb".{0,200}opendocument": OtherKind("an OpenDocument file", _SAVE_AS_TEXT),
    _ZIP: OtherKind("a zip archive", "Unpack it, or give it by itself as a .zip.", is_zip=True),
    _OLE: OtherKind(
        "an old Word or Excel file (doc or xls), or an Office file with a password",
        "Save it as plain text, xlsx or CSV, with no password.",
    ),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0\0\0": OtherKind(
        "an image", "Get its text with OCR first."
    ),
    rb".{128}DICM\x02\0": OtherKind("a DICOM file", _EXPORT),
    rb"SQLite format 3\0": OtherKind(
        "a SQLite database", "Give it as sqlite:///FILE, with --table or --query."
    ),
    rb"BZh\d1AY&SY": OtherKind("a bzip2 archive", _UNPACK),
    rb"\xfd7zXZ": OtherKind("an xz archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": OtherKind("a Zstandard archive", _UNPACK),
    rb"7z\xbc\xaf": OtherKind("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a": OtherKind("a RAR archive", _UNPACK),
    rb".{257}ustar(\0| +\0)": OtherKind("a tar archive", _UNPACK),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": OtherKind("a SAS data set", _SAVE_AS_TABLE),
    rb"\$FL[23]@\(#\)": OtherKind("an SPSS data set", _SAVE_AS_TABLE),
    rb"<stata_dta>": OtherKind("a Stata data set", _SAVE_AS_TABLE),
    rb"ARROW1\0": OtherKind("an Arrow or Feather file", _SAVE_AS_TABLE),
    rb"Obj\x01": OtherKind("an Avro file", _SAVE_AS_TABLE),
}
# These are text, and hold more than a note's words. Often they hold several patients.
_STRUCTURED_TEXT = {
    r"%!PS": "a PostScript document",
    r"ISA(\W)\d\d\1": "an X12 interchange",
    r"UN[AB][:+]": "an EDIFACT interchange",
    r"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,80}?(?i:MIME-Version): 1": "an e-mail",
    r"-- (MySQL|MariaDB) dump|--\s+-- PostgreSQL database dump"
    r"|(?i:(CREATE TABLE|INSERT INTO) \S+ ?(\(|VALUES))|(PRAGMA \w+=|BEGIN TRANSACTION;)": "SQL",
    r"(?:(?:EVN|PID|PV1|ORC|OBR|OBX|TXA)\|.*[\r\n]+){2}": "part of an HL7 message, with no MSH",
}
_XML_START = re.compile(
    r"(?P<prolog>(?:<\?[^>]*>\s*|<!--(?:(?!-->).)*-->\s*|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>\s*)*)"
    r"<(?P<prefix>[\w.-]+:)?(?P<name>[^\W\d][\w.-]*)(?=[\s/>])",
    re.DOTALL | re.IGNORECASE,
)


def binary_kind(data: bytes, text: str = "") -> OtherKind | None:
    """What some bytes are, if they are not text. `text` is their start, decoded."""
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return kind
    # Real exports pad their cells with NULs, and hold the odd one elsewhere.
    start = re.sub("\0{4,}", "", text[:4096]) or text[:4096]
    if len(re.findall("[\0-\x08]", start)) > max(8, len(start) / 50):
        return OtherKind("binary data", _EXPORT)
    return None


def structured_kind(start: str) -> OtherKind | None:
    """What a text is, if it is in a format that has no reader."""
    for pattern, name in _STRUCTURED_TEXT.items():
        if re.match(pattern, start[:20_000]):
            return OtherKind(name, f"{_EXPORT} {_OR_A_NOTE}")
    if xml_root(start) in (None, "html"):
        return None
    if "http://hl7.org/fhir" in start[:2000]:
        return OtherKind("FHIR in XML", "Export it as JSON or NDJSON.")
    if "urn:hl7-org:v2xml" in start[:2000]:
        return OtherKind("HL7 v2 in XML", "Export the messages with their usual bars.")
    return OtherKind("XML other than a C-CDA document", f"{_EXPORT} {_OR_A_NOTE}")


def xml_root(start: str) -> str | None:
    """The name of the element that holds a whole text. HTML's elements all give `html`."""
    from lxml.html.defs import tags

    if not (found := _XML_START.match(start)):
        return None
    name, is_declared = found["name"], found["prolog"].startswith("<?xml")
    closed = {tag.lower() for tag in re.findall(r"</([\w-]+)>", start[:20_000])} | {name.lower()}
    is_mostly_html = name.lower() in tags and 2 * len(closed & tags) > len(closed)
    if name.lower() == "html" or (is_mostly_html and not is_declared):
        return "html"
    # A note can open with a word in angle brackets, such as <NAME>, or with a tagged section.
    closing = f"</{found['prefix'] or ''}{name}>"
    is_open = closing not in start and re.match(r"[^<>]*>\s*<.*</", start[found.end() :], re.DOTALL)
    return name if is_declared or is_open or start.rstrip().endswith(closing) else None
