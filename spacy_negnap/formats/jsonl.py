"""Mention JSONL, and a JSON array of the same rows.

An object's fields are treated as a table's columns, so the text and the id may have other names.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..types import Row
from .column_names import LINE_NAMES, matching_columns
from .columns import Columns, required_column
from .rows import BadRow, ReadOptions, RowStream, SharedId, TableRecord
from .sources import Source
from .split_notes import join_split_notes
from .tables import cell_text, row_for_each_text
from .whole_files import replacing

_SAMPLE_ROWS = 100
_FIX = 'Write one object a line, such as {"id": "n1", "text": "Denies fever."}.'
# The start of one object that is spread over lines. Its first line is "{" or ends in one of
# , : { [ as '{"entry": [' does, and the next line does not start another object.
_MULTILINE_OBJECT = re.compile(r"\{(?:[^\r\n]*[,:{[])?[ \t]*[\r\n]+(?![\r\n{])")

#: Parsed values, each after its place in the file, such as "line 7" or "item 7".
JsonValues = Iterator[tuple[str, Any]]


def json_values(source: Source) -> JsonValues:
    """Parse JSONL line by line, or else a whole JSON array or object.

    source: The open file.
    YIELDS: The place and the value of each line, or of each item of an array. The value of a line
        that does not parse is a `BadRow`.
    """
    start = source.preview.lstrip()
    if start.startswith("[") or _MULTILINE_OBJECT.match(start):
        whole = _parse(source.read(), source.name, None)
        if isinstance(whole, BadRow):
            raise whole.error
        items = whole if isinstance(whole, list) else [whole]
        for number, value in enumerate(items, 1):
            yield f"item {number}", value
        return
    for number, line in enumerate(source.lines(), 1):
        # A byte-order mark turns up mid-file where files were joined end to end.
        line = line.lstrip("\ufeff").strip()
        if line:
            place = f"line {number}"
            yield place, _parse(line, source.name, place)


def _parse(text: str, source: str, place: str | None) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = place or f"line {error.lineno}"
        problem = f"this is not valid JSON at column {error.colno}"
    except (ValueError, RecursionError):
        problem = "the JSON is nested too deeply, or holds a number that is too long"
    return BadRow(InputError(source, place, problem, _FIX), text)


def read_jsonl(source: Source, options: ReadOptions) -> RowStream:
    """Read each JSON object as a note. Its row keeps all of the object's fields.

    source: The open file.
    options: The user's reading options, in which a column's name means a field's name.
    """
    values = json_values(source)
    # An object may leave a field out, so a name is mistyped only if all of a sample lack it.
    sample_size = _SAMPLE_ROWS if options.keep or options.line_column else 1
    sample = list(islice(values, sample_size))
    if not sample:
        return
    values = chain(sample, values)
    names = _field_names(value for _, value in sample)
    kept_fields = {
        given: names[required_column(names, given, "--keep", source.name)] for given in options.keep
    }
    if split_note_columns := _split_note_columns(names, options, source.name):
        values = _join_split_objects(split_note_columns, values, source.name)

    # Keeping and joining are seen to above, so each object's own columns are found without them.
    whole_note_options = replace(options, keep=(), line_column=None, as_is=True)

    @lru_cache
    def find_columns(field_names: tuple[str, ...]) -> Columns:
        return _find_columns(field_names, whole_note_options, source.name)

    for place, value in values:
        if not isinstance(value, dict):
            yield _not_an_object(value, source.name, place)
            continue
        try:
            columns = find_columns(tuple(value))
        except InputError as error:
            yield BadRow(InputError(source.name, place, error.problem, error.fix), value)
            continue
        cells = list(value.values())
        row = _row_of(value, cells, columns, options)
        if kept_fields:
            fields = _fields_with_kept(value)
            row["kept"] = {given: cell_text(fields.get(key)) for given, key in kept_fields.items()}
        yield from row_for_each_text(columns, row, (place, cells), source.name)


def _row_of(value: Row, cells: list[Any], columns: Columns, options: ReadOptions) -> Row:
    """A copy of an object, with its id and its date under those names. `cells` are its values."""
    row = dict(value)
    if columns.id is not None:
        note_id = cells[columns.id]
        if columns.has_shared_ids:
            note_id = SharedId(cell_text(note_id))
        elif options.line_column:
            note_id = cell_text(note_id)
        row["id"] = note_id
    if columns.date is not None:
        row.setdefault("date", cell_text(cells[columns.date]))
    if "spans" in row and row["spans"] is None:
        row["spans"] = []
    return row


def _field_names(values: Iterable[Any]) -> list[str]:
    """Every field name that any of the objects has, in the order of first appearance."""
    names: list[str] = []
    for value in values:
        if isinstance(value, dict):
            names.extend(_fields_with_kept(value))
    return list(dict.fromkeys(names))


def _fields_with_kept(value: Row) -> Row:
    """An object's fields, together with the columns that an earlier run kept in it."""
    if isinstance(value.get("kept"), dict):
        return value["kept"] | value
    return value


