"""Cutting a stream of rows into notes and batches, the same way on every run."""

import hashlib
import heapq
import random
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ..formats.rows import BadRow
from ..types import Row

#: A note has one row for each of its text columns.
Note = list[Row]
Record = TypeVar("Record", bound=Row | Note | BadRow)

_BATCH_ROWS = 256
_BATCH_CHARS = 200_000


def in_notes(records: Iterable[Row | BadRow], text_columns: int) -> Iterator[Note | BadRow]:
    note: Note = []
    for record in records:
        if isinstance(record, BadRow):
            yield record
            continue
        note.append(record)
        if len(note) >= text_columns or "column" not in record:
            yield note
            note = []


def random_sample(notes: Iterable[Note | BadRow], size: int) -> Iterator[Note | BadRow]:
    """Every bad row, and then `size` of the notes in order. One input always gives one sample."""
    chance = random.Random(0)
    chosen: list[tuple[float, int, Note]] = []
    for number, note in enumerate(notes):
        if isinstance(note, BadRow):
            yield note
        else:
            add = heapq.heappush if len(chosen) < size else heapq.heappushpop
            add(chosen, (chance.random(), number, note))
    yield from (note for _, _, note in sorted(chosen, key=lambda drawn: drawn[1]))


def sample_of_keys(
    notes: Iterable[Note | BadRow], size: int, key_of: Callable[[Note], str]
) -> Iterator[Note | BadRow]:
    """`random_sample`, but of keys such as patients, each with all its notes."""
    lots: list[bytes] = []
    chosen: dict[bytes, list[tuple[int, Note]]] = {}
    for number, note in enumerate(notes):
        if isinstance(note, BadRow):
            yield note
            continue
        # A key always draws the same lot, so one that has lost its place never wins it back.
        lot = hashlib.sha256(key_of(note).encode()).digest()
        if lot not in chosen:
            chosen[lot] = []
            heapq.heappush(lots, lot)
        chosen[lot].append((number, note))
        if len(lots) > size:
            del chosen[heapq.heappop(lots)]
    yield from (note for _, note in heapq.merge(*chosen.values()))


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += _size(record)
        if len(batch) == _BATCH_ROWS or size >= _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(record: Row | Note | BadRow) -> int:
    if isinstance(record, list):
        return sum(map(_size, record))
    return len(record["text"] if isinstance(record, dict) else str(record))
