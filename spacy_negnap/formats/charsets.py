"""From bytes to text. No byte is replaced: what cannot be decoded is refused, with its line."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from ..errors import InputError
from .rows import ProblemAndFix

_GUESSED_ENCODINGS = ("ascii", "utf-8", "utf-16-le", "utf-16-be", "cp1252")
# UTF-32 comes before UTF-16, because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# The NULs of padded cells, the end-of-file mark of DOS, and the end of a framed HL7 message.
# chardet would take a file that has these for binary.
_PADDING = re.compile(rb"\0{4,}|[\x1a\x1c]")

# Almost any bytes decode as Windows-1252, so the text is searched for signs of other encodings.
_UTF8_CONTINUATIONS = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")
# UTF-8 read as Windows-1252: the "Ã©" of "café", or the "â€™" of "doesn’t".
_MISREAD_UTF8 = f"(?:[ÂÃÎ]|[âï][{_UTF8_CONTINUATIONS}])[{_UTF8_CONTINUATIONS}]"
# Mac Roman read as Windows-1252: "doesnÕt" or "cafŽ", but not the Portuguese "LESÕES".
_MISREAD_MAC_ROMAN = "Õ(?<=[a-zA-Z]Õ)(?![eE])|[ÊŽ](?<=[a-z].)"
_MISREAD = re.compile(f"(?P<utf8>{_MISREAD_UTF8})|{_MISREAD_MAC_ROMAN}")

_FIX_ENCODING = "Name the encoding with --encoding, or export it again as UTF-8."
_MIXED_ENCODINGS = ProblemAndFix(
    "this line is in UTF-8, and others are not",
    "Export it again in one encoding. With --encoding utf-8, the first other line is named.",
)
_MAC_ROMAN = ProblemAndFix(
    "the text is not UTF-8, and does not read as Windows-1252",
    "If it is from an old Mac, give --encoding mac_roman. Or name another with --encoding.",
)


def bom_encoding(data: bytes) -> str | None:
    """Get the encoding that a byte-order mark states, or None if there is no mark.

    data: The start of a file.
    """
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    return None


def declared_encoding(charset: str | None) -> str | None:
    """Decide whether to believe the encoding that a document states for itself.

    Many programs state ASCII, Latin-1 or UTF-8 whichever of those and Windows-1252 they write,
    so these names are not believed.

    charset: The stated name, or None if the document states none.
    RETURNS: Python's name for the encoding, or None if it is to be guessed from the bytes.
    """
    if not charset:
        return None
    try:
        b"a".decode(charset, "ignore")  # also rules out codecs that are not for text, such as hex
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(charset).name
    if name in ("ascii", "iso8859-1", "cp1252", "utf-8", "utf-16"):
        return None
    return name


@lru_cache(maxsize=1)  # a file's first block is decoded twice: for the preview, and to be read
def guess_encoding(data: bytes) -> str | None:
    """Guess the encoding of some bytes.

    data: A block that ends after a whole character.
    RETURNS: The likeliest encoding, or None for plain ASCII, which later blocks may continue in
        any encoding.
    """
    if data.isascii() and b"\0" not in data:
        return None
    import chardet

    sample = _PADDING.sub(lambda padding: b" " * len(padding.group()), data)
    guess = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_GUESSED_ENCODINGS, compat_names=False
    )
    if guess["encoding"] == "ascii":
        return None
    return guess["encoding"] or "utf-8"


def decode_blocks(blocks: Iterable[bytes], encoding: str | None, source: str) -> Iterator[str]:
    """Decode a stream block by block.

    blocks: The stream's bytes, in order.
    encoding: The encoding, or None to guess it from the first block that is not plain ASCII.
    source: The input's name, for errors.
    YIELDS: The text of each block. A CRLF is never split between two of them.
    """
    is_guessed = encoding is None
    decoder = codecs.getincrementaldecoder(encoding or "ascii")()
    lines_before = 0
    held_back = ""  # a CR from the end of the last block, since an LF may follow it
    for block in chain(blocks, [b""]):  # the empty block flushes the decoder
        if encoding is None:
            encoding = guess_encoding(block)
            if encoding:
                decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = held_back + decoder.decode(block, final=not block)
        except UnicodeError as error:
            line = lines_before + _count_line_ends(held_back + _text_before(error)) + 1
            problem = f"the text is not valid {encoding}"
            raise InputError(source, f"line {line}", problem, _FIX_ENCODING) from None
        if is_guessed and encoding == "cp1252":
            _check_is_cp1252(text, lines_before, source)
        held_back = "\r" if block and text.endswith("\r") else ""
        text = text.removesuffix(held_back)
        lines_before += _count_line_ends(text)
        yield text


def decode(data: bytes, encoding: str | None, source: str) -> str:
    """Decode some bytes all at once.

    data: The bytes. Their byte-order mark, if they have one, overrides `encoding`.
    encoding: The encoding, or None to guess it.
    source: What to call the bytes in errors.
    """
    return "".join(decode_blocks([data], bom_encoding(data) or encoding, source))


def _text_before(error: UnicodeError) -> str:
    """The block up to the bad byte, decoded just well enough to count its line ends."""
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return error.object[: error.start].decode("latin-1").replace("\0", "")


def _check_is_cp1252(text: str, lines_before: int, source: str) -> None:
    if misread := _MISREAD.search(text):
        line = lines_before + _count_line_ends(text[: misread.start()]) + 1
        fault = _MIXED_ENCODINGS if misread["utf8"] else _MAC_ROMAN
        raise fault.error_at(source, f"line {line}")


def _count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
