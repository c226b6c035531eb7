"""Whether a negation says that something has ended, so that the patient once had it."""

import re
from functools import cache

from ..lang import LanguageData, LanguageSetting, load_language
from ..lang.spelling import lower
from ..types import Range

_REACH = 60
_REST_OF_CLAUSE = re.compile(r"[^.,;:!?\n]*")


def has_ended(text: str, mention: Range, cue: Range | None, language: LanguageSetting) -> bool:
    """Tells "the DVT has resolved" and "no longer smokes" from "no DVT".

    `mention` is negated, and `cue` is what negates it, if that is known.
    """
    if cue is None:
        return False
    endings, later_endings = _patterns(load_language(language))
    window = lower(text[cue[0] : cue[1] + _REACH])
    # An ending may start in the cue and run on: "no" opens "no further seizures".
    if (found := endings.search(window)) and found.start() < cue[1] - cue[0]:
        return True
    rest = _REST_OF_CLAUSE.findall(text[mention[1] : mention[1] + _REACH])[0]
    return bool(later_endings.search(" ".join(lower(rest).split()[:3])))


@cache
def _patterns(language: LanguageData) -> tuple[re.Pattern[str], ...]:
    words = (language.any_of(name).replace(r"\s", r"\s+") for name in ("endings", "later_endings"))
    return tuple(re.compile(rf"(?:\b|(?=n't)){any_word}\b") for any_word in words)
