"""A random sample of the user's notes that fits in memory, and the search for mentions in it."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tqdm import tqdm

from ..batch.mentions import MentionFinder
from ..lexicon import Lexicon
from ..types import Row
from .mentions import MentionInContext, mentions_of

#: A sample keeps this many notes however long they are, since pre-training needs as many.
FEWEST_NOTES = 10
_NOTE_FIELDS = ("id", "text", "spans")
_SPAN_FIELDS = ("start", "end", "label")


class _DrawnNote(NamedTuple):
    """The notes with the highest random draws are kept. `number` breaks a tie."""

    draw: float
    number: int
    note: Row


def sample_notes(
    notes: Iterable[Row], characters: int, rng: random.Random
) -> tuple[list[Row], int]:
    """Draw notes from a stream, each with the same chance, without holding them all.

    notes: The stream. Blank notes are skipped.
    characters: About how much text to keep.
    rng: Draws the notes.
    RETURNS: The sample in random order, and the number of notes that were read.
    """
    heap: list[_DrawnNote] = []
    characters_kept = 0
    notes_read = 0
    for note in tqdm(notes, desc="Reading", unit="note", mininterval=2, delay=2):
        if not note["text"].strip():
            continue
        notes_read += 1
        heapq.heappush(heap, _DrawnNote(rng.random(), notes_read, _only(note, _NOTE_FIELDS)))
        characters_kept += len(note["text"])
        # The lowest draw is dropped for as long as the other notes have enough text without it.
        while len(heap) > FEWEST_NOTES and characters_kept - len(heap[0].note["text"]) > characters:
            dropped = heapq.heappop(heap)
            characters_kept -= len(dropped.note["text"])
    return [drawn.note for drawn in sorted(heap)], notes_read


def can_find_mentions(finder: MentionFinder, notes: Iterable[Row]) -> bool:
    """Whether the user gave terms, an NER pipeline or spans. If not, nouns serve as mentions.

    finder: Has any term list and NER pipeline.
    notes: The sampled notes, which may have spans of their own.
    """
    return bool(finder.terms or finder.ner) or any(note.get("spans") for note in notes)


def first_mentions(notes: Iterable[Row], most: int) -> Iterator[Row]:
    """Take the first mentions of some notes, without any labels of attributes that they came with.

    notes: Rows that may have `spans`.
    most: How many mentions to take from all the notes together.
    YIELDS: Each note that has some of those mentions.
    """
    remaining = most
    for note in notes:
        spans = [_only(span, _SPAN_FIELDS) for span in note.get("spans", ())[:remaining]]
        if spans:
            yield {"id": note["id"], "text": note["text"], "spans": spans}
        remaining -= len(spans)
        if remaining == 0:
            return


def _only(row: Row, fields: Sequence[str]) -> Row:
    return {name: row[name] for name in fields if name in row}


class NoteSample:
    """Notes whose mentions can be listed and searched. A note is cut up when it is first needed.

    rows: Rows with `spans`, in random order.
    lexicon: The cues and headings of the notes' language.
    """

    def __init__(self, rows: Sequence[Row], lexicon: Lexicon) -> None:
        self.rows = rows
        self.lexicon = lexicon
        self._mentions_by_row: dict[int, list[MentionInContext]] = {}

    def _mentions_in(self, index: int) -> list[MentionInContext]:
        if index not in self._mentions_by_row:
            self._mentions_by_row[index] = mentions_of([self.rows[index]], self.lexicon)
        return self._mentions_by_row[index]

    def first(self, characters: int) -> list[MentionInContext]:
        """List the first mentions, as far as a model can read in a given time.

        characters: The total length of the mentions' sentences, with each sentence counted once.
        """
        mentions: list[MentionInContext] = []
        sentences: set[str] = set()
        remaining = characters
        for index in range(len(self.rows)):
            for mention in self._mentions_in(index):
                if mention.context.text not in sentences:
                    if remaining <= 0:
                        return mentions
                    sentences.add(mention.context.text)
                    remaining -= len(mention.context.text)
                mentions.append(mention)
        return mentions

    def search(self, phrase: str) -> Iterator[MentionInContext]:
        """Find the mentions whose sentence has a phrase. Case and spacing do not matter.

        phrase: One word or more. The last word may be unfinished, as in "was suspen".
        """
        words = phrase.lower().split()
        if not words:
            return
        expression = r"\s+".join(re.escape(word) for word in words)
        if phrase.lstrip()[0].isalnum():
            # The phrase must not start inside a word.
            expression = r"(?<!\w)" + expression
        pattern = re.compile(expression, re.IGNORECASE)
        for index, row in enumerate(self.rows):
            # This quick test saves cutting most notes into sentences.
            lowered = row["text"].lower()
            if not all(word in lowered for word in words):
                continue
            for mention in self._mentions_in(index):
                if pattern.search(mention.sentence):
                    yield mention
