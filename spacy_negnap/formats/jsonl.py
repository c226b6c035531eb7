"""Mention JSONL, and a JSON array of the same rows."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..types import Row
from .columns import Columns, required
from .rows import BadRow, ReadOptions, Record, Records, SharedId
from .sources import Source
from .tables import cell_text, for_each_column, read_table
from .whole_files import replacing

_SAMPLE_ROWS = 100
_FIX = 'Write one object a line, such as {"id": "n1", "text": "Denies fever."}.'


def json_values(source: Source) -> Iterator[tuple[str, Any]]:
    """Each value with its place. A line that does not parse gives a BadRow."""
    start = source.preview.lstrip()
    if start.startswith("[") or start.splitlines()[:1] == ["{"]:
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
    sample = list(islice(values, _SAMPLE_ROWS if options.keep or options.line_column else 0))
    # An object may leave a field out, so a name is mistyped only if the first ones all lack it.
    names = list(dict.fromkeys(name for _, value in sample for name in _fields(value)))
    kept = {
        name: names[required(names, name, "--keep", source.name)] for name in options.keep if sample
    }
    if options.line_column and sample:
        records = (
            _record(place, value, names, source.name) for place, value in chain(sample, values)
        )
        yield from read_table(Columns.find(names, options, source.name), records, source.name)
        return
    find_columns = lru_cache(partial(_columns, replace(options, keep=(), as_is=True), source.name))
    for place, value in chain(sample, values):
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
            row["id"] = SharedId(cell_text(id_)) if columns.has_shared_ids else id_
        if columns.date is not None:
            row.setdefault("date", cell_text(record[1][columns.date]))
        if "spans" in row and row["spans"] is None:
            row["spans"] = []
        if kept:
            row["kept"] = {name: cell_text(_fields(value).get(key)) for name, key in kept.items()}
        yield from for_each_column(columns, row, record, source.name)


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
        if options.id_column or not set(texts) <= set(names) or "spans" in names and len(texts) > 1:
            raise
        return Columns(names, {name: names.index(name) for name in texts}, {}, None, None)


def write_jsonl(rows: Iterable[Any], file: IO[bytes]) -> None:
    for row in rows:
        file.write(json.dumps(row, default=str).encode() + b"\n")


def save_jsonl(path: Path, rows: Iterable[Any]) -> None:
    """Write the file whole, for its owner alone to read."""
    with replacing(path) as file:
        write_jsonl(rows, file)
