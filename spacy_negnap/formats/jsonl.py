"""Mention JSONL, and a JSON array of the same rows."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..types import Row
from .columns import Columns, line_columns, required
from .rows import BadRow, ReadOptions, Record, Records, SharedId
from .sources import Source
from .split_notes import joined
from .tables import cell_text, for_each_column
from .whole_files import replacing

_SAMPLE_ROWS = 100
_FIX = 'Write one object a line, such as {"id": "n1", "text": "Denies fever."}.'
# An object whose first line does not close it, and is not followed by another.
_SPREAD_OBJECT = re.compile(r"\{(?:[^\r\n]*[,:{[])?[ \t]*[\r\n]+(?![\r\n{])")

Values = Iterator[tuple[str, Any]]


def json_values(source: Source) -> Values:
    """Each value with its place. A line that does not parse gives a BadRow."""
    start = source.preview.lstrip()
    if start.startswith("[") or _SPREAD_OBJECT.match(start):
        whole = _parse(source.read(), source.name, None)
        if isinstance(whole, BadRow):
            raise whole.error
        for number, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield f"item {number}", value
        return
    for number, line in enumerate(source.lines(), 1):
        # A byte-order mark turns up mid-file where files were joined end to end.
        if line := line.lstrip("\ufeff").strip():
            yield f"line {number}", _parse(line, source.name, f"line {number}")


def _parse(text: str, source: str, place: str | None) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = place or f"line {error.lineno}"
        problem = f"this is not valid JSON at column {error.colno}"
    except (ValueError, RecursionError):
        problem = "the JSON is nested too deeply, or holds a number that is too long"
    return BadRow(InputError(source, place, problem, _FIX), text)


def read_jsonl(source: Source, options: ReadOptions) -> Records:
    values = json_values(source)
    sample = list(islice(values, _SAMPLE_ROWS if options.keep or options.line_column else 1))
    # An object may leave a field out, so a name is mistyped only if the first ones all lack it.
    names = list(dict.fromkeys(name for _, value in sample for name in _fields(value)))
    kept = {
        name: names[required(names, name, "--keep", source.name)] for name in options.keep if sample
    }
    values = chain(sample, values)
    if sample and (split := _split_columns(names, options, source.name)):
        values = _joined_values(split, values, source.name)
    whole_notes = replace(options, keep=(), line_column=None, as_is=True)
    find_columns = lru_cache(partial(_columns, whole_notes, source.name))
    for place, value in values:
        record = _record(place, value, list(value) if isinstance(value, dict) else [], source.name)
        if isinstance(record, BadRow):
            yield record
            continue
        try:
            columns = find_columns(tuple(value))
        except InputError as error:
            yield BadRow(InputError(source.name, place, error.problem, error.fix), value)
            continue
        row = dict(value)
        if columns.id is not None:
            id_ = record[1][columns.id]
            row["id"] = cell_text(id_) if options.line_column else id_
            if columns.has_shared_ids:
                row["id"] = SharedId(cell_text(id_))
        if columns.date is not None:
            row.setdefault("date", cell_text(record[1][columns.date]))
        if "spans" in row and row["spans"] is None:
            row["spans"] = []
        if kept:
            row["kept"] = {name: cell_text(_fields(value).get(key)) for name, key in kept.items()}
        yield from for_each_column(columns, row, record, source.name)


def _split_columns(names: list[str], options: ReadOptions, source: str) -> Columns | None:
    """The fields of objects that are numbered pieces of notes, if that is what they are."""
    if not options.line_column and not line_columns(names):
        return None
    try:
        columns = _columns(options, source, tuple(names))
    except InputError:
        if options.line_column:
            raise
        return None
    return None if columns.line is None else columns


def _joined_values(columns: Columns, values: Values, source: str) -> Values:
    """One object for each note: its first, with the text of them all."""

    def pieces() -> Iterator[Record | BadRow]:
        for place, value in values:
            record = _record(place, value, list(columns.names), source)
            if isinstance(record, BadRow):
                yield record
                continue
            texts = [record[1][index] for index in columns.texts.values()]
            is_piece = not value.get("spans") and all(isinstance(t, str | None) for t in texts)
            cells = [cell_text(cell) if is_piece else "" for cell in record[1]]
            yield place, [*cells, value]

    columns.announce(source)
    for note in joined(columns, pieces(), source):
        if isinstance(note, BadRow):
            yield str(note.error.place), note
            continue
        place, (*cells, value, is_joined) = note
        if is_joined:
            value |= {columns.names[index]: cells[index] for index in columns.texts.values()}
            value["converted"] = True
        yield str(place), value


def _fields(value: Any) -> Row:
    """An object's fields, with those that an earlier run kept."""
    if not isinstance(value, dict):
        return {}
    return value["kept"] | value if isinstance(value.get("kept"), dict) else value


def _record(place: str, value: Any, names: list[str], source: str) -> Record | BadRow:
    if isinstance(value, dict):
        return place, [value.get(name) for name in names]
    if isinstance(value, BadRow):
        return value
    return BadRow(InputError(source, place, "this is not a JSON object", _FIX), value)


def _columns(options: ReadOptions, source: str, names: tuple[str, ...]) -> Columns:
    """The fields of text and id. A row's own `id` is never replaced by a guess."""
    if "text" in names and not options.text_columns:
        options = replace(options, text_column="text")
    if "id" in names and not options.id_column:
        options = replace(options, id_column="id")
    try:
        return Columns.find(names, options, source)
    except InputError:
        # Mention JSONL needs no id, whatever other fields it has.
        texts = options.text_columns or ("text",)
        is_asked_for = options.id_column or options.line_column
        if is_asked_for or not set(texts) <= set(names) or "spans" in names and len(texts) > 1:
            raise
        return Columns(names, {name: names.index(name) for name in texts}, {}, None, None)


def write_jsonl(rows: Iterable[Any], file: IO[bytes]) -> None:
    for row in rows:
        file.write(json.dumps(row, default=str).encode() + b"\n")


def save_jsonl(path: Path, rows: Iterable[Any]) -> None:
    """Write the file whole, for its owner alone to read."""
    with replacing(path) as file:
        write_jsonl(rows, file)
