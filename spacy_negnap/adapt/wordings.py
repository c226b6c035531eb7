"""Find the wordings that a group of mentions has far more often than other mentions do."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..text.contexts import Context

BEFORE = "before"
ITSELF = "itself"
AFTER = "after"
#: Where a wording can be: before the mention, in its own words, or after it.
SIDES = (BEFORE, ITSELF, AFTER)

# A word such as "resolved", "r/o" or "p.r.n", or a question mark.
_WORD = re.compile(r"[^\W_]+(?:['’/.][^\W_]+)*|\?")
# How many words on each side of a mention are searched, and how many make the longest phrase.
_WORDS_BEFORE = 10
_WORDS_AFTER = 6
_LONGEST_PHRASE = 3
_MOST_CANDIDATES = 600
_MOST_WORDINGS = 25

# A wording's *lift* is how many times as often the group has it as some other mentions do.
# This is the least lift against the mentions that have the same label as the group.
_LEAST_LIFT = 1.5
# This is the least logarithm of the lift against all mentions. It rules out words such as "the".
_LEAST_LOG_LIFT = 1.6
# A wording counts from these log-odds against the group's sharing it by chance.
_LEAST_EVIDENCE = 4.5


class MentionWording(NamedTuple):
    """A phrase before or after a mention, or the mention's own words.

    phrase: The words in lower case, with single spaces.
    side: One of `SIDES`.
    """

    phrase: str
    side: str

    def __str__(self) -> str:
        if self.side == BEFORE:
            return f"{self.phrase} …"
        if self.side == AFTER:
            return f"… {self.phrase}"
        return self.phrase

    @property
    def delimited(self) -> str:
        """The phrase between its delimiters, so that a substring search matches it only whole."""
        return f"[{self.phrase}]" if self.side == ITSELF else f" {self.phrase} "

    def is_in(self, context: Context) -> bool:
        """Whether a mention has this wording.

        context: A context with one mention.
        """
        return self.delimited in _delimited_sides(context)[self.side]

    def overlaps(self, other: "MentionWording") -> bool:
        """Whether two wordings are on the same side and have a word in common.

        other: The other wording.
        """
        if self.side != other.side:
            return False
        return not set(self.phrase.split()).isdisjoint(other.phrase.split())

    def distance(self, context: Context) -> float:
        """Count the words between this wording and a mention, or give infinity if it is absent.

        context: A context with one mention.
        """
        words = _delimited_sides(context)[self.side]
        delimited = self.delimited
        if delimited not in words:
            return math.inf
        if self.side == BEFORE:
            _, _, between = words.rpartition(delimited)
        else:
            between, _, _ = words.partition(delimited)
        return len(between.split())


def shared_wordings(
    group: Sequence[Context],
    same_label: Sequence[Context],
    *,
    everything: Sequence[Context] = (),
    avoid: Sequence[MentionWording] = (),
) -> dict[MentionWording, list[int]]:
    """Explain a group of mentions by as few wordings as possible. Each context has one mention.

    group: The contexts to explain, such as those of the corrections.
    same_label: The contexts that had the same label as the group, the group's own included.
    everything: The contexts of every label. If they are given, evidence is measured against them.
        A wording can then count though it is a common reason for a rare label, as "as needed" is
        for `hypothetical`.
    avoid: Wordings to leave out, together with any wording that overlaps one of them.
    RETURNS: The wordings, with the strongest evidence first. Each has the indices in `group` of the
        contexts that have it and have no earlier wording.
    """
    members: dict[MentionWording, list[int]] = {}
    for index, context in enumerate(group):
        for wording in _all_wordings(context):
            members.setdefault(wording, []).append(index)

    in_same_label = _WordingCounts(same_label)
    in_everything = _WordingCounts(everything) if everything else in_same_label
    commonest = sorted(members, key=lambda wording: -len(members[wording]))[:_MOST_CANDIDATES]
    log_lifts = {}
    for wording in commonest:
        count = len(members[wording])
        if count < 2 or any(wording.overlaps(avoided) for avoided in avoid):
            continue
        if in_same_label.lift(wording, count, len(group)) < _LEAST_LIFT:
            continue
        log_lift = math.log(in_everything.lift(wording, count, len(group)))
        if everything and log_lift < _LEAST_LOG_LIFT:
            continue
        log_lifts[wording] = log_lift
    return _choose_by_evidence(log_lifts, members, len(group))


def _choose_by_evidence(
    log_lifts: dict[MentionWording, float], members: dict[MentionWording, list[int]], size: int
) -> dict[MentionWording, list[int]]:
    """Take the wording with the most evidence, set its members aside, and repeat."""
    unexplained = set(range(size))

    def evidence(wording: MentionWording) -> float:
        # Every mention has some wording, so only the second and later members are evidence.
        repeats = max(0, len(unexplained.intersection(members[wording])) - 1)
        return repeats * log_lifts[wording]

    chosen: dict[MentionWording, list[int]] = {}
    while log_lifts and len(chosen) < _MOST_WORDINGS:
        best = max(log_lifts, key=evidence)
        if evidence(best) < _LEAST_EVIDENCE:
            break
        chosen[best] = sorted(unexplained.intersection(members[best]))
        unexplained.difference_update(members[best])
    return chosen


class _WordingCounts:
    """Counts wordings in many contexts, by a substring search in their joined sides."""

    def __init__(self, contexts: Sequence[Context]) -> None:
        self._size = len(contexts)
        self._text_by_side = {
            side: "\n".join(_delimited_sides(context)[side] for context in contexts)
            for side in SIDES
        }

    def lift(self, wording: MentionWording, count_in_group: int, group_size: int) -> float:
        """How many times as often a group has a wording as these contexts do."""
        count = max(count_in_group, self._text_by_side[wording.side].count(wording.delimited))
        return count_in_group / group_size * self._size / count


@lru_cache(maxsize=20_000)
def _delimited_sides(context: Context) -> dict[str, str]:
    """The words on each side of a mention, with the delimiters of `MentionWording.delimited`."""
    ((start, end),) = context.mentions
    before = _WORD.findall(context.text[:start].lower())[-_WORDS_BEFORE:]
    after = _WORD.findall(context.text[end:].lower())[:_WORDS_AFTER]
    itself = " ".join(context.text[start:end].lower().split())
    return {BEFORE: f" {' '.join(before)} ", ITSELF: f"[{itself}]", AFTER: f" {' '.join(after)} "}


def _all_wordings(context: Context) -> list[MentionWording]:
    """List a mention's wordings, the nearest and longest first, since a tie goes to the first."""
    sides = _delimited_sides(context)
    before = sides[BEFORE].split()
    after = sides[AFTER].split()
    own_words = sides[ITSELF].removeprefix("[").removesuffix("]")
    found = [MentionWording(own_words, ITSELF)]
    for distance in range(_WORDS_BEFORE):
        for length in range(_LONGEST_PHRASE, 0, -1):
            end = len(before) - distance
            if end >= length:
                found.append(MentionWording(" ".join(before[end - length : end]), BEFORE))
            if distance + length <= len(after):
                found.append(MentionWording(" ".join(after[distance : distance + length]), AFTER))
    return list(dict.fromkeys(found))
