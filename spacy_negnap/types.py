"""The plain types that every package shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

#: A start and an end. The end is not included, as in a slice.
Range = tuple[int, int]
#: A note with its mentions, as one line of mention JSONL holds them, or another JSON object.
Row = dict[str, Any]
#: The words of a cue, a scope or an event, by their position in the sentence. A value is the whole
#: word, or only the part that belongs, such as the "un" of "unfit".
Cells = dict[int, str]
#: A component's `lexicon` setting: a path, a dict of phrases by label, or a list of those.
LexiconSetting = str | Path | list[str | Path | dict[str, list[str]]] | dict[str, list[str]] | None

#: The label of a term or a mention that was given none.
DEFAULT_LABEL = "MENTION"

NEGATED = "negated"
#: The built-in attributes. Each is true or false for a mention.
ATTRIBUTES = (NEGATED, "uncertain", "hypothetical", "historical", "family")
#: An attribute that a model can be taught: the words are not the condition ("ST depression").
OTHER_SENSE = "other_sense"
#: The field of a row that names the note's language, if that differs from the run's language.
READ_AS = "read_as"
#: The field of a negated span that is true if the patient had the finding and it has ended.
ENDED = "ended"
# A mention's assertion is the word for the first of these attributes that is true.
_ASSERTION_WORDS = {
    "family": "family",
    "hypothetical": "hypothetical",
    "uncertain": "possible",
    NEGATED: "absent",
    "historical": "historical",
}
#: A note's status for a label is the first of these that any mention with the label has.
STATUSES = ("present", "historical", "possible", "absent", "hypothetical", "family")
#: For a kind of section, the attribute whose cue the section's heading can be.
SECTION_ATTRIBUTES: dict[str | None, str] = {
    "family_history": "family",
    "past_history": "historical",
    "social_history": "historical",
    "differential": "uncertain",
    "indication": "uncertain",
    "allergies": "hypothetical",
    "immunizations": "hypothetical",
    "instructions": "hypothetical",
    "risks": "hypothetical",
}


def extension_stem(attribute: str) -> str:
    """Give the start of the names of an attribute's score and cue, as in `negation_score`.

    attribute: A built-in or a taught attribute, such as "negated".
    """
    return "negation" if attribute == NEGATED else attribute


def span_field(attribute: str, name: str) -> str:
    """Name the field of a span in mention JSON that holds one detail of an attribute.

    attribute: A built-in or a taught attribute.
    name: The detail: "score", "cue" or "gold".
    RETURNS: The detail alone for `negated`, and otherwise a name such as "family_score".
    """
    return name if attribute == NEGATED else f"{attribute}_{name}"


def scored_attributes(span: Mapping[str, Any]) -> list[str]:
    """List the attributes that a model has decided for a span, with the built-in ones first.

    span: A span of mention JSON.
    """
    taught = [name for name in span if name not in ATTRIBUTES and f"{name}_cue" in span]
    return [name for name in (*ATTRIBUTES, *taught) if span_field(name, "score") in span]


def assertion_word(flags: Mapping[str, Any]) -> str:
    """Sum up a mention's attributes in one word, such as "absent" or "present".

    flags: Whether each attribute is true. A missing attribute counts as false.
    """
    for attribute, word in _ASSERTION_WORDS.items():
        if flags.get(attribute):
            return word
    return "present"


def status_of(span: Mapping[str, Any]) -> str:
    """Give the status that a mention counts as in a table of notes or patients.

    span: A labelled span of mention JSON.
    RETURNS: The mention's assertion, except that a finding which has ended is "historical",
        because the patient once had it.
    """
    word = assertion_word(span)
    if word == "absent" and span.get(ENDED):
        return "historical"
    return word


def patient_has_or_had(span: Mapping[str, Any]) -> bool:
    """Tell whether a term "exists", as OMOP and cnlp_transformers use that word.

    span: A labelled span of mention JSON.
    """
    return status_of(span) in ("present", "historical")


class Assessment(NamedTuple):
    """What `negation_classifier.assess` gives for one mention.

    negated: Whether the mention is negated.
    score: The probability that the mention is negated.
    cue: The cue's character offsets in the text. It is None unless the mention is negated.
    """

    negated: bool
    score: float
    cue: Range | None


class Decision(NamedTuple):
    """What a model decided about one attribute of one mention.

    holds: Whether the attribute is true.
    score: The probability that the attribute is true.
    cue: The character offsets of the cue or heading that the decision rests on. It is None
        unless the attribute is true.
    """

    holds: bool
    score: float
    cue: Range | None


class Assertion(NamedTuple):
    """What `assertion_classifier.assess` gives for one mention.

    decisions: The decision for each attribute, by the attribute's name.
    section_kind: The kind of section that the mention is in, or None if that is not known.
    """

    decisions: dict[str, Decision]
    section_kind: str | None = None

    @property
    def word(self) -> str:
        """The decisions summed up in one word, such as "absent" or "present"."""
        return assertion_word({name: decision.holds for name, decision in self.decisions.items()})


@dataclass(frozen=True)
class NegationCells:
    """One negation in a `Sentence`, as three columns of a *SEM 2012 file hold it.

    cue: The words, or the affix, that negate.
    scope: The words that are negated.
    event: The negated event or property, if one is marked.
    """

    cue: Cells
    scope: Cells = field(default_factory=dict)
    event: Cells = field(default_factory=dict)


@dataclass(frozen=True)
class Sentence:
    """A tokenized sentence with its negations, as scope corpora and scope models use it.

    words: The text of each token.
    negations: One item for each cue.
    tags: Each word's part-of-speech tag, if the source has tags.
    lemmas: Each word's lemma, if the source has lemmas.
    syntax: Each word's part of the parse tree, if the source has a parse.
    document: The name of the document that the sentence is from.
    number: The sentence's number in the document, as the source writes it.
    """

    words: list[str]
    negations: list[NegationCells] = field(default_factory=list)
    tags: list[str] | None = None
    lemmas: list[str] | None = None
    syntax: list[str] | None = None
    document: str = "_"
    number: str = "0"
