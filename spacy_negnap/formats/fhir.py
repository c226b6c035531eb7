"""FHIR's DocumentReference and DiagnosticReport in JSON: singly, as bulk NDJSON, or in a Bundle."""

import json
import re
import warnings
from collections import ChainMap, defaultdict
from collections.abc import Iterator, MutableMapping
from typing import Any
from urllib.parse import unquote

from ..errors import InputError, NegnapWarning
from ..types import Row
from .clinical_documents import Document, Documents, LeftOut, read_documents
from .jsonl import json_values
from .rows import BadRow, ReadOptions, Records
from .sources import Source
from .text_conversion import UnreadableError, attached_text, base64_bytes, charset_of, plain_text

_NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
_WITHDRAWN = ("entered-in-error", "superseded", "cancelled")
# A note may be attached in several formats. Any other comes after these.
_PREFERRED_TYPES = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf")
_FIX_RESOURCE = "Export it again, and check it with a FHIR validator."

#: The resources that a reference can name, by that reference.
Nearby = MutableMapping[str, Row]


def is_fhir(start: str) -> bool:
    """Whether JSON holds resources, and not rows of a table that was made from them."""
    try:
        first, _ = json.JSONDecoder(strict=False).raw_decode(start.lstrip("[ \t\r\n"))
    except (ValueError, RecursionError):
        return bool(re.search(r'"resourceType"\s*:', start))
    is_resource = isinstance(first, dict) and "resourceType" in first
    return is_resource and not any(isinstance(first.get(key), str) for key in ("text", "note_text"))


def read_fhir(source: Source, options: ReadOptions) -> Records:
    return read_documents(_documents(source), options, source.name, " or ".join(_NOTE_TYPES))


def _documents(source: Source) -> Documents:
    for place, value in json_values(source):
        if isinstance(value, BadRow):
            yield value
        else:
            yield from _documents_in(value, {}, source.name, place)


def _documents_in(resource: Any, nearby: Nearby, source: str, place: str) -> Documents:
    try:
        kind = resource["resourceType"]
        if kind == "Bundle":
            yield from _bundled(resource, source, place)
        elif kind in _NOTE_TYPES:
            yield _document(resource, nearby, place)
    except UnreadableError as error:
        yield BadRow(InputError(source, place, error.problem, error.fix), resource)
    except (TypeError, AttributeError, LookupError):
        problem = "this is not a FHIR resource, or one of its fields has the wrong shape"
        yield BadRow(InputError(source, place, problem, _FIX_RESOURCE), resource)


def _bundled(bundle: Row, source: str, place: str) -> Documents:
    entries, nearby = bundle.get("entry") or [], {}
    for entry in entries:
        if isinstance(resource := entry.get("resource"), dict):
            nearby[entry.get("fullUrl")] = resource
            nearby[f"{resource.get('resourceType')}/{resource.get('id')}"] = resource
    seen = set()
    for number, entry in enumerate(entries, 1):
        resource = entry.get("resource")
        name = f"{resource.get('resourceType')}/{resource.get('id')}" if resource else ""
        name = name or _relative(entry.get("request", {}).get("url", ""))
        # A history gives the newest version first, and a deletion as an entry with no resource.
        if resource and not (bundle.get("type") == "history" and name in seen):
            yield from _documents_in(resource, nearby, source, f"{place}, entry {number}")
        seen.add(name)


def _document(resource: Row, nearby: Nearby, place: str) -> Document | LeftOut:
    for status in (resource.get("status"), resource.get("docStatus")):
        if status in _WITHDRAWN:
            return LeftOut(status.replace("-", " "))
    contained = {f"#{inner.get('id')}": inner for inner in resource.get("contained", ())}
    nearby = ChainMap(contained, nearby)
    text = _text(resource, nearby)
    if not text.strip():
        return LeftOut("with no text")
    patient_id, issuer = _referenced_id(resource.get("subject"), "Patient", nearby)
    # The releases of FHIR keep the encounter in different places.
    context = _first(resource.get("context"))
    encounter = resource.get("encounter") or context.get("encounter") or context
    kind = resource.get("type") or resource.get("code") or {}
    return Document(
        place,
        note_id=str(resource.get("id") or _business_id(resource)[0]),
        patient_id=patient_id,
        issuer=issuer,
        date=_date(resource, context),
        encounter_id=_referenced_id(_first(encounter), "Encounter", nearby)[0],
        title=str(kind.get("text") or _first(kind.get("coding")).get("display", "")),
        status=str(resource.get("docStatus") or resource.get("status", "")),
        text=text,
    )


