"""A bounded sample of the user's notes with their mentions, which can be searched."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator, Sequence

from tqdm import tqdm

from ..lexicon import Lexicon
from ..types import Row
from .mentions import Mention, mentions_of

FEWEST_NOTES = 10
_SPAN_FIELDS = ("start", "end", "label")


def sample_notes(
    notes: Iterable[Row], characters: int, rng: random.Random
) -> tuple[list[Row], int]:
    """Notes drawn evenly from a stream until they fill `characters`, and how many were read."""
    heap: list[tuple[float, int, Row]] = []
    total = count = 0
    for note in tqdm(notes, desc="Reading", unit="note", mininterval=2, delay=2):
        if not note["text"].strip():
            continue
        count += 1
        kept = {key: note[key] for key in ("id", "text", "spans") if key in note}
        heapq.heappush(heap, (rng.random(), count, kept))
        total += len(note["text"])
        while total - len(heap[0][2]["text"]) > characters and len(heap) > FEWEST_NOTES:
            total -= len(heapq.heappop(heap)[2]["text"])
    return [note for _, _, note in sorted(heap)], count


def first_mentions(notes: Iterable[Row], most: int) -> Iterator[Row]:
    """The notes that have mentions, up to `most` of these, without labels that they came with."""
    for note in notes:
        spans = [
            {key: span[key] for key in _SPAN_FIELDS if key in span}
            for span in note.get("spans", ())[:most]
        ]
        if spans:
            yield {"id": note["id"], "text": note["text"], "spans": spans}
        most -= len(spans)
        if not most:
            return


class Notes:
    """Rows with `spans`, in random order. A note's sentences are found when first needed."""

    def __init__(self, rows: Sequence[Row], lexicon: Lexicon) -> None:
        self.rows, self.lexicon = rows, lexicon
        self._mentions: dict[int, list[Mention]] = {}

    def _mentions_in(self, index: int) -> list[Mention]:
        if index not in self._mentions:
            self._mentions[index] = mentions_of([self.rows[index]], self.lexicon)
        return self._mentions[index]

    def first(self, characters: int) -> list[Mention]:
        """The first mentions, until their distinct sentences have this many characters."""
        mentions: list[Mention] = []
        seen: set[str] = set()
        for index in range(len(self.rows)):
            for mention in self._mentions_in(index):
                if mention.context.text not in seen:
                    if characters <= 0:
                        return mentions
                    seen.add(mention.context.text)
                    characters -= len(mention.context.text)
                mentions.append(mention)
        return mentions

    def search(self, wording: str) -> Iterator[Mention]:
        """The mentions whose sentence has these words, in any case. The last may be unfinished."""
        words = wording.lower().split()
        if not words:
            return
        start = r"(?<!\w)" if words[0][0].isalnum() else ""
        pattern = re.compile(start + r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        for index, row in enumerate(self.rows):
            lowered = row["text"].lower()
            if all(word in lowered for word in words):
                mentions = self._mentions_in(index)
                yield from (m for m in mentions if pattern.search("".join(m.parts)))
