"""From a path to rows: choosing the reader for a file, and reading a folder file by file."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, NegnapError
from ..types import Row
from .brat import is_brat, read_brat
from .catalogue import FILE_FORMATS, FORMAT_BY_SUFFIX
from .clinical_documents import NoNotesError, with_patients_apart
from .detection import detect_format
from .folder_notes import KNOWN_SUFFIXES, files_to_read
from .folders import Folder, open_folder
from .hl7_reports import read_feed
from .notes import finish_rows
from .rows import BadRow, PositionId, ReadOptions, RowStream, good_rows
from .sources import STDIN, STDIN_NAME, Source, format_suffix, open_source

logger = logging.getLogger(__name__)

_GZIP_SUFFIX = re.compile(r"\.gz$", re.IGNORECASE)


def read_rows(path: str | Path, **options: Any) -> Iterator[Row]:
    """Stream the mention rows of an input. A bad row raises `InputError`.

    path: A file, a folder, a zip archive, or "-" for standard input.
    **options: The fields of `ReadOptions`, such as `text_column` and `id_column`.
    YIELDS: The rows in order. Every row has `id` and `text`.
    """
    return good_rows(read_input(path, ReadOptions(**options)))


def read_input(path: str | Path, options: ReadOptions, *, name: str | None = None) -> RowStream:
    """Stream the rows and the bad rows of an input, in order.

    path: A file, a folder, a zip archive, or "-" for standard input.
    options: The user's reading options.
    name: How the ids of notes that have none begin. None takes each file's own name.
    """
    return with_patients_apart(_read_path(path, options, name))


def read_inputs(paths: Sequence[str | Path], options: ReadOptions) -> RowStream:
    """Stream the rows and the bad rows of several inputs, one input after another.

    paths: Files, folders, zip archives, or "-". Where two have the same name, their notes that
        have no id get ids from the whole path.
    options: The user's reading options, which apply to every input.
    """
    return with_patients_apart(_read_paths(paths, options))


def _read_paths(paths: Sequence[str | Path], options: ReadOptions) -> RowStream:
    for path in paths:
        if str(path) != STDIN and not Path(path).exists():
            raise InputError(path, None, "there is no such file", "Check the path.")
    stem_counts = Counter(_id_stem(Path(path).name) for path in paths)
    for path in paths:
        shares_its_stem = stem_counts[_id_stem(Path(path).name)] > 1
        # A file in a folder may have the same name as any other input.
        ids_may_clash = shares_its_stem or (len(paths) > 1 and _is_folder(path))
        name = Path(path).as_posix() if ids_may_clash else None
        yield from _read_path(path, options, name)


def _read_path(path: str | Path, options: ReadOptions, name: str | None) -> RowStream:
    file = Path(path)
    if _is_folder(path):
        id_prefix = f"{name}/" if name else ""
        with open_folder(file, options.encoding) as folder:
            yield from _read_folder(folder, id_prefix, options)
    elif is_brat(file.name):
        folder = Folder(file.parent, options.encoding)
        yield from _read_brat(folder, file.name, name or file.stem, options)
    else:
        with open_source(path, options.encoding) as source:
            format_name = _format_of(source, file.name, options)
            yield from _read_source(source, format_name, name or _id_stem(file.name), options)


def _is_folder(path: str | Path) -> bool:
    """A zip archive counts as a folder."""
    if str(path) == STDIN:
        return False
    file = Path(path)
    return file.is_dir() or (file.suffix.lower() == ".zip" and file.exists())


def _id_stem(path: str) -> str:
    """A relative path without its format's extension, from which ids are made."""
    if path == STDIN:
        return "stdin"
    stem = _GZIP_SUFFIX.sub("", Path(path).as_posix())
    suffix = format_suffix(stem)
    if suffix in KNOWN_SUFFIXES:
        stem = stem[: -len(suffix)]
    # A file name that is not UTF-8 could not be written to the output.
    return stem.encode("utf-8", "backslashreplace").decode()


def _format_of(source: Source, path: str, options: ReadOptions) -> str:
    format_name = options.format or detect_format(source, format_suffix(path), options)
    if format_name not in FILE_FORMATS:
        raise NegnapError(
            f"There is no format {format_name!r}. Choose from {', '.join(FILE_FORMATS)}."
        )
    return format_name


def _read_source(source: Source, format_name: str, id_stem: str, options: ReadOptions) -> RowStream:
    """Read one open file. A note with no id gets one from `id_stem` and its position."""

    def make_id(number: int) -> str:
        if format_name != "text":
            return PositionId(f"{id_stem}-{number}")
        # A text file is one note, which the file's name identifies. A pipe has no such name.
        if source.name == STDIN_NAME:
            return PositionId(id_stem)
        return id_stem

    rows = FILE_FORMATS[format_name].read(source, options)
    return finish_rows(rows, options, source.name, make_id)


def _read_brat(folder: Folder, member: str, note_id: str, options: ReadOptions) -> RowStream:
    row = read_brat(folder, member, note_id)
    return finish_rows(iter([row]), options, str(folder.path), make_id=str)


def _read_folder(folder: Folder, id_prefix: str, options: ReadOptions) -> RowStream:
    members = files_to_read(folder, options)
    has_notes = False
    files_without_notes = 0
    for rows in _rows_by_file(folder, members, id_prefix, options):
        try:
            yield from rows
        except NoNotesError:
            files_without_notes += 1
        else:
            has_notes = True
    if not has_notes:
        fix = "Give a folder of .txt, JSONL or table files, or name a format with --input-format."
        raise InputError(folder.path, None, "it holds no files of notes", fix)
    if files_without_notes:
        logger.info("%s: passed over %d files that hold no notes", folder.path, files_without_notes)


def _rows_by_file(
    folder: Folder, members: list[str], id_prefix: str, options: ReadOptions
) -> Iterator[RowStream]:
    """Yield each file's rows. Read them before asking for the next, which closes the file.

    The HL7 files come last, as one feed.
    """
    stem_counts = Counter(map(_id_stem, members))
    hl7_members = []
    for member in members:
        stem = _id_stem(member)
        if stem_counts[stem] > 1:
            stem = member
        if is_brat(member):
            yield _read_brat(folder, member, id_prefix + stem, options)
            continue
        try:
            with folder.open(member) as source:
                format_name = _format_of(source, member, options)
                if format_name == "hl7":
                    hl7_members.append(member)
                else:
                    yield _read_source(source, format_name, id_prefix + stem, options)
        except InputError as error:
            # An unreadable note is one bad row. An unreadable table stops the run, because an
            # unknown number of notes would be lost.
            named_format = options.format or FORMAT_BY_SUFFIX.get(format_suffix(member), "text")
            if named_format not in ("text", "html"):
                raise
            yield iter([BadRow(error)])
    if hl7_members:
        yield _read_hl7_files(folder, hl7_members, id_prefix + folder.path.stem, options)


def _read_hl7_files(
    folder: Folder, members: list[str], id_stem: str, options: ReadOptions
) -> RowStream:
    def open_in_turn() -> Iterator[Source]:
        for member in members:
            with folder.open(member) as source:
                yield source

    def make_id(number: int) -> str:
        return PositionId(f"{id_stem}-{number}")

    rows = read_feed(open_in_turn(), options, str(folder.path))
    return finish_rows(rows, options, str(folder.path), make_id)
