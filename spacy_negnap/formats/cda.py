"""C-CDA and other CDA documents. Each is one note.

In the paths here, `{*}` stands for any XML namespace.
"""

import re
import zlib
from typing import TYPE_CHECKING

from ..errors import InputError
from .attachments import attachment_text, charset_of, decode_base64
from .cda_narrative import has_entities, narrative_text, parse_xml
from .clinical_documents import Document, Documents, IssuedId, LeftOut, iso_date, read_documents
from .limits import MAX_ROW_CHARS
from .rows import BadRow, ReadOptions, RowStream, UnreadableError
from .sources import Source
from .unsupported_formats import xml_root

if TYPE_CHECKING:
    from lxml.etree import _Element as XmlElement

# "<ClinicalDocument>" or "<cda:ClinicalDocument "
_DOCUMENT_TAG = re.compile(r"<([\w.-]+:)?ClinicalDocument[\s>]")
# The issuer of US social security numbers.
_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"


def is_cda(start: str) -> bool:
    """Whether a text is a CDA document, or XML that wraps such documents.

    start: The start of the text, without leading white space.
    """
    return bool(_DOCUMENT_TAG.search(start)) and xml_root(start) not in (None, "html")


def read_cda(source: Source, options: ReadOptions) -> RowStream:
    """Read each CDA document in an XML file as a note.

    source: The open file, which is read whole.
    options: The user's reading options, which may name the columns of `clinical_documents`.
    """
    return read_documents(_documents(source), options, source.name, "ClinicalDocument")


def _documents(source: Source) -> Documents:
    text = source.read()
    try:
        root = parse_xml(text)
    except SyntaxError as error:
        problem = "the XML is damaged or cut short"
        fix = "Export it again, one document a file."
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
        elif not document.text.strip():
            yield LeftOut("with no text")
        else:
            yield document


def _document(element: "XmlElement", place: str) -> Document:
    if has_entities(element):
        problem = "it uses XML entities, which are never expanded or fetched"
        raise UnreadableError(problem, "Export it with its text written out.")
    if len(element.findall("{*}recordTarget/{*}patientRole")) > 1:
        raise UnreadableError("it is about several patients", "Export a document for each.")
    patient = _id_at(element, "{*}recordTarget/{*}patientRole/{*}id")
    attachment = element.find("{*}component/{*}nonXMLBody/{*}text")
    return Document(
        place,
        note_id=_id_at(element, "{*}id").value,
        patient_id=patient.value,
        issuer=patient.issuer,
        date=iso_date(_attribute_at(element, "{*}effectiveTime", "value")),
        encounter_id=_id_at(element, "{*}componentOf/{*}encompassingEncounter/{*}id").value,
        title=" ".join(element.findtext("{*}title", "").split()),
        status=_attribute_at(element, "{*}statusCode", "code"),
        text=narrative_text(element) if attachment is None else _non_xml_text(attachment),
    )


def _attribute_at(parent: "XmlElement", path: str, name: str) -> str:
    element = parent.find(path)
    return "" if element is None else str(element.get(name, ""))


def _id_at(parent: "XmlElement", path: str) -> IssuedId:
    """The first id at a path. A social security number is taken only if there is no other id."""
    ids = [element for element in parent.iterfind(path) if not element.get("nullFlavor")]
    if not ids:
        return IssuedId("")
    preferred = [element for element in ids if element.get("root") != _SOCIAL_SECURITY]
    chosen = preferred[0] if preferred else ids[0]
    root = chosen.get("root", "")
    extension = chosen.get("extension", "").strip()
    # The root names the issuer of the extension. With no extension, the root is the id itself.
    return IssuedId(extension, issuer=root) if extension else IssuedId(root)


def _non_xml_text(element: "XmlElement") -> str:
    """The text of a body that is an attachment and has no sections."""
    content = "".join(element.xpath("text()"))
    if not content.strip() and element.find("{*}reference") is not None:
        problem = "its text is only a link, which is never fetched"
        raise UnreadableError(problem, "Export it with the text inside it.")
    if element.get("representation") != "B64":
        return content
    data = decode_base64(content)
    if compression := element.get("compression"):
        data = _decompress(data, compression)
    charset = element.get("charset") or charset_of(element.get("mediaType", ""))
    return attachment_text(data, charset)


def _decompress(data: bytes, compression: str) -> bytes:
    # "DF" is deflate, which has no header. With 32 added, zlib accepts its own header or gzip's.
    window_bits = -zlib.MAX_WBITS if compression == "DF" else zlib.MAX_WBITS | 32
    decompressor = zlib.decompressobj(window_bits)
    problem = "its compressed attachment is damaged, too large, or of an odd kind"
    try:
        decompressed = decompressor.decompress(data, MAX_ROW_CHARS)
    except zlib.error:
        raise UnreadableError(problem) from None
    if not decompressor.eof:
        raise UnreadableError(problem)
    return decompressed
