"""FHIR's DocumentReference and DiagnosticReport in JSON: singly, as bulk NDJSON, or in a Bundle."""

import json
import re
import warnings
from collections import ChainMap, defaultdict
from collections.abc import Iterator, MutableMapping
from typing import Any
from urllib.parse import unquote

from ..errors import InputError, NegnapWarning
from .attachments import attachment_text, charset_of, decode_base64
from .clinical_documents import Document, Documents, IssuedId, LeftOut, read_documents
from .jsonl import json_values
from .rows import BadRow, ReadOptions, RowStream, UnreadableError
from .sources import Source
from .text_conversion import to_plain_text

_NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
_WITHDRAWN_STATUSES = ("entered-in-error", "superseded", "cancelled")
# A note may be attached in several formats. Any other format comes after these.
_PREFERRED_MEDIA_TYPES = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf")
_RESOURCE_TYPE_KEY = re.compile(r'"resourceType"\s*:')
# A reference to a resource of one type, which goes in the braces: "7", "Patient/7", or
# "https://h.example/fhir/Patient/7/_history/2".
_LITERAL_REFERENCE = r"(?:(?:(?P<server>.*)/)?{resource_type}/)?(?P<id>[\w.-]+)(?:/_history/.*)?"
_FIX_RESOURCE = "Export it again, and check it with a FHIR validator."

# A resource, or one of the objects inside it.
_FhirObject = dict[str, Any]
# The resources that a reference can reach, each under the references that name it.
_ResourceIndex = MutableMapping[str, _FhirObject]


def is_fhir(start: str) -> bool:
    """Whether JSON holds FHIR resources, and not the rows of a table that was made from them.

    start: The start of the text.
    """
    try:
        first, _ = json.JSONDecoder(strict=False).raw_decode(start.lstrip("[ \t\r\n"))
    except (ValueError, RecursionError):
        # The first value may be longer than `start`.
        return bool(_RESOURCE_TYPE_KEY.search(start))
    if not isinstance(first, dict) or "resourceType" not in first:
        return False
    # A real resource's `text` is an object.
    return not any(isinstance(first.get(key), str) for key in ("text", "note_text"))


def read_fhir(source: Source, options: ReadOptions) -> RowStream:
    """Read each DocumentReference and DiagnosticReport as a note, and pass over other resources.

    source: The open file.
    options: The user's reading options, which may name the columns of `clinical_documents`.
    """
    return read_documents(_documents(source), options, source.name, " or ".join(_NOTE_TYPES))


def _documents(source: Source) -> Documents:
    for place, value in json_values(source):
        if isinstance(value, BadRow):
            yield value
        else:
            yield from _documents_in(value, {}, source.name, place)


def _documents_in(resource: Any, reachable: _ResourceIndex, source: str, place: str) -> Documents:
    # No function below checks the shape of the JSON. A wrong shape raises, and is caught here.
    try:
        resource_type = resource["resourceType"]
        if resource_type == "Bundle":
            yield from _documents_in_bundle(resource, source, place)
        elif resource_type in _NOTE_TYPES:
            yield _document(resource, reachable, place)
    except UnreadableError as error:
        yield BadRow(InputError(source, place, error.problem, error.fix), resource)
    except (TypeError, AttributeError, LookupError):
        problem = "this is not a FHIR resource, or one of its fields has the wrong shape"
        yield BadRow(InputError(source, place, problem, _FIX_RESOURCE), resource)


def _documents_in_bundle(bundle: _FhirObject, source: str, place: str) -> Documents:
    entries = bundle.get("entry") or []
    reachable = {}
    for entry in entries:
        resource = entry.get("resource")
        if isinstance(resource, dict):
            reachable[entry.get("fullUrl")] = resource
            reachable[_reference_to(resource)] = resource
    # A history gives the newest version first, and a deletion as an entry with no resource.
    is_history = bundle.get("type") == "history"
    seen = set()
    for number, entry in enumerate(entries, 1):
        resource = entry.get("resource")
        if not resource:
            seen.add(_relative_reference(entry.get("request", {}).get("url", "")))
            continue
        reference = _reference_to(resource)
        is_old_version = is_history and reference in seen
        if not is_old_version:
            yield from _documents_in(resource, reachable, source, f"{place}, entry {number}")
        seen.add(reference)


def _document(resource: _FhirObject, reachable: _ResourceIndex, place: str) -> Document | LeftOut:
    for status in (resource.get("status"), resource.get("docStatus")):
        if status in _WITHDRAWN_STATUSES:
            return LeftOut(status.replace("-", " "))
    contained = {f"#{inner.get('id')}": inner for inner in resource.get("contained", ())}
    reachable = ChainMap(contained, reachable)
    text = _note_text(resource, reachable)
    if not text.strip():
        return LeftOut("with no text")
    patient = _referenced_id(resource.get("subject"), "Patient", reachable)
    # The releases of FHIR keep the encounter in different places.
    context = _first(resource.get("context"))
    encounter = resource.get("encounter") or context.get("encounter") or context
    note_type = resource.get("type") or resource.get("code") or {}
    return Document(
        place,
        note_id=str(resource.get("id") or _business_id(resource).value),
        patient_id=patient.value,
        issuer=patient.issuer,
        date=_date(resource, context),
        encounter_id=_referenced_id(_first(encounter), "Encounter", reachable).value,
        title=str(note_type.get("text") or _first(note_type.get("coding")).get("display", "")),
        status=str(resource.get("docStatus") or resource.get("status", "")),
        text=text,
    )


