"""Rank the mentions that a search found, so that the user states a rule with the best of them."""

import re
import sys
from collections import Counter
from collections.abc import Sequence

from ..mentions import MentionInContext

# A mention counts as near a phrase if no more than this many words are between them.
_MOST_WORDS_BETWEEN = 2


def best_examples(
    mentions: Sequence[MentionInContext], phrase: str, most: int
) -> list[MentionInContext]:
    """Choose mentions with distinct contexts, those near the phrase first.

    Among equally near ones, different terms come first. Otherwise the rule would be learned for one
    term alone.

    mentions: The mentions whose sentences have the phrase.
    phrase: What the user searched for.
    most: How many to choose.
    """
    pattern = _pattern(phrase, mentions)
    distinct = list({mention.context: mention for mention in mentions}.values())
    gaps = {mention.context: _words_between(mention, pattern) for mention in distinct}
    distinct.sort(key=lambda mention: gaps[mention.context])

    ranks = {}
    earlier_uses: Counter[str] = Counter()
    for mention in distinct:
        term = mention.words.lower()
        is_far = gaps[mention.context] > _MOST_WORDS_BETWEEN
        ranks[mention.context] = (is_far, earlier_uses[term])
        earlier_uses[term] += 1
    distinct.sort(key=lambda mention: ranks[mention.context])
    return distinct[:most]


def _pattern(phrase: str, mentions: Sequence[MentionInContext]) -> re.Pattern[str]:
    """A search for "no" finds "normal" too, but the whole word is meant if any sentence has it."""
    expression = r"\s+".join(re.escape(word) for word in phrase.split())
    whole_words = re.compile(rf"(?<!\w){expression}(?!\w)", re.IGNORECASE)
    if any(whole_words.search(mention.sentence) for mention in mentions):
        return whole_words
    return re.compile(expression, re.IGNORECASE)


def _words_between(mention: MentionInContext, pattern: re.Pattern[str]) -> int:
    """Count the words between a mention and the nearest match in its sentence."""
    sentence = mention.sentence
    start, end = mention.context.mentions[0]
    fewest = sys.maxsize
    for match in pattern.finditer(sentence):
        if match.end() <= start:
            between = sentence[match.end() : start]
        else:
            between = sentence[end : match.start()]
        fewest = min(fewest, len(between.split()))
    return fewest
