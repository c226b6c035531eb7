"""What the lexicon alone makes of a mention. It checks a teacher, and is the rule baseline."""

from ..lexicon import Cue
from ..types import NEGATED, Range
from .contexts import Context

_STOPPING_LABELS = ("SHIFT", "PSEUDO", "AFFIRM")
_WORDS_BEFORE_POSN = 3


def rule_cue(context: Context, mention: int) -> Cue | None:
    """The cue that negates a mention by its position, or None if no cue does.

    PREN reaches forward to the next terminator or pseudo-cue, and POSN reaches back a few words.

    context: The mention's context.
    mention: The mention's index among the context's mentions.
    """
    stops = [
        cue for cue in context.cues if cue.attribute == NEGATED and cue.label in _STOPPING_LABELS
    ]
    for index in reversed(context.candidates[mention]):
        cue = context.cues[index]
        if cue.label != "WEAK" and _reaches(cue, context.mentions[mention], context.text, stops):
            return cue
    return None


def _reaches(cue: Cue, mention: Range, text: str, stops: list[Cue]) -> bool:
    start, end = mention
    if cue.start < end and start < cue.end:
        return True
    is_before = cue.end <= start
    gap_start, gap_end = (cue.end, start) if is_before else (end, cue.start)
    if any(gap_start <= stop.start < gap_end for stop in stops):
        return False

    between = text[gap_start:gap_end]
    if not is_before:
        is_near = len(between.split()) <= _WORDS_BEFORE_POSN and "," not in between
        return cue.label == "POSN" and is_near
    if cue.label == "UNTICKED":
        return not between.strip()
    return cue.label == "PREN"
