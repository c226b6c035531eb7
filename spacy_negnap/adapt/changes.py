"""Group changed labels for a reader, as in "absent to historical: … resolved"."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..types import ATTRIBUTES, assertion_word
from .mentions import MentionInContext
from .wordings import MentionWording, shared_wordings


class ChangeGroup(NamedTuple):
    """Mentions whose labels changed in the same way.

    before: The old labels in a few words, such as "absent".
    after: The new labels in a few words.
    wording: The wording that the mentions share. None for the group of those that share none.
    mentions: The mentions.
    """

    before: str
    after: str
    wording: MentionWording | None
    mentions: list[MentionInContext]


def describe_labels(labels: Mapping[str, bool], compared_with: Mapping[str, bool]) -> str:
    """Say in a few words how some labels differ from others, such as "possible, not severe".

    labels: The labels to describe, by attribute.
    compared_with: Other labels for the same attributes.
    """
    differing = [name for name in labels if labels[name] != compared_with[name]]
    words = []
    if assertion_word(labels) != assertion_word(compared_with):
        words.append(assertion_word(labels))
        # That one word stands for all the built-in attributes.
        differing = [name for name in differing if name not in ATTRIBUTES]
    for name in differing:
        words.append(name if labels[name] else f"not {name}")
    return ", ".join(words)


def group_changes(
    mentions: Sequence[MentionInContext],
    attributes: Sequence[str],
    before: np.ndarray,
    after: np.ndarray,
) -> list[ChangeGroup]:
    """Group the mentions whose labels changed by the kind of change, and then by wording.

    mentions: All the mentions, changed or not.
    attributes: The attribute of each column of the arrays.
    before: The old labels, as booleans with a row for each mention.
    after: The new labels, in the same shape.
    RETURNS: The groups that have a wording and then the others, each with the largest first.
    """
    indices_by_kind: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index in np.flatnonzero((before != after).any(axis=1)).tolist():
        old = dict(zip(attributes, before[index], strict=True))
        new = dict(zip(attributes, after[index], strict=True))
        indices_by_kind[describe_labels(old, new), describe_labels(new, old)].append(index)

    groups = []
    for (old_words, new_words), changed in indices_by_kind.items():
        comparable = _could_have_changed_alike(changed, before, after)
        for wording, indices in _by_wording(mentions, changed, comparable).items():
            members = [mentions[index] for index in indices]
            groups.append(ChangeGroup(old_words, new_words, wording, members))
    return sorted(groups, key=lambda group: (group.wording is None, -len(group.mentions)))


def _could_have_changed_alike(
    changed: list[int], before: np.ndarray, after: np.ndarray
) -> list[int]:
    """Find every mention that started with the labels which the `changed` mentions have lost."""
    is_changed_column = (before[changed] != after[changed]).all(axis=0)
    lost_labels = before[changed[0], is_changed_column]
    return np.flatnonzero((before[:, is_changed_column] == lost_labels).all(axis=1)).tolist()


def _by_wording(
    mentions: Sequence[MentionInContext], changed: list[int], comparable: list[int]
) -> dict[MentionWording | None, list[int]]:
    """Split `changed` by the wordings that set it apart from `comparable`. None has the rest."""
    changed_contexts = [mentions[index].context for index in changed]
    comparable_contexts = [mentions[index].context for index in comparable]
    groups: dict[MentionWording | None, list[int]] = {}
    grouped = set()
    for wording, positions in shared_wordings(changed_contexts, comparable_contexts).items():
        groups[wording] = [changed[position] for position in positions]
        grouped.update(groups[wording])
    rest = [index for index in changed if index not in grouped]
    if rest:
        groups[None] = rest
    return groups
