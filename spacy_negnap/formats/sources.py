"""An open input, gzipped or not, as bytes or as text. Line ends are left as they are."""

import gzip
import io
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..errors import InputError, NegnapError
from .charsets import bom_encoding, declared_encoding, decode_blocks, guess_encoding
from .limits import MAX_FILE_CHARS, MAX_ROW_CHARS, MAX_UNPACKED_BYTES, over_limit
from .unsupported_formats import binary_format

STDIN = "-"
STDIN_NAME = "standard input"
_BLOCK_BYTES = 1 << 20
# After its first block, a pipe is read in smaller blocks, so that notes are labelled as they come.
_PIPE_BLOCK_BYTES = 1 << 16
# How far a block is lengthened in search of the end of a character.
_MAX_EXTRA_BYTES = _BLOCK_BYTES // 16
_GZIP_START = b"\x1f\x8b"
# Where XML and HTML state their encoding: <?xml encoding="cp1250"?> or <meta charset=cp1250>
_ENCODING_DECLARATION = re.compile(
    rb"""\s*(?:<\?xml[^>]*encoding|(?=<).*?<meta[^>]*charset)\s*=\s*["']?(?P<name>[\w.:-]+)""",
    re.DOTALL | re.IGNORECASE,
)
_LINE_END = re.compile(r"\r\n|\r|\n")


@contextmanager
def as_input_error(
    errors: type[Exception] | tuple[type[Exception], ...],
    source: str | Path,
    problem: str,
    fix: str,
) -> Iterator[None]:
    """Replace a library's errors, which may quote the file, with an `InputError`.

    errors: The classes to catch. This package's own errors always pass through.
    source: The input's name.
    problem: What is wrong, as a clause in lower case.
    fix: A sentence that tells the user what to do.
    """
    try:
        yield
    except NegnapError:
        raise
    except errors:
        raise InputError(source, None, problem, fix) from None


