"""A scope as one tag for each word, so that a CRF weighs where it starts, pauses and ends.

The cue counts as inside, so there is always something to tag. Punctuation is inside only where
the words on both sides are, since corpora mark it unevenly and the scorer ignores it.
"""

from collections.abc import Collection, Sequence

import numpy as np

from ...types import NegationCells
from .crf import CRF

# The first three tags are for words outside the scope, and the rest for words inside it. GAP is
# between two parts of a scope, and ONLY is a scope of one word.
SCOPE_TAGS = range(7)
BEFORE, GAP, AFTER, FIRST, INSIDE, LAST, ONLY = SCOPE_TAGS
#: For each scope tag, whether a word that has it is in the scope.
IS_INSIDE = np.array([tag >= FIRST for tag in SCOPE_TAGS])

# Round brackets, as the Penn Treebank spells them.
_BRACKETS = ("-LRB-", "-RRB-")


def scope_crf() -> CRF:
    """Make the CRF whose rules allow exactly one scope in a sentence."""
    follows = {
        BEFORE: [BEFORE, FIRST, ONLY],
        FIRST: [INSIDE, GAP, LAST],
        INSIDE: [INSIDE, GAP, LAST],
        GAP: [INSIDE, GAP, LAST],
        LAST: [AFTER],
        ONLY: [AFTER],
        AFTER: [AFTER],
    }
    in_tag_order = [follows[tag] for tag in SCOPE_TAGS]
    return CRF(in_tag_order, first=[BEFORE, FIRST, ONLY], last=[LAST, ONLY, AFTER])


def scope_tags(words: Sequence[str], negation: NegationCells) -> list[int]:
    """Give each word one of `SCOPE_TAGS`.

    words: The sentence's words.
    negation: A gold negation, which must have a cue.
    """
    inside = settle_punctuation(words, {*negation.scope, *negation.cue}) | set(negation.cue)
    first = min(inside)
    last = max(inside)
    tags = [BEFORE] * first
    tags += [INSIDE if i in inside else GAP for i in range(first, last + 1)]
    tags += [AFTER] * (len(words) - len(tags))
    if first == last:
        tags[first] = ONLY
    else:
        tags[first] = FIRST
        tags[last] = LAST
    return tags


def settle_punctuation(words: Sequence[str], chosen: Collection[int]) -> set[int]:
    """Keep the chosen words, and just the punctuation that lies between two of them.

    words: The sentence's words and punctuation marks.
    chosen: Indices into `words`. Whether a punctuation mark is among them makes no difference.
    """
    settled: set[int] = set()
    # The last word before this one, if that word was chosen.
    previous = None
    for i, word in enumerate(words):
        if not any(map(str.isalnum, word)) or word in _BRACKETS:
            continue
        if i in chosen:
            start = i if previous is None else previous
            settled.update(range(start, i + 1))
            previous = i
        else:
            previous = None
    return settled
