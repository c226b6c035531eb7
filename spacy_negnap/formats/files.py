"""Choosing the reader for a file, and reading folders."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, NegnapError, NegnapWarning
from ..types import Row
from .brat import read_brat
from .catalogue import FILE_FORMATS, FORMAT_BY_SUFFIX
from .clinical_documents import NoNotesError, with_patients_apart
from .detection import detect, marked_format
from .folders import Folder, open_folder
from .hl7_reports import read_feed
from .notes import finished
from .rows import BadRow, PositionId, ReadOptions, Records, good_rows
from .sources import STDIN, STDIN_NAME, Source, format_suffix, open_source
from .unsupported_formats import binary_kind

logger = logging.getLogger(__name__)

_KNOWN_SUFFIXES = (*FORMAT_BY_SUFFIX, ".ann")
# brat's settings, the markers that Spark and Hadoop leave beside their output, what describes a
# folder, and the cover of an IHE package of C-CDA documents.
_NOT_NOTES = re.compile(r".*\.conf|(.*/)?(_SUCCESS|_(started|committed)_\d+|README|LICEN[CS]E)")
_XDM_COVER = ("INDEX.HTM", "README.TXT")
# These have no reader, but would be notes. So each is a bad row, and is not passed over.
_DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsb", ".ods", ".eml", ".msg")


def _format_of(source: Source, path: str, options: ReadOptions) -> str:
    kind = options.format or detect(source, format_suffix(path), options)
    if kind not in FILE_FORMATS:
        raise NegnapError(f"There is no format {kind!r}. Choose from {', '.join(FILE_FORMATS)}.")
    return kind


def _read_source(source: Source, kind: str, name: str, options: ReadOptions) -> Records:
    """A file's records, each with an id: its own, or else `name` and its position."""
    records = FILE_FORMATS[kind].read(source, options)

    def make_id(number: int) -> str:
        if kind != "text":
            return PositionId(f"{name}-{number}")
        return PositionId(name) if source.name == STDIN_NAME else name

    return finished(records, options, source.name, make_id)


def plain_name(path: str | Path) -> str:
    """A relative path without its format's extension, from which ids are made."""
    if str(path) == STDIN:
        return "stdin"
    name = re.sub(r"\.gz$", "", Path(path).as_posix(), flags=re.IGNORECASE)
    suffix = format_suffix(name)
    name = name[: -len(suffix)] if suffix in _KNOWN_SUFFIXES else name
    # A file name that is not UTF-8 could not be written out.
    return name.encode("utf-8", "backslashreplace").decode()


def _is_brat(name: str) -> bool:
    return name.lower().endswith(".ann")


def _read_brat(folder: Folder, member: str, name: str, options: ReadOptions) -> Records:
    return finished(iter([read_brat(folder, member, name)]), options, str(folder.path), str)


def _has_no_extension(member: str) -> bool:
    """Also where the dot is part of the name, as in `2024.03.05` and `Dr. Li`."""
    return not re.fullmatch(r"\.(?=.*[a-z])[a-z\d_~-]{1,12}", format_suffix(member))


def _may_hold_notes(folder: Folder, member: str, options: ReadOptions) -> bool:
    suffix = format_suffix(member)
    if options.format or suffix in _KNOWN_SUFFIXES or _has_no_extension(member):
        return True
    try:
        with folder.open(member) as source:
            if suffix in _DOCUMENT_SUFFIXES and source.head:
                return True
            return not binary_kind(source.head) and bool(marked_format(source, suffix, options))
    except InputError:
        return False


def _candidates(names: list[str]) -> list[str]:
    """A folder's files, less those that only go with the others."""
    annotated = {name[:-4] for name in names if _is_brat(name)}
    as_text = {name[:-4] for name in names if format_suffix(name) == ".txt"}
    is_package = any(name.upper().startswith("IHE_XDM/") for name in names)
    return [
        name
        for name in names
        if not (format_suffix(name) == ".txt" and name[:-4] in annotated)
        and not (format_suffix(name) in _DOCUMENT_SUFFIXES and name.rpartition(".")[0] in as_text)
        and not (is_package and name.upper() in _XDM_COVER)
        and not _NOT_NOTES.fullmatch(name)
    ]


