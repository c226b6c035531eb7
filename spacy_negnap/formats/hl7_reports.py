"""The reports in HL7 v2's ORU (result) and MDM (document) messages.

The segments that matter here are MSH (the message's header), PID (the patient), PV1 (the visit),
ORC and OBR (an order), TXA (a document's header), OBX (an observation) and NTE (a comment).
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from .attachments import attachment_text, decode_base64
from .clinical_documents import Document, IssuedId, iso_date, read_documents
from .hl7_messages import Hl7Message, Hl7Segment, read_messages
from .hl7_versions import Hl7Report, Observation, ReportChange, latest_versions
from .piece_joiner import PieceJoiner
from .rows import BadRow, ReadOptions, RowStream, UnreadableError
from .sources import Source
from .text_conversion import to_plain_text

# The numbers of fields.
_MSH_MESSAGE_TYPE = 9
_PID_OLD_ID = 2
_PID_IDS = 3
_NTE_COMMENT = 3
_OBX_VALUE_TYPE = 2
_OBX_CODE = 3
_OBX_VALUE = 5
_OBX_UNITS = 6
_OBX_STATUS = 11
# The numbers of components, in a patient's id and in an attachment.
_ID_ISSUER = 4
_ID_TYPE = 5
_ATTACHMENT_ENCODING = 4
_ATTACHMENT_DATA = 5

# These segments apply to all of a patient's orders in a message.
_PATIENT_SEGMENTS: tuple[str, ...] = ("MSH", "PID", "PV1")
# Values of OBX-2: text, formatted text, a short string, and no stated type.
_TEXT_TYPES = ("TX", "FT", "ST", "")
# Values of OBX-11: deleted, posted for the wrong patient, and not obtainable.
_REMOVED_STATUSES = ("D", "W", "X")
# Values of OBX-11: corrected, deleted, and posted for the wrong patient.
_CORRECTING_STATUSES = ("C", "D", "W")
# The statuses of a report that is not final: first those of OBR-25 and OBX-11, then of TXA-17.
_UNFINISHED_STATUSES = ("P", "R", "I", "S", "A", "O", "DI", "DO", "IP", "IN", "PA")
# MDM's events.
_STATUS_CHANGE_EVENT = "T04"
_ADDENDUM_EVENT = "T06"
_EDIT_EVENT = "T08"
_REPLACEMENT_EVENT = "T10"
_CANCEL_EVENT = "T11"

# The marks in a position such as "MSH-9.2".
_POSITION_MARK = re.compile("[-.]")
# Signs of prose in a field for units: a word before a space ("denies fever"), or a leading space.
_PROSE = re.compile(r"[a-z]{3} |\A ")
# "4E6F"
_HEX_BYTES = re.compile(r"(?:[0-9A-Fa-f]{2})+")


@dataclass
class _ReportSegments:
    """The segments of one report."""

    #: The latest segment of each name other than OBX and NTE.
    headers: dict[str, Hl7Segment]
    #: The OBX and NTE segments, in order.
    body: list[Hl7Segment] = field(default_factory=list)

    def first_filled(self, *positions: str) -> str:
        """The value at the first of some positions, such as `MSH-9.2`, that has one."""
        for position in positions:
            name, *numbers = _POSITION_MARK.split(position)
            if name in self.headers:
                value = self.headers[name].get(*map(int, numbers))
                if value:
                    return value
        return ""

    @property
    def event(self) -> str:
        return self.first_filled("MSH-9.2", "EVN-1")


@dataclass
class _ObservationSegments:
    """A run of OBX segments with one code, and the comments on them, less those removed."""

    code: str
    name: str
    segments: list[Hl7Segment] = field(default_factory=list)
    has_removed_segments: bool = False


class _Hl7Attachment(NamedTuple):
    #: "base64", "hex", or anything else for plain text.
    encoding: str
    pieces: list[str]


def read_hl7(source: Source, options: ReadOptions) -> RowStream:
    """Read the latest version of each report in one file of HL7 v2.

    source: The open file.
    options: The user's reading options, which may name the columns of `clinical_documents`.
    """
    return read_feed([source], options, source.name)


def read_feed(sources: Iterable[Source], options: ReadOptions, feed_name: str) -> RowStream:
    """Read several files as one feed, in which a later message can correct an earlier one.

    sources: The open files, oldest first. Each is read to its end before the next is taken.
    options: The user's reading options, which may name the columns of `clinical_documents`.
    feed_name: What to call the whole feed in messages.
    """
    reports = (report for source in sources for report in _reports(source, feed_name))
    documents = latest_versions(reports)
    return read_documents(documents, options, feed_name, "ORU or MDM message with text")


def _reports(source: Source, feed_name: str) -> Iterator[Hl7Report | BadRow]:
    for message in read_messages(source):
        if isinstance(message, BadRow):
            yield message
            continue
        place = message.place
        if source.name != feed_name:
            place = f"{source.name}, {place}"
        for number, segments in enumerate(_segments_by_report(message), 1):
            try:
                yield _report(segments, place, number)
            except (UnreadableError, InputError) as error:
                placed_error = InputError(source.name, message.place, error.problem, error.fix)
                yield BadRow(placed_error, message.raw)


def _segments_by_report(message: Hl7Message) -> list[_ReportSegments]:
    """An ORU has a report for each order of each patient, and an MDM has one document."""
    msh = message.segments[0]
    if len(msh.parsed) <= _MSH_MESSAGE_TYPE:
        return []
    message_type = str(msh.parsed[_MSH_MESSAGE_TYPE])[:3]
    if message_type not in ("ORU", "MDM"):
        return []
    reports = [_ReportSegments({})]
    for segment in message.segments:
        headers = reports[-1].headers
        if segment.name == "PID":
            reports.append(_ReportSegments({"MSH": msh, "PID": segment}))
        elif message_type == "ORU" and segment.name in ("ORC", "OBR") and "OBR" in headers:
            same_patient = {name: headers[name] for name in _PATIENT_SEGMENTS if name in headers}
            reports.append(_ReportSegments({**same_patient, segment.name: segment}))
        elif segment.name in ("OBX", "NTE"):
            reports[-1].body.append(segment)
        else:
            headers[segment.name] = segment
    return [
        report
        for report in reports
        if report.body or "OBR" in report.headers or "TXA" in report.headers
    ]


def _report(segments: _ReportSegments, place: str, number: int) -> Hl7Report:
    """Read one report. `number` is its position in its message, from 1."""
    # MSH-14 points back to an earlier part of the report, and DSC points on to a later part.
    if segments.first_filled("MSH-14") or "DSC" in segments.headers:
        problem = "the report is split over several messages"
        raise UnreadableError(problem, "Have the interface engine join them.")
    patient = _patient(segments)
    statuses = [_status(segment) for segment in segments.body if segment.name == "OBX"]
    status = segments.first_filled("TXA-17", "OBR-25")
    if not status and statuses:
        status = statuses[0]
    document = Document(
        place,
        note_id=_note_id(segments, number),
        patient_id=patient.value,
        issuer=patient.issuer,
        date=iso_date(segments.first_filled("TXA-4", "TXA-6", "OBR-7", "OBR-22", "MSH-7")),
        encounter_id=segments.first_filled("PV1-19", "PID-18"),
        title=segments.first_filled("TXA-2.2", "TXA-2", "OBR-4.2", "OBR-4"),
        status=status,
    )
    change = _change(segments, statuses)
    is_replacement_event = segments.event == _REPLACEMENT_EVENT
    return Hl7Report(
        document,
        observations=[] if change is ReportChange.WITHDRAWAL else _observations(segments.body),
        change=change,
        service="" if "TXA" in segments.headers else segments.first_filled("OBR-4"),
        is_unfinished=status in _UNFINISHED_STATUSES,
        replaced_id=segments.first_filled("TXA-13", "TXA-13.3") if is_replacement_event else "",
    )


def _status(obx: Hl7Segment) -> str:
    return obx.get(_OBX_STATUS)[:1]


def _note_id(segments: _ReportSegments, number: int) -> str:
    """The document's or the order's own id, or else one made from the message's id."""
    own_id = segments.first_filled("TXA-12", "TXA-12.3", "OBR-3", "ORC-3", "OBR-2", "ORC-2")
    if own_id:
        return own_id
    message_id = segments.first_filled("MSH-10")
    if message_id and number > 1:
        return f"{message_id}-{number}"
    return message_id


