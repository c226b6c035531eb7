"""The plain types that every package shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Range = tuple[int, int]
Row = dict[str, Any]
"""A note with its mentions, as one line of mention JSONL holds them."""
Cells = dict[int, str]
"""The words that take part, by position. A value is the word, or the part of it that counts."""
LexiconSetting = str | Path | list[str | Path | dict[str, list[str]]] | dict[str, list[str]] | None

DEFAULT_LABEL = "MENTION"

NEGATED = "negated"
ATTRIBUTES = (NEGATED, "uncertain", "hypothetical", "historical", "family")
#: An attribute that a model can be taught: the words are not the condition ("ST depression").
OTHER_SENSE = "other_sense"
#: The field of a row that names the language that it was read in, where that was not the run's.
READ_AS = "read_as"
#: The field of a negated span that says that the finding was there, and has ended.
ENDED = "ended"
# The first attribute that holds gives a mention its one word.
_ASSERTION_WORDS = {
    "family": "family",
    "hypothetical": "hypothetical",
    "uncertain": "possible",
    NEGATED: "absent",
    "historical": "historical",
}
# A note's status for a label is the first of these that any of its mentions has.
STATUSES = ("present", "historical", "possible", "absent", "hypothetical", "family")
# The attribute for which a section's heading can be named as the reason.
SECTION_ATTRIBUTES: dict[str | None, str] = {
    "family_history": "family",
    **dict.fromkeys(("past_history", "social_history"), "historical"),
    **dict.fromkeys(("differential", "indication"), "uncertain"),
    **dict.fromkeys(("allergies", "immunizations", "instructions", "risks"), "hypothetical"),
}


def stem_of(attribute: str) -> str:
    """How the names of an attribute's score and cue begin."""
    return "negation" if attribute == NEGATED else attribute


def span_field(attribute: str, name: str) -> str:
    """Where mention JSON has an attribute's `score`, `cue` or `gold`."""
    return name if attribute == NEGATED else f"{attribute}_{name}"


def scored_attributes(span: Mapping[str, Any]) -> list[str]:
    """The attributes that a model has decided for a span: of the five, and then its own."""
    own = [name for name in span if name not in ATTRIBUTES and f"{name}_cue" in span]
    return [name for name in (*ATTRIBUTES, *own) if span_field(name, "score") in span]


def assertion_word(flags: Mapping[str, Any]) -> str:
    return next((word for name, word in _ASSERTION_WORDS.items() if flags.get(name)), "present")


def status_of(span: Mapping[str, Any]) -> str:
    """What a mention counts as in a table of notes or patients. What has ended, they had."""
    word = assertion_word(span)
    return "historical" if word == "absent" and span.get(ENDED) else word


def patient_has_or_had(span: Mapping[str, Any]) -> bool:
    """What OMOP and cnlp_transformers mean when they say that a term exists."""
    return status_of(span) in ("present", "historical")


class Assessment(NamedTuple):
    """`cue` is in characters, and is None unless the mention is negated."""

    negated: bool
    score: float
    cue: Range | None


class Decision(NamedTuple):
    """One attribute of a mention. `cue` is the cue or heading that it rests on, if it holds."""

    holds: bool
    score: float
    cue: Range | None


class Assertion(NamedTuple):
    """A mention's decisions by attribute, and the kind of section that it is in."""

    decisions: dict[str, Decision]
    section_kind: str | None = None

    @property
    def word(self) -> str:
        return assertion_word({name: decision.holds for name, decision in self.decisions.items()})


@dataclass(frozen=True)
class NegationCells:
    cue: Cells
    scope: Cells = field(default_factory=dict)
    event: Cells = field(default_factory=dict)


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    negations: list[NegationCells] = field(default_factory=list)
    tags: list[str] | None = None
    lemmas: list[str] | None = None
    syntax: list[str] | None = None
    document: str = "_"
    number: str = "0"
