"""The reports and documents that HL7 v2's ORU and MDM messages carry."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ..errors import InputError
from .clinical_documents import Document, iso_date, read_documents
from .hl7_messages import Message, Segment, messages
from .hl7_versions import Change, Part, Report, latest_versions
from .piece_joiner import Seams
from .rows import BadRow, ReadOptions, Records
from .sources import Source
from .text_conversion import UnreadableError, attached_text, base64_bytes, plain_text

_OF_THE_PATIENT: tuple[str, ...] = ("MSH", "PID", "PV1")
_TEXT_TYPES = ("TX", "FT", "ST", "")
# Of OBX-11: deleted, posted for the wrong patient, and not to be had.
_REMOVED = ("D", "W", "X")
# Of OBR-25 and OBX-11, and then of TXA-17.
_UNFINISHED = (*"PRISAO", "DI", "DO", "IP", "IN", "PA")
# MDM's events: a change of status, an edit and a replacement.
_NEW_VERSION_EVENTS = ("T04", "T08", "T10")


@dataclass
class _Group:
    """A report's observations and comments, and the latest segment of each other name."""

    headers: dict[str, Segment]
    body: list[Segment] = field(default_factory=list)

    def first(self, *positions: str) -> str:
        """The first of some positions, such as `MSH-9.2`, that is filled."""
        for position in positions:
            name, *numbers = re.split("[-.]", position)
            if name in self.headers and (value := self.headers[name].get(*map(int, numbers))):
                return value
        return ""


def read_hl7(source: Source, options: ReadOptions) -> Records:
    return read_feed([source], options, source.name)


def read_feed(sources: Iterable[Source], options: ReadOptions, name: str) -> Records:
    """The notes of several files, in which a later message can correct an earlier one."""
    reports = (report for source in sources for report in _reports(source, name))
    return read_documents(latest_versions(reports), options, name, "ORU or MDM message with text")


def _reports(source: Source, feed: str) -> Iterator[Report | BadRow]:
    for message in messages(source):
        if isinstance(message, BadRow):
            yield message
            continue
        place = message.place if source.name == feed else f"{source.name}, {message.place}"
        for number, group in enumerate(_groups(message), 1):
            try:
                yield _report(group, place, number)
            except (UnreadableError, InputError) as error:
                fault = InputError(source.name, message.place, error.problem, error.fix)
                yield BadRow(fault, message.raw)


def _groups(message: Message) -> list[_Group]:
    """An ORU has a report for each order of each patient, and an MDM has one document."""
    header = message.segments[0]
    kind = str(header.parsed[9] if len(header.parsed) > 9 else "")[:3]
    if kind not in ("ORU", "MDM"):
        return []
    groups = [_Group({})]
    for segment in message.segments:
        headers = groups[-1].headers
        if segment.name == "PID":
            groups.append(_Group({"MSH": header, "PID": segment}))
        elif kind == "ORU" and segment.name in ("ORC", "OBR") and "OBR" in headers:
            patient = {name: headers[name] for name in _OF_THE_PATIENT if name in headers}
            groups.append(_Group({**patient, segment.name: segment}))
        elif segment.name in ("OBX", "NTE"):
            groups[-1].body.append(segment)
        else:
            headers[segment.name] = segment
    return [group for group in groups if group.body or group.headers.keys() & {"OBR", "TXA"}]


def _report(group: _Group, place: str, number: int) -> Report:
    if group.first("MSH-14") or "DSC" in group.headers:
        problem = "the report is split over several messages"
        raise UnreadableError(problem, "Have the interface engine join them.")
    patient_id, issuer = _patient(group)
    own_id = group.first("TXA-12", "TXA-12.3", "OBR-3", "ORC-3", "OBR-2", "ORC-2")
    message_id = group.first("MSH-10")
    observations = [segment for segment in group.body if segment.name == "OBX"]
    statuses = [segment.get(11)[:1] for segment in observations]
    document = Document(
        place,
        note_id=own_id or (f"{message_id}-{number}" if message_id and number > 1 else message_id),
        patient_id=patient_id,
        issuer=issuer,
        date=iso_date(group.first("TXA-4", "TXA-6", "OBR-7", "OBR-22", "MSH-7")),
        encounter_id=group.first("PV1-19", "PID-18"),
        title=group.first("TXA-2.2", "TXA-2", "OBR-4.2", "OBR-4"),
        status=group.first("TXA-17", "OBR-25") or next(iter(statuses), ""),
    )
    change = _change(group, statuses)
    return Report(
        document,
        parts=[] if change is Change.WITHDRAWAL else _parts(group.body),
        change=change,
        service="" if "TXA" in group.headers else group.first("OBR-4"),
        is_unfinished=document.status in _UNFINISHED,
        replaces=group.first("TXA-13", "TXA-13.3") if _event(group) == "T10" else "",
    )


def _event(group: _Group) -> str:
    return group.first("MSH-9.2", "EVN-1")