def _not_an_object(value: Any, source: str, place: str) -> BadRow:
    if isinstance(value, BadRow):
        return value
    return BadRow(InputError(source, place, "this is not a JSON object", _FIX), value)


def _find_columns(names: tuple[str, ...], options: ReadOptions, source: str) -> Columns:
    """Find the fields of text and id. An object's own `text` and `id` come before any guess."""
    if "text" in names and not options.text_columns:
        options = replace(options, text_column="text")
    if "id" in names and not options.id_column:
        options = replace(options, id_column="id")
    try:
        return Columns.find(names, options, source)
    except InputError:
        # Mention JSONL needs no id, so it does not matter if several fields could be the id.
        text_names = options.text_columns or ("text",)
        needs_id = options.id_column or options.line_column
        lacks_text = any(name not in names for name in text_names)
        has_ambiguous_offsets = "spans" in names and len(text_names) > 1
        if needs_id or lacks_text or has_ambiguous_offsets:
            raise
        texts = {name: names.index(name) for name in text_names}
        return Columns(names, texts, kept={}, id=None, spans=None)


def _split_note_columns(names: list[str], options: ReadOptions, source: str) -> Columns | None:
    """The objects' columns if the objects are numbered pieces of notes, or else None."""
    if not options.line_column and not matching_columns(names, LINE_NAMES):
        return None
    try:
        columns = _find_columns(tuple(names), options, source)
    except InputError:
        if options.line_column:
            raise
        return None
    return None if columns.line is None else columns


def _join_split_objects(columns: Columns, values: JsonValues, source: str) -> JsonValues:
    """Yield one object for each note: its first object, with the text of all its objects."""
    columns.log_choice(source)
    for note in join_split_notes(columns, _as_table_records(columns, values, source), source):
        if isinstance(note, BadRow):
            yield str(note.error.place), note
            continue
        *cells, value = note.cells
        if note.has_several_pieces:
            for column in columns.texts.values():
                value[columns.names[column]] = cells[column]
            value["converted"] = True
        yield str(note.place), value


def _as_table_records(
    columns: Columns, values: JsonValues, source: str
) -> Iterator[TableRecord | BadRow]:
    """Make records for `join_split_notes`. An extra last cell carries the whole object along."""
    for place, value in values:
        if not isinstance(value, dict):
            yield _not_an_object(value, source, place)
            continue
        cells = [value.get(name) for name in columns.names]
        has_text = all(isinstance(cells[column], str | None) for column in columns.texts.values())
        if has_text and not value.get("spans"):
            cells = [cell_text(cell) for cell in cells]
        else:
            cells = [""] * len(cells)  # with no id, the object is joined to no other
        yield place, [*cells, value]


def write_jsonl(rows: Iterable[Any], file: IO[bytes]) -> None:
    """Write one JSON value a line.

    rows: The values. Whatever JSON has no type for, such as a date, is written as a string.
    file: An open binary file.
    """
    for row in rows:
        file.write(json.dumps(row, default=str).encode() + b"\n")


def save_jsonl(path: Path, rows: Iterable[Any]) -> None:
    """Save a JSONL file that appears only once it is complete, and that only its owner may read.

    path: Where the file goes.
    rows: The values, one for each line.
    """
    with replacing(path) as file:
        write_jsonl(rows, file)