class Source:
    """An open input, to be read once. `head` and `preview` show its start without using it up.

    name: What to call the input in messages.
    stream: A binary file or pipe, which may be gzipped.
    encoding: The encoding that the user has named, or None to find it from the bytes.
    """

    def __init__(self, name: str, stream: Any, encoding: str | None = None) -> None:
        self.name = name
        self._bytes = io.BufferedReader(stream, _BLOCK_BYTES)
        self._is_gzipped = self._bytes.peek().startswith(_GZIP_START)
        if self._is_gzipped:
            self._bytes = io.BufferedReader(gzip.GzipFile(fileobj=self._bytes), _BLOCK_BYTES)
        self._is_pipe = not stream.seekable()
        #: The first block of bytes, unzipped.
        self.head = self._next_block(is_first=True)
        #: The byte-order mark's encoding, or else the user's, or else None.
        self.encoding = bom_encoding(self.head) or encoding

    @cached_property
    def preview(self) -> str:
        """The start of the text, from which to tell its format. Undecodable bytes are left out."""
        encoding = self.encoding or guess_encoding(self.head) or "ascii"
        problem = f"{encoding!r} is not an encoding"
        with as_input_error(LookupError, self.name, problem, "Try utf-8 or cp1252."):
            return self.head.decode(encoding, "ignore")

    def check_is_text(self) -> None:
        """Raise `InputError` for a binary file, and say what kind of file it is."""
        if unsupported := binary_format(self.head, self.preview):
            problem = f"this is {unsupported.name}, and not a plain text file"
            raise InputError(self.name, None, problem, unsupported.fix)

    def read(self, limit: int = MAX_FILE_CHARS) -> str:
        """Read the whole text.

        limit: The most characters to accept. A longer text raises `InputError`.
        """
        blocks = []
        size = 0
        for block in self._text_blocks():
            blocks.append(block)
            size += len(block)
            if size > limit:
                raise over_limit(self.name, None, limit, "characters", "Split it up.")
        return "".join(blocks)

    def lines(self) -> Iterator[str]:
        """Yield each line, with its own line end."""
        line_number = 1
        unfinished_line = ""
        for block in self._text_blocks():
            lines = io.StringIO(unfinished_line + block, newline="").readlines()
            # Only the first line can be longer than a block.
            if lines and len(lines[0]) > MAX_ROW_CHARS:
                place = f"line {line_number}"
                raise over_limit(self.name, place, MAX_ROW_CHARS, "characters", "Split it up.")
            unfinished_line = ""
            if lines and not lines[-1].endswith(("\r", "\n")):
                unfinished_line = lines.pop()
            line_number += len(lines)
            yield from lines
        if unfinished_line:
            yield unfinished_line

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Give the bytes with random access.

        A pipe or a gzipped file is first copied to a temporary file that has no name.
        """
        if self._bytes.seekable() and not self._is_gzipped:
            self._bytes.seek(0)
            yield self._bytes
            return
        with tempfile.TemporaryFile() as copy:
            copy.write(self.head)
            while block := self._next_block():
                copy.write(block)
                if copy.tell() > MAX_UNPACKED_BYTES:
                    fix = "Give the path of the unpacked file."
                    raise over_limit(self.name, None, MAX_UNPACKED_BYTES, "bytes", fix)
            copy.seek(0)
            yield copy

    def _text_blocks(self) -> Iterator[str]:
        self.check_is_text()
        blocks = chain([self.head], iter(self._next_block, b""))
        return decode_blocks(blocks, self.encoding or self._declared_encoding(), self.name)

    def _declared_encoding(self) -> str | None:
        declaration = _ENCODING_DECLARATION.match(self.head[:2048])
        if not declaration:
            return None
        return declared_encoding(declaration["name"].decode())

    def _next_block(self, *, is_first: bool = False) -> bytes:
        """Read a block that ends after a whole character, so that its encoding can be guessed."""
        with self._reporting_gzip_damage():
            if self._is_pipe and not is_first:
                block = self._bytes.read1(_PIPE_BLOCK_BYTES)
            else:
                block = self._bytes.read(_BLOCK_BYTES)
            extra = b""
            last_byte = block[-1:]
            while not last_byte.isascii() and len(extra) < _MAX_EXTRA_BYTES:
                pair = self._bytes.read(2)  # two bytes, to keep in step with UTF-16
                if not pair:
                    break
                extra += pair
                last_byte = pair[-1:]
        return block + extra

    def _reporting_gzip_damage(self) -> AbstractContextManager[None]:
        errors = (EOFError, zlib.error, gzip.BadGzipFile)
        problem = "the gzip data is damaged or cut short"
        return as_input_error(errors, self.name, problem, "Copy it again.")


@contextmanager
def open_source(path: str | Path, encoding: str | None = None) -> Iterator[Source]:
    """Open an input for the length of a `with` block.

    path: A file, or "-" for standard input.
    encoding: The encoding that the user has named, or None to find it from the bytes.
    """
    if str(path) == STDIN:
        if sys.stdin.closed:
            raise InputError(STDIN_NAME, None, "it was read already", "Give - only once.")
        yield Source(STDIN_NAME, sys.stdin.buffer, encoding)
        return
    cannot_open = (PermissionError, IsADirectoryError)
    with (
        as_input_error(FileNotFoundError, path, "there is no such file", "Check the path."),
        as_input_error(cannot_open, path, "it cannot be opened", "Give a file that you may read."),
        open(path, "rb") as stream,
    ):
        yield Source(str(path), stream, encoding)


def read_text(path: str | Path) -> str:
    """Read the whole text of a file in any usual encoding, without its byte-order mark.

    path: A file, which may be gzipped, or "-" for standard input.
    """
    with open_source(path) as source:
        return source.read()


def split_lines(text: str) -> list[str]:
    """Split at CR, LF and CRLF alone. `str.splitlines` also splits at characters inside words.

    text: The text. If it ends with a line end, the last line returned is empty.
    """
    return _LINE_END.split(text)


def format_suffix(path: str | Path) -> str:
    """Get the lower-case extension that tells a file's format: `.csv` for `Notes.CSV.gz`.

    path: The file's name or path. The file need not exist.
    """
    name = Path(path).name.lower().removesuffix(".gz")
    return Path(name).suffix
