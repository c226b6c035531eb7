"""Whether a negation says that something has ended, so that the patient once had it."""

import re
from functools import cache

from ..lang import LanguageData, LanguageSetting, load_language
from ..lang.spelling import lower
from ..types import Range

# How many characters are searched after a cue or a mention.
_REACH = 60
_WORDS_AFTER_MENTION = 3
_REST_OF_CLAUSE = re.compile(r"[^.,;:!?\n]*")


def has_ended(text: str, mention: Range, cue: Range | None, language: LanguageSetting) -> bool:
    """Tell "the DVT has resolved" and "no longer smokes" from "no DVT".

    text: The whole note.
    mention: The start and end of a negated mention.
    cue: The start and end of the cue that negates it, or None if that is not known.
    language: The note's language.
    """
    if cue is None:
        return False
    language = load_language(language)

    # An ending may start in the cue and run on: "no" opens "no further seizures".
    cue_start, cue_end = cue
    from_cue = lower(text[cue_start : cue_end + _REACH])
    ending = _any_phrase(language, "endings").search(from_cue)
    if ending and ending.start() < cue_end - cue_start:
        return True

    # Others follow the mention: "doesn't smoke any more".
    _, mention_end = mention
    rest = _REST_OF_CLAUSE.findall(text[mention_end : mention_end + _REACH])[0]
    next_words = " ".join(lower(rest).split()[:_WORDS_AFTER_MENTION])
    return bool(_any_phrase(language, "later_endings").search(next_words))


@cache
def _any_phrase(language: LanguageData, word_list: str) -> re.Pattern[str]:
    phrases = language.any_of(word_list).replace(r"\s", r"\s+")
    return re.compile(rf"(?:\b|(?=n't)){phrases}\b")
