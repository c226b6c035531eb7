"""Drawing the notes of `--sample`. One input always gives the same sample."""

import hashlib
import heapq
import random
from collections.abc import Callable
from operator import itemgetter

from ..formats.rows import BadRow
from .notes import Note, NoteStream
from .tables.base import Table
from .tables.statuses import BY_NOTE, StatusTable


def sample_notes(notes: NoteStream, size: int, table: Table) -> NoteStream:
    """Draw some notes at random, while holding only those that are drawn so far.

    notes: All the notes of the input.
    size: How many notes to draw. For a table of patients or encounters, how many of those.
    table: The table that the notes will give.
    RETURNS: Every bad row, and then the drawn notes in the input's order.
    """
    # A patient's status would be wrong if it rested on only some of their notes.
    if isinstance(table, StatusTable) and table.by != BY_NOTE:
        return _sample_of_keys(notes, size, table.key)
    return _sample_of_notes(notes, size)


def _sample_of_notes(notes: NoteStream, size: int) -> NoteStream:
    """Each note draws a random number, and the notes with the highest are kept."""
    generator = random.Random(0)
    heap: list[tuple[float, int, Note]] = []
    for position, note in enumerate(notes):
        if isinstance(note, BadRow):
            yield note
        elif len(heap) < size:
            heapq.heappush(heap, (generator.random(), position, note))
        else:
            heapq.heappushpop(heap, (generator.random(), position, note))
    drawn = [(position, note) for _, position, note in heap]
    for _, note in sorted(drawn, key=itemgetter(0)):
        yield note


def _sample_of_keys(notes: NoteStream, size: int, key_of: Callable[[Note], str]) -> NoteStream:
    """The keys with the highest hashes are kept, each with all its notes."""
    heap: list[bytes] = []
    notes_by_hash: dict[bytes, list[tuple[int, Note]]] = {}
    for position, note in enumerate(notes):
        if isinstance(note, BadRow):
            yield note
            continue
        # A key always has the same hash, so a key that was dropped is dropped again at once.
        key_hash = hashlib.sha256(key_of(note).encode()).digest()
        if key_hash not in notes_by_hash:
            notes_by_hash[key_hash] = []
            heapq.heappush(heap, key_hash)
        notes_by_hash[key_hash].append((position, note))
        if len(heap) > size:
            del notes_by_hash[heapq.heappop(heap)]
    for _, note in heapq.merge(*notes_by_hash.values()):
        yield note
