"""Labelled notes and a run's settings, as the JSON that a page's scripts read."""

from collections.abc import Sequence
from itertools import product

from ..digests import digest_of
from ..lang import DEFAULT_LANGUAGE
from ..text.mention_sentences import sentence_ranges
from ..types import (
    ATTRIBUTES,
    DEFAULT_LABEL,
    READ_AS,
    Row,
    assertion_word,
    scored_attributes,
    span_field,
)

#: How many characters of a digest make a key that decisions are stored under.
KEY_LENGTH = 16


def settings_json(attributes: Sequence[str], threshold: float) -> Row:
    """The settings that a page's scripts start from.

    attributes: The attributes to review.
    threshold: The score from which an attribute holds.
    """
    # A script reads a mention's five answers as a binary number, and finds its assertion there.
    words = [
        assertion_word(dict(zip(ATTRIBUTES, answers, strict=True)))
        for answers in product((False, True), repeat=len(ATTRIBUTES))
    ]
    return {"attributes": attributes, "threshold": threshold, "builtIn": ATTRIBUTES, "words": words}


def note_json(row: Row, language: str = DEFAULT_LANGUAGE) -> Row:
    """A note with only what a page shows or hands back, so that other patient fields stay out.

    row: A labelled row.
    language: The code of the language whose rules find the sentences, unless the row has `read_as`.
    """
    kept = row["kept"] if isinstance(row.get("kept"), dict) else {}
    sentences = sentence_ranges(row["text"], row["spans"], row.get(READ_AS, language))
    spans = [
        {**_span_json(span), "sentence": sentence}
        for span, sentence in zip(row["spans"], sentences, strict=True)
    ]
    return {
        **_identity(row),
        "key": note_key(row),
        "kept": [(name, "" if cell is None else str(cell)) for name, cell in kept.items()],
        "spans": spans,
    }


def note_key(row: Row) -> str:
    """What decisions on a note are stored under, so that they follow it to any page that has it.

    row: A row. Only its id, text and column count.
    """
    return digest_of(_identity(row))[:KEY_LENGTH]


def _identity(row: Row) -> Row:
    return {"id": str(row["id"]), "text": row["text"], **_given_fields(row, ["column"])}


def _span_json(span: Row) -> Row:
    decisions = {}
    # A boolean with no score is the input's own label, and not the model's.
    for name in scored_attributes(span):
        cue = span.get(span_field(name, "cue"))
        cue_range = [cue["start"], cue["end"]] if cue else None
        decisions[name] = [span[name], span[span_field(name, "score")], cue_range]
    return {
        "start": span["start"],
        "end": span["end"],
        "label": span.get("label") or DEFAULT_LABEL,
        "model": decisions,
        **_given_fields(span, ["concept_id", "section"]),
    }


def _given_fields(fields: Row, names: Sequence[str]) -> dict[str, str]:
    """The named fields as text, less those that are missing or null."""
    return {name: str(fields[name]) for name in names if fields.get(name) is not None}