def _first(element: Any) -> _FhirObject:
    """The first value of an element that may be missing, single or repeated."""
    if not element:
        return {}
    return element[0] if isinstance(element, list) else element


def _date(resource: _FhirObject, context: _FhirObject) -> str:
    """When the care was given, or else when the note was written."""
    period = resource.get("effectivePeriod") or context.get("period") or resource.get("period")
    dates = (
        resource.get("effectiveDateTime"),
        _first(period).get("start"),
        resource.get("date"),
        resource.get("issued"),
        resource.get("created"),
        resource.get("indexed"),
        _first(resource.get("content")).get("attachment", {}).get("creation"),
    )
    return next((str(date) for date in dates if date), "")


def _reference_to(resource: _FhirObject) -> str:
    return f"{resource.get('resourceType')}/{resource.get('id')}"


def _relative_reference(url: str) -> str:
    """`Patient/1` for the URL of any version of that resource, on any server."""
    without_version, _, _ = url.partition("/_history/")
    return "/".join(without_version.split("/")[-2:])


def _business_id(holder: _FhirObject) -> IssuedId:
    """The `identifier` of a resource or a reference, which is the id that people use."""
    identifier = _first(holder.get("masterIdentifier") or holder.get("identifier"))
    return IssuedId(str(identifier.get("value", "")), str(identifier.get("system", "")))


def _referenced_id(
    reference: _FhirObject | None, resource_type: str, reachable: _ResourceIndex
) -> IssuedId:
    """The id of the resource that a reference names. It is empty for a resource of another type."""
    reference = reference or {}
    url = reference.get("reference", "")
    target = reachable.get(url, {})
    stated_type = reference.get("type", resource_type)
    if target.get("resourceType", stated_type) != resource_type:
        return IssuedId("")
    if url.startswith("#"):  # the id of a contained resource means nothing outside its container
        return _business_id(target)
    if target.get("id"):
        return IssuedId(str(target["id"]))
    if url.startswith("urn:"):  # urn:uuid:ID
        return IssuedId(url.split(":")[-1])
    search_prefix = f"{resource_type}?identifier="
    if url.startswith(search_prefix):  # Patient?identifier=SYSTEM|ID
        system, _, value = unquote(url.removeprefix(search_prefix)).rpartition("|")
        return IssuedId(value, issuer=system)
    if found := re.fullmatch(_LITERAL_REFERENCE.format(resource_type=resource_type), url):
        return IssuedId(found["id"], issuer=found["server"] or "")
    return _business_id(reference)


def _note_text(resource: _FhirObject, reachable: _ResourceIndex) -> str:
    """The text of the attachments or of a report's narrative, with the report's conclusion."""
    attachments = [content.get("attachment", {}) for content in resource.get("content", ())]
    attachments += resource.get("presentedForm", ())
    conclusion = resource.get("conclusion") or ""
    if not attachments and resource["resourceType"] == "DiagnosticReport":
        text = _report_narrative(resource.get("text") or {}, has_conclusion=bool(conclusion))
    else:
        try:
            text = _attachments_text(attachments, reachable)
        except UnreadableError:
            if not conclusion.strip():
                raise
            message = (
                "A FHIR report whose attachment is not text is read from its conclusion alone."
            )
            warnings.warn(message, NegnapWarning, stacklevel=1)
            text = ""
    includes_conclusion = " ".join(conclusion.split()) in " ".join(text.split())
    if includes_conclusion:
        return text
    if not text.strip():
        return conclusion
    return f"{text}\n\nConclusion:\n{conclusion}"


def _report_narrative(narrative: _FhirObject, *, has_conclusion: bool) -> str:
    status = narrative.get("status")
    # A generated narrative only repeats the other fields.
    if status == "empty" or (status == "generated" and has_conclusion):
        return ""
    return to_plain_text(narrative.get("div", ""))


def _attachments_text(attachments: list[_FhirObject], reachable: _ResourceIndex) -> str:
    """The text in the best format that can be read. Attachments of one format are its pages."""
    by_media_type: dict[str, list[_FhirObject]] = defaultdict(list)
    for attachment in attachments:
        media_type, _, _ = attachment.get("contentType", "").partition(";")
        by_media_type[media_type.strip().lower()].append(attachment)
    other_types = [name for name in by_media_type if name not in _PREFERRED_MEDIA_TYPES]
    errors = []
    for media_type in (*_PREFERRED_MEDIA_TYPES, *other_types):
        try:
            distinct_pages = list(dict.fromkeys(_pages(by_media_type[media_type], reachable)))
        except UnreadableError as error:
            errors.append(error)
            continue
        text = "\n\n".join(distinct_pages)
        if text.strip():
            return text
    if errors:
        raise errors[0]
    return ""


def _pages(attachments: list[_FhirObject], reachable: _ResourceIndex) -> Iterator[str]:
    for attachment in attachments:
        url = attachment.get("url", "")
        if url and not attachment.get("data"):
            attachment = reachable.get(url) or reachable.get(_relative_reference(url)) or {}
            if attachment.get("resourceType") != "Binary":
                problem = "its attachment is only a URL, which is never fetched"
                raise UnreadableError(problem, "Export the notes with `data` filled in.")
        # Before FHIR R4, a Binary had its data in `content`.
        data = decode_base64(attachment.get("data") or attachment.get("content", ""))
        charset = charset_of(attachment.get("contentType", ""))
        yield to_plain_text(attachment_text(data, charset))
