"""The wordings that some mentions share far more often than the others do."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..text.contexts import Context

BEFORE, ITSELF, AFTER = "before", "itself", "after"
_WORD = re.compile(r"[^\W_]+(?:['’/.][^\W_]+)*|\?")
_WORDS_BEFORE, _WORDS_AFTER, _LONGEST_PHRASE = 10, 6, 3
_MOST_WORDINGS, _MOST_CANDIDATES = 25, 600
# The log of the odds against a wording's being shared by chance, from which it counts.
_LEAST_EVIDENCE = 4.5
# How many times as often the few must have it as the others with their label.
_LEAST_LIFT = 1.5
# The log of the same against all mentions. Many corrections have "the", which tells nothing.
_LEAST_SURPRISE = 1.6


class Wording(NamedTuple):
    """A phrase before or after a mention, or the mention itself."""

    phrase: str
    side: str

    def __str__(self) -> str:
        return {BEFORE: "{} …", AFTER: "… {}"}.get(self.side, "{}").format(self.phrase)

    @property
    def _needle(self) -> str:
        return f"[{self.phrase}]" if self.side == ITSELF else f" {self.phrase} "

    def is_in(self, context: Context) -> bool:
        return self._needle in _sides(context)[self.side]

    def overlaps(self, other: "Wording") -> bool:
        return self.side == other.side and bool({*self.phrase.split()} & {*other.phrase.split()})

    def distance(self, context: Context) -> float:
        """How many words stand between it and the mention. Infinite if it is not there."""
        words = _sides(context)[self.side]
        if self._needle not in words:
            return math.inf
        if self.side == BEFORE:
            return len(words.rpartition(self._needle)[2].split())
        return len(words.partition(self._needle)[0].split())


def shared_wordings(
    some: Sequence[Context],
    among: Sequence[Context],
    *,
    out_of: Sequence[Context] = (),
    besides: Sequence[Wording] = (),
) -> Iterator[tuple[Wording, list[int]]]:
    """The most telling wording first, each with those of `some` that no earlier one took.

    some: contexts of one mention each.
    among: the contexts that have the same label, those of `some` included.
    out_of: the contexts of every label. With them, a wording can count though it is a
        common reason for a rare label, as "as needed" is for `hypothetical`.
    besides: wordings to pass over, with any that has a word of theirs.
    """
    holders: dict[Wording, list[int]] = {}
    for index, context in enumerate(some):
        for wording in _wordings(context):
            holders.setdefault(wording, []).append(index)
    counts = Counter({wording: len(indices) for wording, indices in holders.items()})
    texts, all_texts = _joined_sides(among), _joined_sides(out_of or among)
    surprise = {}
    for wording, count in counts.most_common(_MOST_CANDIDATES):
        if count > 1 and not any(map(wording.overlaps, besides)):
            share = count / len(some)
            lift = share * len(among) / max(count, texts[wording.side].count(wording._needle))
            if lift >= _LEAST_LIFT:
                uses = max(count, all_texts[wording.side].count(wording._needle))
                surprise[wording] = math.log(share * len(out_of or among) / uses)
    if out_of:
        surprise = {w: value for w, value in surprise.items() if value >= _LEAST_SURPRISE}
    left = set(range(len(some)))

    def evidence(wording: Wording) -> float:
        # Any mention has some wording, so only the second and later ones are evidence.
        return max(0, len(left.intersection(holders[wording])) - 1) * surprise[wording]

    for _ in range(_MOST_WORDINGS if surprise else 0):
        best = max(surprise, key=evidence)
        if evidence(best) < _LEAST_EVIDENCE:
            return
        yield best, sorted(left.intersection(holders[best]))
        left.difference_update(holders[best])


def _joined_sides(contexts: Sequence[Context]) -> dict[str, str]:
    return {side: "\n".join(_sides(c)[side] for c in contexts) for side in (BEFORE, ITSELF, AFTER)}


@lru_cache(maxsize=20_000)
def _sides(context: Context) -> dict[str, str]:
    """The words on each side of a mention, so that a phrase is found as a substring."""
    ((start, end),) = context.mentions
    before = _WORD.findall(context.text[:start].lower())[-_WORDS_BEFORE:]
    after = _WORD.findall(context.text[end:].lower())[:_WORDS_AFTER]
    itself = " ".join(context.text[start:end].lower().split())
    return {BEFORE: f" {' '.join(before)} ", ITSELF: f"[{itself}]", AFTER: f" {' '.join(after)} "}


def _wordings(context: Context) -> list[Wording]:
    """Of wordings that serve equally well the first is taken: so the nearest, and the longest."""
    sides = _sides(context)
    before, after = sides[BEFORE].split(), sides[AFTER].split()
    found = [Wording(sides[ITSELF][1:-1], ITSELF)]
    for distance in range(_WORDS_BEFORE):
        for length in range(_LONGEST_PHRASE, 0, -1):
            if (last := len(before) - distance) >= length:
                found.append(Wording(" ".join(before[last - length : last]), BEFORE))
            if distance + length <= len(after):
                found.append(Wording(" ".join(after[distance : distance + length]), AFTER))
    return list(dict.fromkeys(found))
