"""From a file of HL7 v2 to its messages, whatever their envelopes, framing and line ends.

A message is a list of segments, one a line, such as `PID|1||7^^^H^MR`. It starts with an MSH
segment, which states the delimiters: usually `|` for fields, `^` for a field's components, and `~`
for its repetitions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import InputError
from .charsets import declared_encoding, decode
from .escapes import HL7_DELIMITERS, unescape_hl7
from .limits import MAX_ROW_CHARS, over_limit
from .rows import BadRow
from .sources import Source

if TYPE_CHECKING:
    import hl7

# The field separator, the other delimiters, and the field separator again: |^~\&|
_DELIMITERS = r"([^\w\s])[^\w\s]{2,5}?\1"
# Where two of the delimiters stand in "MSH|^~\&".
_FIELD_SEPARATOR_OFFSET = 3
_REPETITION_SEPARATOR_OFFSET = 5
_MESSAGE_START = re.compile(rf"MSH{_DELIMITERS}")
# A message, or the header of a file or a batch. \x0b starts a frame of MLLP, HL7's wire protocol.
_FILE_START = re.compile(rf"[\s\x0b]*(?:MSH|FHS|BHS){_DELIMITERS}")
# A later line that starts a message with the usual delimiters.
_LATER_MESSAGE_START = re.compile(r"[\r\n\x0b]MSH\|\^~")
# The header or the trailer of a file or a batch: "BHS|^~\&|" or "FTS|1".
_ENVELOPE = re.compile(rf"[FB]HS{_DELIMITERS}|[FB]TS(?:\||\s*\Z)")
# Where messages meet inside a line.
_BETWEEN_MESSAGES = re.compile(
    r"\x1c"  # the end of an MLLP frame
    # The start of a frame, or the byte-order mark of a file that was appended, decoded or not.
    r"|(?:[\x0b\ufeff]|\xef\xbb\xbf)+(?=MSH|[FB]HS)"
    r"|(?=MSH\|\^~\\&)"  # a file that was appended to one with no last line end
)
# A line between messages is ignored if it has only these characters.
_FILLER = "\x0b\x1a\0 \t\r\n,;|"
# The segments that notes are read from. If one were taken for the rest of a text, it would be lost.
_NEEDED_SEGMENTS = "PID|PV1|ORC|OBR|TXA|OBX|NTE"
# A line with something before the segment's name, such as a log's time: "10:15 OBX|1|"
_PREFIXED_SEGMENT = re.compile(rf"[\r\n][ \t]*[^\s|][^\r\n|]{{0,40}}?(?:{_NEEDED_SEGMENTS})\|\d*\|")
_LINE_END = re.compile(r"[\r\n]")
_CR_OR_CRLF = re.compile(r"\r\n?")
# MSH-18 names the message's character set. Python spells these names another way.
_CHARSET_FIELD = 18
_CHARSETS = {
    "GB 18030-2000": "gb18030",
    "KS X 1001": "euc_kr",
    "BIG-5": "big5",
    "ISO IR87": "iso2022_jp",
    "ISO IR159": "iso2022_jp_1",
}


@dataclass(frozen=True)
class Hl7Segment:
    """One segment. It wraps python-hl7's, whose accessors raise on a missing part and log text.

    parsed: python-hl7's segment: nested lists of fields, repetitions, components and subcomponents.
    delimiters: The message's delimiters, with the keys of `HL7_DELIMITERS`.
    encoding: The encoding of the bytes in hexadecimal escapes, or None to guess it.
    """

    parsed: "hl7.Segment"
    delimiters: dict[str, str]
    encoding: str | None

    @property
    def name(self) -> str:
        """The segment's three-letter name, such as "OBX"."""
        return str(self.parsed[0])

    def get(self, field: int, component: int = 1, repetition: int = 1) -> str:
        """Get a component's first subcomponent, unescaped and stripped, or "" if it is missing.

        field: The field's number, from 1 as in the standard: 3 for PID-3.
        component: The component's number, from 1: 4 for PID-3.4.
        repetition: Which of the field's repetitions to look in, from 1.
        """
        node = self.parsed
        for index in (field, repetition - 1, component - 1, 0):
            # python-hl7 stops nesting where a value has no more delimiters.
            children = [node] if isinstance(node, str) else node
            node = children[index] if index < len(children) else ""
        return self._unescape(str(node)).strip()

    def repetitions(self, field: int) -> list[str]:
        """Get each repetition of a field whole, as senders seldom escape the ^ and & of free text.

        field: The field's number, from 1 as in the standard.
        """
        if field >= len(self.parsed):
            return []
        return [self._unescape(str(repetition)) for repetition in self.parsed[field]]

    def _unescape(self, text: str) -> str:
        if text == '""':  # HL7's null
            return ""
        return unescape_hl7(text, self.delimiters, self.encoding)


@dataclass(frozen=True)
class Hl7Message:
    """One message.

    place: Where it starts in its file, such as "line 7".
    raw: Its whole text, for a bad row.
    segments: Its segments in order, starting with MSH.
    """

    place: str
    raw: str
    segments: list[Hl7Segment]


