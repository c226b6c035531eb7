"""Plain text: one note a file, or one note a line."""

from ..errors import InputError
from .limits import MAX_NOTE_CHARS
from .rows import BadRow, ReadOptions, RowStream, check_row
from .sources import Source


def read_note(source: Source, options: ReadOptions) -> RowStream:
    """Read a whole file as one note. A file that is too long or cannot be decoded is a bad row.

    source: The open file.
    options: Not used. Every reader takes them.
    """
    try:
        yield check_row({"text": source.read(MAX_NOTE_CHARS)}, source.name, None)
    except InputError as error:
        yield BadRow(error)


def read_lines(source: Source, options: ReadOptions) -> RowStream:
    """Read each line that is not blank as a note.

    source: The open file.
    options: Not used. Every reader takes them.
    """
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield check_row({"text": line.rstrip("\r\n")}, source.name, f"line {number}")
