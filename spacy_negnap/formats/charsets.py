"""From bytes to text. No byte is replaced: what cannot be decoded is refused, with its line."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from ..errors import InputError

_ENCODINGS = ("ascii", "utf-8", "utf-16-le", "utf-16-be", "cp1252")
# UTF-32's little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# The library would take a file with padded cells or framed messages for binary.
_PADDING = re.compile(rb"\0{4,}|[\x1a\x1c]")
# Almost any bytes decode as Windows-1252. These are what UTF-8 and Mac Roman look like in it.
_SECOND_BYTES = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")
_MISREAD = re.compile(
    f"(?P<utf8>(?:[ÂÃÎ]|[âï][{_SECOND_BYTES}])[{_SECOND_BYTES}])"
    "|Õ(?<=[a-zA-Z]Õ)(?![eE])|[ÊŽ](?<=[a-z].)"
)
_FIX = "Name the encoding with --encoding, or export it again as UTF-8."
_MIXED = (
    "this line is in UTF-8, and others are not",
    "Export it again in one encoding. With --encoding utf-8, the first other line is named.",
)
_MAC_ROMAN = (
    "the text is not UTF-8, and does not read as Windows-1252",
    "If it is from an old Mac, give --encoding mac_roman. Or name another with --encoding.",
)


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark states."""
    return next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)


def declared_encoding(charset: str | None) -> str | None:
    """The encoding to use for a name that a document states, or None to go by its bytes.

    Many programs state ASCII, Latin-1 or UTF-8 whichever of those and Windows-1252 they write.
    """
    try:
        b"a".decode(charset or "ascii", "ignore")
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(charset or "ascii").name
    return None if name in ("ascii", "iso8859-1", "cp1252", "utf-8", "utf-16") else name


@lru_cache(maxsize=1)  # a file's first block is looked at, and then read
def find_encoding(data: bytes) -> str | None:
    """The likeliest encoding, or None for plain ASCII, which could go on in any."""
    if data.isascii() and b"\0" not in data:
        return None
    import chardet

    sample = _PADDING.sub(lambda padding: b" " * len(padding[0]), data)
    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False
    )
    return None if found["encoding"] == "ascii" else found["encoding"] or "utf-8"


def decoded_blocks(blocks: Iterable[bytes], encoding: str | None, source: str) -> Iterator[str]:
    """The text of each block, with no CRLF parted. `source` is for errors.

    With no `encoding`, it is found from the first block that is not plain ASCII.
    """
    is_guess, lines_before, held = encoding is None, 0, ""
    decoder = codecs.getincrementaldecoder(encoding or "ascii")()
    for block in chain(blocks, [b""]):
        if encoding is None and (encoding := find_encoding(block)):
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = held + decoder.decode(block, final=not block)
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = lines_before + _line_ends(held + good.decode("latin-1").replace("\0", "")) + 1
            problem = f"the text is not valid {encoding}"
            raise InputError(source, f"line {line}", problem, _FIX) from None
        if is_guess and encoding == "cp1252" and (misread := _MISREAD.search(text)):
            line = lines_before + _line_ends(text[: misread.start()]) + 1
            raise InputError(source, f"line {line}", *(_MIXED if misread["utf8"] else _MAC_ROMAN))
        held = "\r" if block and text.endswith("\r") else ""
        text = text.removesuffix(held)
        lines_before += _line_ends(text)
        yield text


def decoded(data: bytes, encoding: str | None, source: str) -> str:
    """The text of some bytes: by their byte-order mark, or `encoding`, or else the likeliest."""
    return "".join(decoded_blocks([data], marked_encoding(data) or encoding, source))


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
