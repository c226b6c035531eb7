"""Changed labels as a reader thinks of them: from one word to another, and by wording."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..types import ATTRIBUTES, assertion_word
from .mentions import Mention
from .wordings import Wording, shared_wordings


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
    for index in np.flatnonzero((before != after).any(axis=1)).tolist():
        old, new = (dict(zip(attributes, row[index], strict=True)) for row in (before, after))
        kinds[describe(old, new), describe(new, old)].append(index)
    changes: list[Change] = []
    contexts = [mention.context for mention in mentions]
    for (old_words, new_words), indices in kinds.items():
        # A wording is judged among the mentions that could have changed in this way.
        columns = (before[indices] != after[indices]).all(axis=0)
        alike = np.flatnonzero((before[:, columns] == before[indices[0], columns]).all(axis=1))
        rest = dict.fromkeys(indices)
        shared = shared_wordings([contexts[i] for i in indices], [contexts[i] for i in alike])
        for wording, members in shared:
            group = [indices[member] for member in members]
            changes.append(Change(old_words, new_words, wording, [mentions[i] for i in group]))
            for index in group:
                del rest[index]
        if rest:
            changes.append(Change(old_words, new_words, None, [mentions[i] for i in rest]))
    return sorted(changes, key=lambda change: (not change.wording, -len(change.mentions)))
