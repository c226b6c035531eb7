"""Which of the mentions that a search found are best to state a rule with."""

import re
import sys
from collections import Counter
from collections.abc import Sequence

from ..mentions import Mention

# Mentions with up to this many words between them and a wording count as next to it.
_NEAR = 2


def best_examples(mentions: Sequence[Mention], wording: str, most: int) -> list[Mention]:
    """Up to `most` distinct `mentions`, those next to the `wording` first.

    Among those, different terms come first, or else the rule would be learned of one term alone.
    """
    pattern = _pattern(wording, mentions)
    distinct = {mention.context: mention for mention in mentions}.values()
    gaps = [(_words_between(mention, pattern), mention) for mention in distinct]
    uses: Counter[str] = Counter()
    ranked = []
    for gap, mention in sorted(gaps, key=lambda pair: pair[0]):
        term = mention.parts[1].lower()
        ranked.append(((gap > _NEAR, uses[term]), mention))
        uses[term] += 1
    return [mention for _, mention in sorted(ranked, key=lambda pair: pair[0])[:most]]


def _pattern(wording: str, mentions: Sequence[Mention]) -> re.Pattern[str]:
    """A search for "no" finds "normal" too, but whole words are meant where there are any."""
    words = r"\s+".join(map(re.escape, wording.split()))
    whole = re.compile(rf"(?<!\w){words}(?!\w)", re.IGNORECASE)
    has_whole = any(whole.search("".join(mention.parts)) for mention in mentions)
    return whole if has_whole else re.compile(words, re.IGNORECASE)


def _words_between(mention: Mention, pattern: re.Pattern[str]) -> int:
    text = "".join(mention.parts)
    ((start, end),) = mention.context.mentions
    between = (
        text[found.end() : start] + text[end : found.start()] for found in pattern.finditer(text)
    )
    return min((len(words.split()) for words in between), default=sys.maxsize)