def _patient(segments: _ReportSegments) -> IssuedId:
    """The medical record number among PID-3's ids, or else the first of them, or else PID-2."""
    pid = segments.headers.get("PID")
    if pid is None:
        return IssuedId("")
    repetitions = range(1, len(pid.repetitions(_PID_IDS)) + 1)
    filled = [number for number in repetitions if pid.get(_PID_IDS, repetition=number)]
    if not filled:
        return IssuedId(pid.get(_PID_OLD_ID), pid.get(_PID_OLD_ID, _ID_ISSUER))
    medical = [number for number in filled if pid.get(_PID_IDS, _ID_TYPE, number) in ("MR", "MRN")]
    best = medical[0] if medical else filled[0]
    return IssuedId(pid.get(_PID_IDS, repetition=best), pid.get(_PID_IDS, _ID_ISSUER, best))


def _change(segments: _ReportSegments, statuses: list[str]) -> ReportChange:
    """Find what a report does to an earlier one with its id. `statuses` are its OBX-11 values."""
    event = segments.event
    order_status = segments.first_filled("OBR-25")
    is_cancelled = event == _CANCEL_EVENT or order_status == "X"
    # TXA-19 says whether a document is available, and CA and OB mean cancelled and obsolete.
    if is_cancelled or segments.first_filled("TXA-19") in ("CA", "OB"):
        return ReportChange.WITHDRAWAL
    if event in (_STATUS_CHANGE_EVENT, _EDIT_EVENT, _REPLACEMENT_EVENT):
        return ReportChange.REPLACEMENT
    if order_status == "C":
        # A corrected report that repeats its final observations has been sent whole.
        return ReportChange.REPLACEMENT if "F" in statuses else ReportChange.CORRECTION
    if any(status in _CORRECTING_STATUSES for status in statuses):
        return ReportChange.CORRECTION
    if event == _ADDENDUM_EVENT:
        return ReportChange.ADDENDUM
    return ReportChange.NONE


