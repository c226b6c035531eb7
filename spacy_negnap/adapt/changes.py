"""Changed labels as a reader thinks of them: from one word to another, and by wording."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..text.contexts import Context
from ..types import ATTRIBUTES, assertion_word
from .mentions import Mention

_WORD = re.compile(r"[^\W_]+(?:['’/][^\W_]+)*|\?")
_WORDS_BEFORE, _WORDS_AFTER, _LONGEST_PHRASE = 10, 6, 3
_MOST_WORDINGS = 25
# A phrase names a group only if this share of the mentions that have it changed.
_LEAST_SHARE = 0.1


class Wording(NamedTuple):
    """A phrase `before` or `after` a mention, or the mention `itself`."""

    phrase: str
    side: str

    def __str__(self) -> str:
        return {"before": "{} …", "after": "… {}"}.get(self.side, "{}").format(self.phrase)


class Change(NamedTuple):
    """Mentions that went from one label to another. Those that share no wording have None."""

    before: str
    after: str
    wording: Wording | None
    mentions: list[Mention]


def describe(labels: Mapping[str, bool], others: Mapping[str, bool]) -> str:
    """A mention's labels in a few words, which tell them from `others`."""
    word = assertion_word(labels)
    differing = [name for name in labels if labels[name] != others[name]]
    words = []
    if word != assertion_word(others):
        words, differing = [word], [name for name in differing if name not in ATTRIBUTES]
    words += [name if labels[name] else f"not {name}" for name in differing]
    return ", ".join(words)


def group_changes(
    mentions: Sequence[Mention], attributes: Sequence[str], before: np.ndarray, after: np.ndarray
) -> list[Change]:
    """The largest group first. The arrays have a row a mention and a column an attribute."""
    kinds: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index in np.flatnonzero((before != after).any(axis=1)):
        old, new = (dict(zip(attributes, row[index], strict=True)) for row in (before, after))
        kinds[describe(old, new), describe(new, old)].append(index)
    changes = []
    for (old_words, new_words), indices in kinds.items():
        # A wording is judged among the mentions that could have changed in this way.
        columns = (before[indices] != after[indices]).all(axis=0)
        alike = np.flatnonzero((before[:, columns] == before[indices[0], columns]).all(axis=1))
        changed = [mentions[index] for index in indices]
        for wording, group in _by_wording(changed, [mentions[index] for index in alike]):
            changes.append(Change(old_words, new_words, wording, group))
    return sorted(changes, key=lambda change: (not change.wording, -len(change.mentions)))


def _by_wording(
    changed: list[Mention], alike: list[Mention]
) -> Iterator[tuple[Wording | None, list[Mention]]]:
    """Again and again, the wording that most of the rest have and that fewest others have."""
    counts = Counter(wording for mention in changed for wording in _wordings(mention.context))
    shared = {wording for wording, count in counts.items() if count > 1}
    uses = Counter(w for m in alike for w in shared.intersection(_wordings(m.context)))
    shares = {w: counts[w] / (uses[w] + 1) for w in shared if counts[w] >= _LEAST_SHARE * uses[w]}
    for _ in range(_MOST_WORDINGS):
        left = Counter(w for mention in changed for w in _wordings(mention.context) if w in shares)
        candidates = [wording for wording, count in left.items() if count > 1]
        if not candidates:
            break
        best = max(candidates, key=lambda wording: left[wording] * shares[wording])
        yield best, [mention for mention in changed if best in _wordings(mention.context)]
        changed = [mention for mention in changed if best not in _wordings(mention.context)]
    if changed:
        yield None, changed


@lru_cache(maxsize=20_000)
def _wordings(context: Context) -> tuple[Wording, ...]:
    """Of wordings that serve equally well the first is taken: so the nearest, and the longest."""
    ((start, end),) = context.mentions
    before = _WORD.findall(context.text[:start].lower())[-_WORDS_BEFORE:]
    after = _WORD.findall(context.text[end:].lower())[:_WORDS_AFTER]
    found = [Wording(" ".join(context.text[start:end].lower().split()), "itself")]
    for distance in range(_WORDS_BEFORE):
        for length in range(_LONGEST_PHRASE, 0, -1):
            if (last := len(before) - distance) >= length:
                found.append(Wording(" ".join(before[last - length : last]), "before"))
            if distance + length <= len(after):
                found.append(Wording(" ".join(after[distance : distance + length]), "after"))
    return tuple(dict.fromkeys(found))
