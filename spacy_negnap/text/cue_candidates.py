"""Which cues the lexicon allows to bear on a mention. The model chooses among them."""

import re
from collections.abc import Sequence

from ..lexicon import NEGATING_LABELS, Cue
from ..types import NEGATED, Range
from .lines import OPEN_FIELD

_SEPARATING_DASH = re.compile(r"(?<=\w )[-–—] \w")
_BEFORE_ANSWER = re.compile(r"(?: \w{1,12})? ?[-:\n][\s,-]*")
_AFTER_ANSWER = re.compile(r"[\s.,]*\Z")
# How many characters away from a cue its brackets are looked for.
_BRACKET_REACH = 200


def candidate_cues(
    text: str, cues: Sequence[Cue], mention: Range, attribute: str = NEGATED
) -> tuple[int, ...]:
    """Choose the cues that could give a mention an attribute.

    text: The text of the mention's context.
    cues: The context's cues, of every attribute.
    mention: The mention's start and end in `text`.
    attribute: The attribute whose cues are considered.
    RETURNS: Indices into `cues`, in order.
    """
    start, end = mention
    of_attribute = [(index, cue) for index, cue in enumerate(cues) if cue.attribute == attribute]

    # No cue reaches across a terminator, so the nearest on each side bound the search.
    earliest, latest = 0, len(text)
    for _, cue in of_attribute:
        if cue.label == "TERM" and not is_in_other_brackets(text, cue, mention):
            if cue.end <= start:
                earliest = max(earliest, cue.end)
            elif cue.start >= end:
                latest = min(latest, cue.start)

    allowed = []
    for index, cue in of_attribute:
        if cue.label not in NEGATING_LABELS or cue.start < earliest or cue.end > latest:
            continue
        if is_separator(text, cue, beside_plus="+" in text) or _is_unfilled_field(text, cue):
            continue
        if cue.label == "SELF" and not _self_cue_reaches(text, cue, mention):
            continue
        # The model knows that "denies" can follow its mention. A user's cue points one way.
        if cue.custom and _points_away(cue, mention):
            continue
        allowed.append(index)
    return tuple(allowed)


def is_separator(text: str, cue: Cue, beside_plus: bool) -> bool:
    """Whether a cue is only a dash that separates two words, as in "Skin - warm".

    text: The text that the cue's offsets index.
    cue: Any cue. A user's own cue is never a separator.
    beside_plus: Whether a plus sign is near. The dash is then a minus sign.
    """
    if beside_plus or cue.custom:
        return False
    return bool(_SEPARATING_DASH.match(text, cue.start))


def is_in_other_brackets(text: str, cue: Cue, mention: Range) -> bool:
    """Whether a cue is inside brackets that the mention is outside.

    text: The text that the offsets index.
    cue: The cue, usually a terminator such as "except".
    mention: The mention's start and end.
    """
    mention_start, _ = mention
    search_start = max(0, cue.start - _BRACKET_REACH)
    before = text[search_start : cue.start]
    for opening, closing in ("()", "[]"):
        opened_at = before.rfind(opening)
        closed_at = text.find(closing, cue.end, cue.end + _BRACKET_REACH)
        if opened_at > before.rfind(closing) and closed_at >= 0:
            return not search_start + opened_at < mention_start < closed_at
    return False


def _is_unfilled_field(text: str, cue: Cue) -> bool:
    """Several fields that end in a dash, with no plus among them, were never filled in."""
    if cue.custom or not OPEN_FIELD.match(text, cue.start - 1) or "+" in text:
        return False
    return len(OPEN_FIELD.findall(text)) > 1


def _self_cue_reaches(text: str, cue: Cue, mention: Range) -> bool:
    """Whether a cue that negates only itself bears on the mention.

    "Afebrile" and its stem are negated, but "asymptomatic bacteriuria" is a finding. A heading is
    also negated if the cue is its whole answer, as in "ALLERGIES: NKDA".
    """
    start, end = mention
    if cue.start <= start < end <= cue.end:
        return True
    if cue.start < end or not _BEFORE_ANSWER.fullmatch(text, end, cue.start):
        return False
    return bool(_AFTER_ANSWER.match(text, cue.end))


def _points_away(cue: Cue, mention: Range) -> bool:
    start, end = mention
    if cue.label == "PREN":
        return cue.start >= end
    return cue.label == "POSN" and cue.end <= start