def _observations(body: list[Hl7Segment]) -> list[Observation]:
    """Get the text of each observation in a report's OBX and NTE segments."""
    observations = []
    attachment_errors = []
    has_report_text = False
    for run in _segments_by_observation(body):
        try:
            attached_texts = _attached_texts(run.segments)
        except UnreadableError as error:
            attachment_errors.append(error)
            attached_texts = []
        if attached_texts or any(map(_is_obx_with_text, run.segments)):
            has_report_text = True
        parts = [_written_text(run.segments), *attached_texts]
        text = "\n".join(part for part in parts if part.strip())
        # A removed observation is listed with no text, so that it replaces its earlier version.
        if text or run.has_removed_segments:
            observations.append(Observation(run.code, run.name, text))
    # Beside a report's text, a PDF or a link is only another copy. Beside mere comments, it is the
    # report itself.
    if attachment_errors and not has_report_text:
        raise attachment_errors[0]
    return observations


def _segments_by_observation(body: list[Hl7Segment]) -> list[_ObservationSegments]:
    runs: list[_ObservationSegments] = []
    code = ""
    name = ""
    is_removed = False
    for segment in body:
        # A comment belongs to the observation before it.
        if segment.name == "OBX":
            code = "".join(segment.repetitions(_OBX_CODE))
            name = segment.get(_OBX_CODE, component=2)
            is_removed = _status(segment) in _REMOVED_STATUSES
        if not runs or runs[-1].code != code or runs[-1].name != name:
            runs.append(_ObservationSegments(code, name))
        if is_removed:
            runs[-1].has_removed_segments = True
        else:
            runs[-1].segments.append(segment)
    return runs


