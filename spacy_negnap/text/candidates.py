"""Which cues the lexicon allows to bear on a mention. The model chooses among them."""

import re
from collections.abc import Sequence

from ..lexicon import NEGATING_LABELS, Cue
from ..types import NEGATED, Range
from .lines import OPEN_FIELD

_SEPARATING_DASH = re.compile(r"(?<=\w )[-–—] \w")
_BEFORE_ANSWER = re.compile(r"(?: \w{1,12})? ?[-:\n][\s,-]*")
_AFTER_ANSWER = re.compile(r"[\s.,]*\Z")
_LONGEST_ASIDE = 200


def candidate_cues(
    text: str, cues: Sequence[Cue], mention: Range, attribute: str = NEGATED
) -> tuple[int, ...]:
    """The indices of the cues that could give a mention an attribute."""
    start, end = mention
    own = [(index, cue) for index, cue in enumerate(cues) if cue.attribute == attribute]
    earliest, latest = 0, len(text)
    for _, wall in own:
        if wall.label == "TERM" and not is_aside(text, wall, mention):
            if wall.end <= start:
                earliest = max(earliest, wall.end)
            elif wall.start >= end:
                latest = min(latest, wall.start)
    allowed = []
    for index, cue in own:
        before, after = cue.end <= start, cue.start >= end
        if cue.label not in NEGATING_LABELS or cue.start < earliest or cue.end > latest:
            continue
        if is_separator(text, cue, "+" in text) or _is_blank(text, cue):
            continue
        # "Afebrile" and its stem are negated. "Asymptomatic bacteriuria" is a finding.
        if cue.label == "SELF" and not cue.start <= start < end <= cue.end:
            # But a heading takes its answer: "ALLERGIES: NKDA".
            is_answer = after and _BEFORE_ANSWER.fullmatch(text, end, cue.start)
            if not is_answer or not _AFTER_ANSWER.match(text, cue.end):
                continue
        # The model knows that "denies" can follow its mention. A user's cue points one way.
        if cue.custom and (cue.label == "PREN" and after or cue.label == "POSN" and before):
            continue
        allowed.append(index)
    return tuple(allowed)


def is_separator(text: str, cue: Cue, beside_plus: bool) -> bool:
    """In "Skin - warm" the dash is a separator. It is a minus sign only beside a plus."""
    return not beside_plus and not cue.custom and bool(_SEPARATING_DASH.match(text, cue.start))


def _is_blank(text: str, cue: Cue) -> bool:
    """Several fields that end in a dash, with no plus among them, were never filled in."""
    if cue.custom or not OPEN_FIELD.match(text, cue.start - 1) or "+" in text:
        return False
    return len(OPEN_FIELD.findall(text)) > 1


def is_aside(text: str, cue: Cue, mention: Range) -> bool:
    """Whether a cue is inside brackets that the mention is outside."""
    before = text[max(0, cue.start - _LONGEST_ASIDE) : cue.start]
    for opening, closing in ("()", "[]"):
        last = text.find(closing, cue.end, cue.end + _LONGEST_ASIDE)
        if (opened := before.rfind(opening)) > before.rfind(closing) and last >= 0:
            return not cue.start - len(before) + opened < mention[0] < last
    return False