def _first(value: Any) -> Row:
    """An element that may be missing, single or repeated."""
    return (value[0] if isinstance(value, list) else value) if value else {}


def _date(resource: Row, context: Row) -> str:
    """When the care was given, or else when the note was written."""
    period = resource.get("effectivePeriod") or context.get("period") or resource.get("period")
    dates = (
        resource.get("effectiveDateTime"),
        _first(period).get("start"),
        *map(resource.get, ("date", "issued", "created", "indexed")),
        _first(resource.get("content")).get("attachment", {}).get("creation"),
    )
    return str(next(filter(None, dates), ""))


def _relative(url: str) -> str:
    """`Patient/1` for any version of that resource, on any server."""
    return "/".join(url.partition("/_history/")[0].split("/")[-2:])


def _business_id(holder: Row) -> tuple[str, str]:
    identifier = _first(holder.get("masterIdentifier") or holder.get("identifier"))
    return str(identifier.get("value", "")), str(identifier.get("system", ""))


def _referenced_id(reference: Row | None, kind: str, nearby: Nearby) -> tuple[str, str]:
    """The id of the resource of one `kind` that a reference names, and who issued it."""
    reference = reference or {}
    url = reference.get("reference", "")
    target = nearby.get(url, {})
    if target.get("resourceType", reference.get("type", kind)) != kind:
        return "", ""
    if url.startswith("#"):  # such an id means nothing outside its own resource
        return _business_id(target)
    if target.get("id") or url.startswith("urn:"):
        return str(target.get("id") or url.rpartition(":")[2]), ""
    if url.startswith(f"{kind}?identifier="):
        system, _, value = unquote(url.partition("=")[2]).rpartition("|")
        return value, system
    if found := re.fullmatch(rf"(?:(?:(.*)/)?{kind}/)?([\w.-]+)(?:/_history/.*)?", url):
        return found[2], found[1] or ""
    return _business_id(reference)


def _text(resource: Row, nearby: Nearby) -> str:
    attachments = [content.get("attachment", {}) for content in resource.get("content", ())]
    attachments += resource.get("presentedForm", ())
    conclusion = resource.get("conclusion") or ""
    narrative = resource.get("text") or {}
    try:
        text = _attachments_text(attachments, nearby)
    except UnreadableError:
        if not conclusion.strip():
            raise
        message = "A FHIR report whose attachment is not text is read from its conclusion alone."
        warnings.warn(message, NegnapWarning, stacklevel=1)
        text = ""
    if not attachments and resource["resourceType"] == "DiagnosticReport":
        # A generated narrative only repeats the other fields.
        is_repeat = narrative.get("status") == "generated" and conclusion
        if not is_repeat and narrative.get("status") != "empty":
            text = plain_text(narrative.get("div", ""))
    if " ".join(conclusion.split()) in " ".join(text.split()):
        return text
    return f"{text}\n\nConclusion:\n{conclusion}" if text.strip() else conclusion


def _attachments_text(attachments: list[Row], nearby: Nearby) -> str:
    """The text in the best format that can be read. Several of one format are its pages."""
    by_type: dict[str, list[Row]] = defaultdict(list)
    for attachment in attachments:
        media_type = attachment.get("contentType", "").partition(";")[0]
        by_type[media_type.strip().lower()].append(attachment)
    faults = []
    for media_type in dict.fromkeys([*_PREFERRED_TYPES, *by_type]):
        try:
            pages = dict.fromkeys(_pages(by_type.get(media_type, []), nearby))
        except UnreadableError as fault:
            faults.append(fault)
            continue
        if "".join(pages).strip():
            return "\n\n".join(pages)
    if faults:
        raise faults[0]
    return ""


def _pages(attachments: list[Row], nearby: Nearby) -> Iterator[str]:
    for attachment in attachments:
        url = attachment.get("url", "")
        if not attachment.get("data") and url:
            attachment = nearby.get(url) or nearby.get(_relative(url)) or {}
            if attachment.get("resourceType") != "Binary":
                problem = "its attachment is only a URL, which is never fetched"
                raise UnreadableError(problem, "Export the notes with `data` filled in.")
        # Before FHIR R4, a Binary had its data in `content`.
        data = base64_bytes(attachment.get("data") or attachment.get("content", ""))
        yield plain_text(attached_text(data, charset_of(attachment.get("contentType", ""))))
