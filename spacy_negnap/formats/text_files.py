"""Plain text: one note a file, or one a line."""

from ..errors import InputError
from .limits import MAX_NOTE_CHARS
from .rows import BadRow, ReadOptions, Records, checked
from .sources import Source


def read_note(source: Source, options: ReadOptions) -> Records:
    try:
        yield checked({"text": source.read(MAX_NOTE_CHARS)}, source.name, None)
    except InputError as error:
        yield BadRow(error)


def read_lines(source: Source, options: ReadOptions) -> Records:
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield checked({"text": line.rstrip("\r\n")}, source.name, f"line {number}")
