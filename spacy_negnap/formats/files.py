"""Choosing the reader for a file, and reading folders."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError, NegnapError, NegnapWarning
from ..types import Row
from . import negex, semeval
from .brat import read_brat
from .catalogue import FILE_FORMATS, FORMAT_BY_SUFFIX
from .delimited import looks_like_table
from .folders import Folder, open_folder
from .notes import finished
from .rows import BadRow, PositionId, ReadOptions, Records, good_rows
from .sources import STDIN, Source, format_suffix, open_source

_KNOWN_SUFFIXES = (*FORMAT_BY_SUFFIX, ".ann")


def _detect(source: Source, suffix: str, options: ReadOptions) -> str:
    named = FORMAT_BY_SUFFIX.get(suffix)
    # A note can start with the letters of Parquet's mark, but not with the byte after them.
    if source.head.startswith(b"PAR1\x15"):
        return "parquet"
    if source.head.startswith(b"PK\x03\x04") and suffix not in (".docx", ".ods", ".zip"):
        return "xlsx"
    if named not in (None, "text", "csv", "tsv"):
        return named
    if not named and source.head.startswith(b"x\x9c"):
        return "docbin"
    start = source.preview.lstrip()
    first_line = re.split(r"[\r\n]", start, maxsplit=1)[0]
    if named in (None, "text") and re.match(r'(\[\s*)?\{\s*"', start):
        return "jsonl"
    if semeval.is_instance(first_line):
        return "semeval"
    if not options.text_columns and negex.find_kit_header(source):
        return "negex"
    if named in ("csv", "tsv"):
        return named
    # Excel saves tab-separated tables as .txt.
    return "csv" if looks_like_table(source, options, surely=bool(named)) else "text"


def _read_source(source: Source, path: str, name: str, options: ReadOptions) -> Records:
    """A file's records, each with an id: its own, or else `name` and its position."""
    kind = options.format or _detect(source, format_suffix(path), options)
    if kind not in FILE_FORMATS:
        raise NegnapError(f"There is no format {kind!r}. Choose from {', '.join(FILE_FORMATS)}.")
    records = FILE_FORMATS[kind].read(source, options)

    def make_id(number: int) -> str:
        if kind != "text":
            return PositionId(f"{name}-{number}")
        return PositionId(name) if path == STDIN else name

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


def _read_folder(folder: Folder, prefix: str, options: ReadOptions) -> Records:
    names = folder.names()
    annotated = {name[:-4] for name in names if _is_brat(name)}
    members, others = [], Counter[str]()
    for member in names:
        suffix = format_suffix(member)
        # brat's settings, and the markers that Spark and Hadoop leave beside their output.
        is_annotated = suffix == ".txt" and member[:-4] in annotated
        if is_annotated or suffix == ".conf" or PurePosixPath(member).name == "_SUCCESS":
            continue
        if options.format or suffix in _KNOWN_SUFFIXES:
            members.append(member)
        else:
            others[suffix or "no extension"] += 1
    if not members:
        fix = "Give a folder of .txt, JSONL or table files, or name a format with --input-format."
        raise InputError(folder.path, None, "it holds no files of notes", fix)
    if others:
        kinds = ", ".join(f"{count} with {suffix}" for suffix, count in sorted(others.items()))
        message = f"{folder.path}: files of other kinds are not read ({kinds})."
        warnings.warn(message, NegnapWarning, stacklevel=2)
    uses = Counter(map(plain_name, members))
    for member in members:
        name = prefix + (plain_name(member) if uses[plain_name(member)] == 1 else member)
        if _is_brat(member):
            yield from _read_brat(folder, member, name, options)
            continue
        try:
            with folder.open(member) as source:
                yield from _read_source(source, member, name, options)
        except InputError as error:
            # An unreadable note is one bad row. An unreadable table is an unknown number.
            if (options.format or FORMAT_BY_SUFFIX[format_suffix(member)]) != "text" or error.place:
                raise
            yield BadRow(error)


def _is_folder(path: str | Path) -> bool:
    file = Path(path)
    return str(path) != STDIN and (file.is_dir() or file.suffix.lower() == ".zip" and file.exists())


def read_records(path: str | Path, options: ReadOptions, *, name: str | None = None) -> Records:
    """Rows and bad rows, in order. `name` starts the ids of notes that have none."""
    file = Path(path)
    if _is_folder(path):
        with open_folder(file, options.encoding) as folder:
            yield from _read_folder(folder, f"{name}/" if name else "", options)
    elif _is_brat(file.name):
        folder = Folder(file.parent, options.encoding)
        yield from _read_brat(folder, file.name, name or file.stem, options)
    else:
        with open_source(path, options.encoding) as source:
            yield from _read_source(source, file.name, name or plain_name(file.name), options)


def read_inputs(paths: Sequence[str | Path], options: ReadOptions) -> Records:
    """Several inputs, one after another, with ids that tell their notes apart."""
    for path in paths:
        if str(path) != STDIN and not Path(path).exists():
            raise InputError(path, None, "there is no such file", "Check the path.")
    uses = Counter(plain_name(Path(path).name) for path in paths)
    for path in paths:
        clashes = uses[plain_name(Path(path).name)] > 1 or (len(paths) > 1 and _is_folder(path))
        yield from read_records(path, options, name=Path(path).as_posix() if clashes else None)


def read_rows(path: str | Path, **options: Any) -> Iterator[Row]:
    """Stream the mention rows of a file, a folder, a zip archive, or `-` for standard input.

    The options are those of `ReadOptions`, such as `text_column` and `id_column`. Every row has
    `id` and `text`. A bad row raises `InputError`.
    """
    return good_rows(read_records(path, ReadOptions(**options)))
