"""C-CDA and other CDA documents. Each is one note."""

import re
import zlib
from typing import Any

from ..errors import InputError
from .cda_narrative import has_entities, narrative_text, parsed_xml
from .clinical_documents import Document, Documents, LeftOut, iso_date, read_documents
from .limits import MAX_ROW_CHARS
from .rows import BadRow, ReadOptions, Records
from .sources import Source
from .text_conversion import UnreadableError, attached_text, base64_bytes, charset_of
from .unsupported_formats import xml_root

_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"


def is_cda(start: str) -> bool:
    """Whether a text is a CDA document, or XML that wraps some."""
    has_document = re.search(r"<([\w.-]+:)?ClinicalDocument[\s>]", start)
    return bool(has_document) and xml_root(start) not in (None, "html")


def read_cda(source: Source, options: ReadOptions) -> Records:
    return read_documents(_documents(source), options, source.name, "ClinicalDocument")


def _documents(source: Source) -> Documents:
    text = source.read()
    try:
        root = parsed_xml(text)
    except SyntaxError as error:
        problem, fix = "the XML is damaged or cut short", "Export it again, one document a file."
        yield BadRow(InputError(source.name, f"line {error.lineno}", problem, fix))
        return
    for element in list(root.iter("{*}ClinicalDocument")):
        place = f"line {element.sourceline}"
        try:
            document = _document(element, place)
        except UnreadableError as error:
            yield BadRow(InputError(source.name, place, error.problem, error.fix))
            continue
        if document.status == "nullified":
            yield LeftOut("withdrawn")
        else:
            yield document if document.text.strip() else LeftOut("with no text")


def _document(element: Any, place: str) -> Document:
    if has_entities(element):
        problem = "it uses XML entities, which are never expanded or fetched"
        raise UnreadableError(problem, "Export it with its text written out.")
    patients = element.findall("{*}recordTarget/{*}patientRole")
    if len(patients) > 1:
        raise UnreadableError("it is about several patients", "Export a document for each.")
    patient_id, issuer = _identifier(element, "{*}recordTarget/{*}patientRole/{*}id")
    attachment = element.find("{*}component/{*}nonXMLBody/{*}text")
    return Document(
        place,
        note_id=_identifier(element, "{*}id")[0],
        patient_id=patient_id,
        issuer=issuer,
        date=iso_date(_attribute(element, "{*}effectiveTime", "value")),
        encounter_id=_identifier(element, "{*}componentOf/{*}encompassingEncounter/{*}id")[0],
        title=" ".join(element.findtext("{*}title", "").split()),
        status=_attribute(element, "{*}statusCode", "code"),
        text=narrative_text(element) if attachment is None else _attached(attachment),
    )


def _attribute(parent: Any, path: str, name: str) -> str:
    element = parent.find(path)
    return "" if element is None else str(element.get(name, ""))


def _identifier(parent: Any, path: str) -> tuple[str, str]:
    """The first id at a path, and who issued it. With no extension, the root is the id."""
    known = [element for element in parent.iterfind(path) if not element.get("nullFlavor")]
    for element in sorted(known, key=lambda element: element.get("root") == _SOCIAL_SECURITY):
        root, extension = element.get("root", ""), element.get("extension", "").strip()
        return (extension, root) if extension else (root, "")
    return "", ""


def _attached(element: Any) -> str:
    """The text of a body that is not XML."""
    content = "".join(element.xpath("text()"))
    if not content.strip() and element.find("{*}reference") is not None:
        problem = "its text is only a link, which is never fetched"
        raise UnreadableError(problem, "Export it with the text inside it.")
    if element.get("representation") != "B64":
        return content
    data = base64_bytes(content)
    if compression := element.get("compression"):
        data = _unpacked(data, compression)
    return attached_text(data, element.get("charset") or charset_of(element.get("mediaType", "")))


def _unpacked(data: bytes, compression: str) -> bytes:
    # Deflate has no header, and zlib knows its own and gzip's.
    window = -zlib.MAX_WBITS if compression == "DF" else zlib.MAX_WBITS | 32
    unpacker = zlib.decompressobj(window)
    fault = UnreadableError("its compressed attachment is damaged, too large, or of an odd kind")
    try:
        unpacked = unpacker.decompress(data, MAX_ROW_CHARS)
    except zlib.error:
        raise fault from None
    if not unpacker.eof:
        raise fault
    return unpacked