def is_hl7(start: str, *, anywhere: bool) -> bool:
    """Whether a text opens with an HL7 message or batch.

    start: The start of the text.
    anywhere: Whether a message that starts on a later line counts too.
    """
    if _FILE_START.match(start):
        return True
    return anywhere and bool(_LATER_MESSAGE_START.search(start))


def read_messages(source: Source) -> Iterator[Hl7Message | BadRow]:
    """Yield each message of a file, and a bad row for each stretch that cannot be read as one.

    source: The open file.
    """
    source.check_is_text()
    # Each message states its own encoding. So unless the whole file's encoding is known, or a NUL
    # shows UTF-16, the file is read as Latin-1, which keeps the bytes for decoding later.
    decode_each_message = source.encoding is None and b"\0" not in source.head[:4]
    if decode_each_message:
        source.encoding = "latin-1"
    for line_number, lines in _lines_by_message(source):
        place = f"line {line_number}"
        text = "".join(lines)
        if not _MESSAGE_START.match(text):
            fix = "Remove it. If the file is one note, give --input-format text."
            yield BadRow(InputError(source.name, place, "this is outside any message", fix), text)
            continue
        if decode_each_message:
            encoding = _stated_encoding(lines[0])
            try:
                text = decode(text.encode("latin-1"), encoding, source.name)
            except InputError as error:
                yield BadRow(InputError(source.name, place, error.problem, error.fix), text)
                continue
        else:
            encoding = declared_encoding(source.encoding)
        if _PREFIXED_SEGMENT.search(text):
            problem = "something stands before a segment's name"
            yield BadRow(InputError(source.name, place, problem, "Export the bare messages."), text)
        else:
            yield Hl7Message(place, text, _parse_segments(text, encoding))


def _lines_by_message(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each message's first line, and the message's lines."""
    lines: list[str] = []
    first_line_number = 0
    size = 0
    for line_number, whole_line in enumerate(source.lines(), 1):
        for line in _BETWEEN_MESSAGES.split(whole_line):
            if not line:
                continue
            is_envelope = _ENVELOPE.match(line)
            if lines and (is_envelope or _MESSAGE_START.match(line)):
                yield first_line_number, lines
                lines = []
            if not lines:
                if is_envelope or not line.strip(_FILLER):
                    continue
                first_line_number = line_number
                size = 0
            lines.append(line)
            size += len(line)
            if size > MAX_ROW_CHARS:
                place = f"line {first_line_number}"
                fix = "Export it without its attachments."
                raise over_limit(source.name, place, MAX_ROW_CHARS, "characters", fix)
    if lines:
        yield first_line_number, lines


def _stated_encoding(msh_line: str) -> str | None:
    fields = msh_line.rstrip("\r\n").split(msh_line[_FIELD_SEPARATOR_OFFSET])
    if len(fields) < _CHARSET_FIELD:
        return None
    # MSH-1 is the field separator itself, so MSH-18 has the index 17.
    charsets = fields[_CHARSET_FIELD - 1].split(msh_line[_REPETITION_SEPARATOR_OFFSET])
    # The last repetition is the set that the text can switch to, which includes the first.
    name = charsets[-1].strip().upper()
    return declared_encoding(_CHARSETS.get(name, name.replace("8859/", "ISO-8859-")))


def _parse_segments(text: str, encoding: str | None) -> list[Hl7Segment]:
    import hl7

    segment_texts = re.split(_segment_break_pattern(text), text.rstrip("\x1a\0 \t\r\n"))
    # python-hl7 ends a segment at each CR, so line breaks inside a segment become LF.
    standard_text = "\r".join(_CR_OR_CRLF.sub("\n", segment) for segment in segment_texts)
    # An ADD segment is the rest of the segment before it.
    standard_text = standard_text.replace("\rADD" + text[_FIELD_SEPARATOR_OFFSET], "")
    message = hl7.parse(standard_text)
    _, field, repetition, component, subcomponent = message.separators
    delimiters = {
        **HL7_DELIMITERS,
        "F": field,
        "R": repetition,
        "S": component,
        "T": subcomponent,
        "E": message.esc,
    }
    return [Hl7Segment(segment, delimiters, encoding) for segment in message]


def _segment_break_pattern(text: str) -> str:
    """Make a pattern for the line ends of a message that come before a segment, such as "ZDS|".

    Any other line end is part of a text.
    """
    separator = re.escape(text[_FIELD_SEPARATOR_OFFSET])
    first_line_end = _LINE_END.search(text)
    # Where segments end in CR, a bare LF is part of a text, unless a needed segment follows it.
    ends_with_cr = first_line_end is not None and first_line_end.group() == "\r"
    segment_end = r"\r[\r\n]*" if ends_with_cr else r"[\r\n]+"
    before_any_segment = rf"{segment_end}[ \t]*(?=[A-Z][A-Z\d]{{2}}{separator})"
    before_needed_segment = rf"[\r\n]+[ \t]*(?=(?:{_NEEDED_SEGMENTS}){separator})"
    return f"{before_any_segment}|{before_needed_segment}"