def _patient(group: _Group) -> tuple[str, str]:
    """Of PID-3's ids, the medical record number or else the first, and who issued it."""
    if (pid := group.headers.get("PID")) is None:
        return "", ""
    filled = [n for n in range(1, len(pid.repetitions(3)) + 1) if pid.get(3, 1, n)]
    if not filled:
        return pid.get(2), pid.get(2, 4)
    best = min(filled, key=lambda n: pid.get(3, 5, n) not in ("MR", "MRN"))
    return pid.get(3, 1, best), pid.get(3, 4, best)


def _change(group: _Group, statuses: list[str]) -> Change:
    """What a report does to an earlier one with the same id."""
    is_cancelled = _event(group) == "T11" or group.first("OBR-25") == "X"
    if is_cancelled or group.first("TXA-19") in ("CA", "OB"):
        return Change.WITHDRAWAL
    if _event(group) in _NEW_VERSION_EVENTS or group.first("OBR-25") == "C" and "F" in statuses:
        return Change.REPLACEMENT
    if group.first("OBR-25") == "C" or {"C", "D", "W"} & set(statuses):
        return Change.CORRECTION
    return Change.ADDENDUM if _event(group) == "T06" else Change.NONE


def _parts(body: list[Segment]) -> list[Part]:
    """The text of each run of segments that are about one observation."""
    labelled, code, name, is_removed = [], "", "", False
    for segment in body:
        # A comment belongs to the observation before it.
        if segment.name == "OBX":
            code, name = "".join(segment.repetitions(3)), segment.get(3, 2)
            is_removed = segment.get(11)[:1] in _REMOVED
        labelled.append(((code, name), None if is_removed else segment))
    parts, faults, has_report = [], [], False
    for (code, name), run in groupby(labelled, key=lambda pair: pair[0]):
        segments = [segment for _, segment in run]
        kept = list(filter(None, segments))
        try:
            attached = list(_attached_texts(kept))
        except UnreadableError as fault:
            faults.append(fault)
            attached = []
        has_report |= bool(attached) or any(s.name == "OBX" and any(_lines(s)) for s in kept)
        text = "\n".join(filter(str.strip, [_written_text(kept), *attached]))
        if text or not all(segments):
            parts.append(Part(code, name, text))
    # Beside a report's text, a PDF or a link is another copy of it. Beside a comment it is not.
    if faults and not has_report:
        raise faults[0]
    return parts


def _lines(segment: Segment) -> list[str]:
    if segment.name == "NTE":
        return segment.repetitions(3) or [""]
    if segment.get(2) not in _TEXT_TYPES:
        return []
    if segment.get(2) != "ST" and re.search(r"[a-z]{3} |\A ", "".join(segment.repetitions(6))):
        problem = "an OBX's text goes on past a field separator"
        raise UnreadableError(problem, "Have the sender write that character as \\F\\.")
    return segment.repetitions(5) or [""]


def _written_text(segments: list[Segment]) -> str:
    pieces = ["\n".join(lines) for lines in map(_lines, segments) if lines]
    if not pieces:
        return ""
    seams = Seams()
    seams.learn(pieces)
    return plain_text(seams.join(pieces, are_lines=True))


def _attached_texts(segments: list[Segment]) -> Iterator[str]:
    """Encapsulated data. A long attachment may be spread over several segments."""
    attachments: list[list[str]] = []
    for segment in segments:
        if segment.name == "OBX" and segment.get(2) == "RP":
            problem = "its report is only a link, which is never fetched"
            raise UnreadableError(problem, "Export it with the text inside it.")
        if segment.name != "OBX" or segment.get(2) != "ED":
            continue
        for number in range(1, len(segment.repetitions(5)) + 1):
            coding, data = segment.get(5, 4, number).lower(), segment.get(5, 5, number)
            if not data:
                raise UnreadableError("its attachment has no data in OBX-5.5")
            if coding == "base64" and attachments and _goes_on(attachments[-1], data):
                attachments[-1].append(data)
            else:
                attachments.append([coding, data])
    for coding, *pieces in attachments:
        yield plain_text(_decoded_attachment(coding, "".join(pieces)))


def _goes_on(attachment: list[str], data: str) -> bool:
    """Whether the last piece of some base64 was cut, and not the end of its attachment."""
    coding, last = attachment[0], attachment[-1]
    is_full = len(last) % 4 or len(last) >= max(len(data), 60)
    return coding == "base64" and not last.endswith("=") and bool(is_full)


def _decoded_attachment(coding: str, data: str) -> str:
    if coding == "base64":
        return attached_text(base64_bytes(data))
    if coding != "hex":
        return data
    if not re.fullmatch(r"(?:[0-9A-Fa-f]{2})+", data):
        raise UnreadableError("its attachment is not valid hexadecimal", "Export it again.")
    return attached_text(bytes.fromhex(data))