def _read_folder(folder: Folder, prefix: str, options: ReadOptions) -> Records:
    members, others = [], Counter[str]()
    for member in _candidates(folder.names()):
        if _may_hold_notes(folder, member, options):
            members.append(member)
        else:
            others[format_suffix(member)] += 1
    if others:
        kinds = ", ".join(f"{count} with {suffix}" for suffix, count in sorted(others.items()))
        message = f"{folder.path}: files of other kinds are not read ({kinds})."
        warnings.warn(message, NegnapWarning, stacklevel=2)
    has_notes, without_notes = False, 0
    for records in _members_records(folder, members, prefix, options):
        try:
            yield from records
        except NoNotesError:
            without_notes += 1
        else:
            has_notes = True
    if not has_notes:
        fix = "Give a folder of .txt, JSONL or table files, or name a format with --input-format."
        raise InputError(folder.path, None, "it holds no files of notes", fix)
    if without_notes:
        logger.info("%s: passed over %d files that hold no notes", folder.path, without_notes)


def _members_records(
    folder: Folder, members: list[str], prefix: str, options: ReadOptions
) -> Iterator[Records]:
    """The records of each file, to be read before the next. HL7 comes last, as one feed."""
    uses, feed = Counter(map(plain_name, members)), []
    for member in members:
        name = prefix + (plain_name(member) if uses[plain_name(member)] == 1 else member)
        if _is_brat(member):
            yield _read_brat(folder, member, name, options)
            continue
        try:
            with folder.open(member) as source:
                kind = _format_of(source, member, options)
                if kind == "hl7":
                    feed.append(member)
                else:
                    yield _read_source(source, kind, name, options)
        except InputError as error:
            # An unreadable note is one bad row. An unreadable table is an unknown number.
            named = options.format or FORMAT_BY_SUFFIX.get(format_suffix(member), "text")
            if named not in ("text", "html"):
                raise
            yield iter([BadRow(error)])
    if feed:
        path, stem = str(folder.path), prefix + folder.path.stem
        records = read_feed(_opened(folder, feed), options, path)
        yield finished(records, options, path, lambda number: PositionId(f"{stem}-{number}"))


def _opened(folder: Folder, members: list[str]) -> Iterator[Source]:
    for member in members:
        with folder.open(member) as source:
            yield source


def _is_folder(path: str | Path) -> bool:
    file = Path(path)
    return str(path) != STDIN and (file.is_dir() or file.suffix.lower() == ".zip" and file.exists())


def read_records(path: str | Path, options: ReadOptions, *, name: str | None = None) -> Records:
    """Rows and bad rows, in order. `name` starts the ids of notes that have none."""
    return with_patients_apart(_read_path(path, options, name))


def _read_path(path: str | Path, options: ReadOptions, name: str | None) -> Records:
    file = Path(path)
    if _is_folder(path):
        with open_folder(file, options.encoding) as folder:
            yield from _read_folder(folder, f"{name}/" if name else "", options)
    elif _is_brat(file.name):
        folder = Folder(file.parent, options.encoding)
        yield from _read_brat(folder, file.name, name or file.stem, options)
    else:
        with open_source(path, options.encoding) as source:
            kind = _format_of(source, file.name, options)
            yield from _read_source(source, kind, name or plain_name(file.name), options)


def read_inputs(paths: Sequence[str | Path], options: ReadOptions) -> Records:
    """Several inputs, one after another, with ids that tell their notes apart."""
    return with_patients_apart(_read_paths(paths, options))


def _read_paths(paths: Sequence[str | Path], options: ReadOptions) -> Records:
    for path in paths:
        if str(path) != STDIN and not Path(path).exists():
            raise InputError(path, None, "there is no such file", "Check the path.")
    uses = Counter(plain_name(Path(path).name) for path in paths)
    for path in paths:
        clashes = uses[plain_name(Path(path).name)] > 1 or (len(paths) > 1 and _is_folder(path))
        yield from _read_path(path, options, Path(path).as_posix() if clashes else None)


def read_rows(path: str | Path, **options: Any) -> Iterator[Row]:
    """Stream the mention rows of a file, a folder, a zip archive, or `-` for standard input.

    The options are those of `ReadOptions`, such as `text_column` and `id_column`. Every row has
    `id` and `text`. A bad row raises `InputError`.
    """
    return good_rows(read_records(path, ReadOptions(**options)))