def _is_obx_with_text(segment: Hl7Segment) -> bool:
    return segment.name == "OBX" and any(_text_lines(segment))


def _text_lines(segment: Hl7Segment) -> list[str]:
    """A segment's lines of text. An empty text is one blank line, and a number or code has none."""
    if segment.name == "NTE":
        return segment.repetitions(_NTE_COMMENT) or [""]
    value_type = segment.get(_OBX_VALUE_TYPE)
    if value_type not in _TEXT_TYPES:
        return []
    # An unescaped "|" in the text pushes the rest of the text into the field for units.
    if value_type != "ST" and _PROSE.search("".join(segment.repetitions(_OBX_UNITS))):
        problem = "an OBX's text goes on past a field separator"
        raise UnreadableError(problem, "Have the sender write that character as \\F\\.")
    return segment.repetitions(_OBX_VALUE) or [""]


def _written_text(segments: list[Hl7Segment]) -> str:
    """The text that is written in the segments themselves, as opposed to attached."""
    pieces = ["\n".join(lines) for lines in map(_text_lines, segments) if lines]
    if not pieces:
        return ""
    joiner = PieceJoiner()
    joiner.learn(pieces)
    return to_plain_text(joiner.join(pieces, are_lines=True))


def _attached_texts(segments: list[Hl7Segment]) -> list[str]:
    """The text of each attachment. A long attachment may be spread over several segments."""
    attachments: list[_Hl7Attachment] = []
    for segment in segments:
        if segment.name != "OBX":
            continue
        value_type = segment.get(_OBX_VALUE_TYPE)
        if value_type == "RP":  # a reference pointer
            problem = "its report is only a link, which is never fetched"
            raise UnreadableError(problem, "Export it with the text inside it.")
        if value_type != "ED":  # encapsulated data
            continue
        for repetition in range(1, len(segment.repetitions(_OBX_VALUE)) + 1):
            encoding = segment.get(_OBX_VALUE, _ATTACHMENT_ENCODING, repetition).lower()
            data = segment.get(_OBX_VALUE, _ATTACHMENT_DATA, repetition)
            if not data:
                raise UnreadableError("its attachment has no data in OBX-5.5")
            if encoding == "base64" and attachments and _is_continued_by(attachments[-1], data):
                attachments[-1].pieces.append(data)
            else:
                attachments.append(_Hl7Attachment(encoding, [data]))
    return [to_plain_text(_decode_attachment(attachment)) for attachment in attachments]


def _is_continued_by(attachment: _Hl7Attachment, next_piece: str) -> bool:
    """Whether an attachment's latest piece of base64 was cut, and is not the attachment's end."""
    latest_piece = attachment.pieces[-1]
    if attachment.encoding != "base64" or latest_piece.endswith("="):
        return False
    ends_inside_a_group = len(latest_piece) % 4 != 0
    has_full_length = len(latest_piece) >= max(len(next_piece), 60)
    return ends_inside_a_group or has_full_length


def _decode_attachment(attachment: _Hl7Attachment) -> str:
    data = "".join(attachment.pieces)
    if attachment.encoding == "base64":
        return attachment_text(decode_base64(data))
    if attachment.encoding == "hex":
        if not _HEX_BYTES.fullmatch(data):
            raise UnreadableError("its attachment is not valid hexadecimal", "Export it again.")
        return attachment_text(bytes.fromhex(data))
    return data
