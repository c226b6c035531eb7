"""From a file of HL7 v2 to its messages, whatever their envelopes, framing and line ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .charsets import declared_encoding, decoded
from .escapes import unescaped_hl7
from .limits import MAX_ROW_CHARS, over_limit
from .rows import BadRow
from .sources import Source

_DELIMITERS = r"([^\w\s])[^\w\s]{2,5}?\1"
_MESSAGE_START = re.compile(rf"MSH{_DELIMITERS}")
_ENVELOPE = re.compile(rf"[FB]HS{_DELIMITERS}|[FB]TS(?:\||\s*\Z)")
# The start of MLLP's frame, and the byte-order mark of a file that was joined on, decoded or not.
_FRAME_START = r"(?:[\x0b\ufeff]|\xef\xbb\xbf)+(?=MSH|[FB]HS)"
# A file can also be joined to one with no last line end.
_BETWEEN_MESSAGES = re.compile(rf"\x1c|{_FRAME_START}|(?=MSH\|\^~\\&)")
# Segments that must not be taken for the rest of a text, which would lose them.
_READ_SEGMENTS = "PID|PV1|ORC|OBR|TXA|OBX|NTE"
_PREFIXED_SEGMENT = re.compile(rf"[\r\n][ \t]*[^\s|][^\r\n|]{{0,40}}?(?:{_READ_SEGMENTS})\|\d*\|")
# MSH-18's names that Python spells another way.
_CHARSETS = {"GB 18030-2000": "gb18030", "KS X 1001": "euc_kr", "BIG-5": "big5"}
_CHARSETS |= {"ISO IR87": "iso2022_jp", "ISO IR159": "iso2022_jp_1"}


@dataclass(frozen=True)
class Segment:
    """One segment of python-hl7's, whose own accessors raise on a missing part and log text."""

    parsed: Any
    signs: dict[str, str]
    encoding: str | None

    @property
    def name(self) -> str:
        return str(self.parsed[0])

    def get(self, field: int, component: int = 1, repetition: int = 1) -> str:
        """A component's first part, unescaped. All are numbered from 1, as in the standard."""
        node = self.parsed
        for index in (field, repetition - 1, component - 1, 0):
            children = [node] if isinstance(node, str) else node
            node = children[index] if index < len(children) else ""
        return self._unescaped(str(node)).strip()

    def repetitions(self, field: int) -> list[str]:
        """Each one whole, since senders seldom escape the ^ and & of free text."""
        found = self.parsed[field] if field < len(self.parsed) else []
        return [self._unescaped(str(repetition)) for repetition in found]

    def _unescaped(self, text: str) -> str:
        return "" if text == '""' else unescaped_hl7(text, self.signs, self.encoding)


@dataclass(frozen=True)
class Message:
    place: str
    raw: str
    segments: list[Segment]


def is_hl7(start: str, *, anywhere: bool) -> bool:
    """Whether a text opens with a message or a batch, or else has a line that does."""
    opening = rf"[\s\x0b]*(?:MSH|FHS|BHS){_DELIMITERS}"
    return bool(re.match(opening, start) or (anywhere and re.search(r"[\r\n\x0b]MSH\|\^~", start)))


def messages(source: Source) -> Iterator[Message | BadRow]:
    source.check_is_text()
    # Each message states its own encoding, so its bytes are passed on as they are.
    is_bytewise = source.encoding is None and b"\0" not in source.head[:4]
    if is_bytewise:
        source.encoding = "latin-1"
    for number, lines in _message_lines(source):
        place, raw = f"line {number}", "".join(lines)
        if not _MESSAGE_START.match(raw):
            fix = "Remove it. If the file is one note, give --input-format text."
            yield BadRow(InputError(source.name, place, "this is outside any message", fix), raw)
            continue
        encoding = _stated_encoding(lines[0]) if is_bytewise else declared_encoding(source.encoding)
        try:
            text = decoded(raw.encode("latin-1"), encoding, source.name) if is_bytewise else raw
        except InputError as error:
            yield BadRow(InputError(source.name, place, error.problem, error.fix), raw)
            continue
        if _PREFIXED_SEGMENT.search(text):
            problem, fix = "something stands before a segment's name", "Export the bare messages."
            yield BadRow(InputError(source.name, place, problem, fix), text)
        else:
            yield Message(place, text, _segments(text, encoding))


def _message_lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The lines of each message, after the number of its first."""
    start, size, lines = 0, 0, list[str]()
    for number, whole_line in enumerate(source.lines(), 1):
        for line in filter(None, _BETWEEN_MESSAGES.split(whole_line)):
            is_envelope = _ENVELOPE.match(line)
            if lines and (is_envelope or _MESSAGE_START.match(line)):
                yield start, lines
                lines = []
            if not lines:
                if is_envelope or not line.strip("\x0b\x1a\0 \t\r\n,;|"):
                    continue
                start, size = number, 0
            lines.append(line)
            size += len(line)
            if size > MAX_ROW_CHARS:
                fix = "Export it without its attachments."
                raise over_limit(source.name, f"line {start}", MAX_ROW_CHARS, "characters", fix)
    if lines:
        yield start, lines


def _stated_encoding(header: str) -> str | None:
    fields = header.rstrip("\r\n").split(header[3])
    # The last repetition is the set that the text can switch to, which takes in the first.
    name = fields[17].split(header[5])[-1].strip().upper() if len(fields) > 17 else ""
    return declared_encoding(_CHARSETS.get(name, name.replace("8859/", "ISO-8859-")))


def _segments(text: str, encoding: str | None) -> list[Segment]:
    import hl7

    bar = re.escape(text[3])
    # Where segments end in CR, a bare LF is part of a text. So is any line that starts no segment.
    first_end = re.search(r"\r|\n|\Z", text)
    ending = r"\r[\r\n]*" if first_end and first_end[0] == "\r" else r"[\r\n]+"
    between = (
        rf"{ending}[ \t]*(?=[A-Z][A-Z\d]{{2}}{bar})|[\r\n]+[ \t]*(?=(?:{_READ_SEGMENTS}){bar})"
    )
    lines = re.split(between, text.rstrip("\x1a\0 \t\r\n"))
    whole = "\r".join(re.sub(r"\r\n?", "\n", line) for line in lines)
    # An ADD segment is the rest of the one before it.
    message = hl7.parse(whole.replace(f"\rADD{text[3]}", ""))
    _, field, repetition, component, subcomponent = message.separators
    signs = {"F": field, "R": repetition, "S": component, "T": subcomponent, "E": message.esc}
    return [Segment(segment, signs | {"P": "#"}, encoding) for segment in message]
