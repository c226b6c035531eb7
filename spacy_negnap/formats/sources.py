"""An open input, gzipped or not, as bytes or as text. Line ends are untouched."""

import gzip
import io
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..errors import InputError, NegnapError
from .charsets import declared_encoding, decoded_blocks, find_encoding, marked_encoding
from .limits import MAX_FILE_CHARS, MAX_ROW_CHARS, MAX_UNPACKED_BYTES, over_limit
from .unsupported_formats import binary_kind

STDIN = "-"
STDIN_NAME = "standard input"
_BLOCK_BYTES = 1 << 20
# After its first block, a pipe is read in less, so that its notes are labelled as they come.
_PIPE_BYTES = 1 << 16
# Where XML and HTML state their own encoding.
_DECLARATION = re.compile(
    rb"""\s*(?:<\?xml[^>]*encoding|(?=<).*?<meta[^>]*charset)\s*=\s*["']?([\w.:-]+)""",
    re.DOTALL | re.IGNORECASE,
)
_GIVE_A_FILE = "Give a file that you may read."


@contextmanager
def refusing(errors: Any, source: str | Path, problem: str, fix: str) -> Iterator[None]:
    """Turn a library's `errors`, which may quote the file, into one that says what to do."""
    try:
        yield
    except NegnapError:
        raise
    except errors:
        raise InputError(source, None, problem, fix) from None


class Source:
    """An open input, to be read once. `head` and `preview` look ahead without using it up."""

    def __init__(self, name: str, stream: Any, encoding: str | None = None) -> None:
        self.name = name
        self._bytes = io.BufferedReader(stream, _BLOCK_BYTES)
        self._is_packed = self._bytes.peek().startswith(b"\x1f\x8b")
        if self._is_packed:
            self._bytes = io.BufferedReader(gzip.GzipFile(fileobj=self._bytes), _BLOCK_BYTES)
        self._is_pipe = not stream.seekable()
        self.head = self._next_block(is_first=True)
        #: That of a byte-order mark, or else the user's. With None, it is found from the bytes.
        self.encoding = marked_encoding(self.head) or encoding

    @cached_property
    def preview(self) -> str:
        """The start of the text, from which to tell its format."""
        encoding = self.encoding or find_encoding(self.head) or "ascii"
        problem = f"{encoding!r} is not an encoding"
        with refusing(LookupError, self.name, problem, "Try utf-8 or cp1252."):
            return self.head.decode(encoding, "ignore")

    def check_is_text(self) -> None:
        """Refuse a binary file, by the name of its kind."""
        if kind := binary_kind(self.head, self.preview):
            problem = f"this is {kind.name}, and not a plain text file"
            raise InputError(self.name, None, problem, kind.fix)

    def read(self, limit: int = MAX_FILE_CHARS) -> str:
        """The whole text."""
        parts, size = [], 0
        for text in self._texts():
            parts.append(text)
            size += len(text)
            if size > limit:
                raise over_limit(self.name, None, limit, "characters", "Split it up.")
        return "".join(parts)

    def lines(self) -> Iterator[str]:
        """Each line, with its own line end."""
        number, unfinished = 1, ""
        for text in self._texts():
            lines = io.StringIO(unfinished + text, newline="").readlines()
            if lines and len(lines[0]) > MAX_ROW_CHARS:
                place = f"line {number}"
                raise over_limit(self.name, place, MAX_ROW_CHARS, "characters", "Split it up.")
            unfinished = lines.pop() if lines and not lines[-1].endswith(("\r", "\n")) else ""
            number += len(lines)
            yield from lines
        if unfinished:
            yield unfinished

    def _texts(self) -> Iterator[str]:
        self.check_is_text()
        blocks = chain([self.head], iter(self._next_block, b""))
        return decoded_blocks(blocks, self.encoding or self._declared_encoding(), self.name)

    def _declared_encoding(self) -> str | None:
        found = _DECLARATION.match(self.head[:2048])
        return declared_encoding(found[1].decode()) if found else None

    def _next_block(self, *, is_first: bool = False) -> bytes:
        """It ends after a whole character, so that its encoding can be told."""
        with self._unpacking():
            if self._is_pipe and not is_first:
                block = self._bytes.read1(_PIPE_BYTES)
            else:
                block = self._bytes.read(_BLOCK_BYTES)
            more = b""
            while not (more or block)[-1:].isascii() and len(more) < _BLOCK_BYTES // 16:
                if not (pair := self._bytes.read(2)):  # two, to keep in step with UTF-16
                    break
                more += pair
        return block + more

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes with random access, through a nameless temporary file if need be."""
        if self._bytes.seekable() and not self._is_packed:
            self._bytes.seek(0)
            yield self._bytes
            return
        with tempfile.TemporaryFile() as copy:
            copy.write(self.head)
            while copy.write(self._next_block()):
                if copy.tell() > MAX_UNPACKED_BYTES:
                    fix = "Give the path of the unpacked file."
                    raise over_limit(self.name, None, MAX_UNPACKED_BYTES, "bytes", fix)
            copy.seek(0)
            yield copy

    def _unpacking(self) -> Any:
        problem, fix = "the gzip data is damaged or cut short", "Copy it again."
        return refusing((EOFError, zlib.error, gzip.BadGzipFile), self.name, problem, fix)


@contextmanager
def open_source(path: str | Path, encoding: str | None = None) -> Iterator[Source]:
    """Open a file, or standard input for `-`."""
    if str(path) == STDIN:
        if sys.stdin.closed:
            raise InputError(STDIN_NAME, None, "it was read already", "Give - only once.")
        yield Source(STDIN_NAME, sys.stdin.buffer, encoding)
        return
    with (
        refusing(FileNotFoundError, path, "there is no such file", "Check the path."),
        refusing((PermissionError, IsADirectoryError), path, "it cannot be opened", _GIVE_A_FILE),
        open(path, "rb") as stream,
    ):
        yield Source(str(path), stream, encoding)


def read_text(path: str | Path) -> str:
    """The whole text of a file, without its byte-order mark."""
    with open_source(path) as source:
        return source.read()


def split_lines(text: str) -> list[str]:
    """Not `str.splitlines`, which also breaks at characters that a word may hold."""
    return re.split(r"\r\n|\r|\n", text)


def format_suffix(path: str | Path) -> str:
    """The lower-case extension that tells a file's format: `.csv` for `Notes.CSV.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix
