"""The wordings that corrections share, which are how a few examples state a rule."""

from collections.abc import Sequence

import numpy as np

from ..types import OTHER_SENSE
from .mentions import MentionInContext
from .pool import Pool
from .wordings import MentionWording, shared_wordings

# Corrections of "as needed for pain" may be about "as needed" or about "pain". So this many rival
# sets of wordings are kept, and later answers tell which is right.
_RIVAL_SETS = 2
# What a wording adds to the similarity of two mentions that both have it, and what it adds again
# if both have it near.
_SIMILARITY_BY_WORDING = 20.0
_SIMILARITY_BY_NEAR_WORDING = 50.0
# Two mentions are of the same term if they start with the same this many characters.
_STEM_LENGTH = 6


def find_corrected_wordings(
    pool: Pool, corrections: Sequence[int], source_labels: np.ndarray
) -> list[MentionWording]:
    """Find the wordings that one attribute's corrections have far more often than other mentions.

    pool: The mentions.
    corrections: The indices of the mentions whose answers contradict the source.
    source_labels: The source's label for each mention of the pool.
    """
    contexts = [mention.context for mention in pool.mentions]
    # Mentions that joined the pool later were chosen for their wording, and would make that wording
    # look common. So the corrections are compared with the first, random sample.
    sample = sorted({*range(pool.sample_size), *corrections})
    with_any_label = [contexts[index] for index in sample]
    found: list[MentionWording] = []
    for label in (False, True):
        corrected = [contexts[index] for index in corrections if source_labels[index] == label]
        if not corrected:
            continue
        with_label = [contexts[index] for index in sample if source_labels[index] == label]
        for _ in range(_RIVAL_SETS):
            found += shared_wordings(corrected, with_label, everything=with_any_label, avoid=found)
    return list(dict.fromkeys(found))


def wording_features(
    pool: Pool, attribute: str, wordings: Sequence[MentionWording], corrections: list[int]
) -> np.ndarray:
    """Make features whose dot product is what the wordings add to two mentions' similarity.

    pool: The mentions.
    attribute: The attribute that was corrected.
    wordings: The wordings that its corrections share.
    corrections: The indices of those corrections.
    RETURNS: A row for each mention, and two columns for each wording. The first is above zero if
        the mention has the wording. The second is above zero if the wording is also no farther from
        the mention than it is in some correction.
    """
    columns = []
    for wording in wordings:
        distances = np.array([wording.distance(mention.context) for mention in pool.mentions])
        if attribute == OTHER_SENSE:
            # A wording changes the sense of the corrected terms alone: "ST depression" is not
            # depression, but "ST elevation MI" is still an MI.
            with_wording = [index for index in corrections if np.isfinite(distances[index])]
            distances[~_has_same_term(pool.mentions, with_wording)] = np.inf
        has_wording = np.isfinite(distances)
        farthest = np.max(distances[corrections], where=has_wording[corrections], initial=0)
        columns.append(np.where(has_wording, _SIMILARITY_BY_WORDING**0.5, 0))
        columns.append(np.where(distances <= farthest, _SIMILARITY_BY_NEAR_WORDING**0.5, 0))
    return np.array(columns, np.float32).reshape(-1, len(pool)).T


def _has_same_term(mentions: Sequence[MentionInContext], indices: Sequence[int]) -> np.ndarray:
    """For each mention, whether it is of the same term as one of the mentions at `indices`."""
    stems = [mention.words.lower()[:_STEM_LENGTH] for mention in mentions]
    return np.isin(stems, [stems[index] for index in indices])
