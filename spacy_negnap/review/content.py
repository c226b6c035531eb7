"""Labelled notes and a run's settings, as the JSON that a page's scripts read."""

from collections.abc import Sequence
from itertools import product

from ..batch.journal import digest_of
from ..batch.sentences import sentence_ranges
from ..lang import DEFAULT_LANGUAGE
from ..types import (
    ATTRIBUTES,
    DEFAULT_LABEL,
    READ_AS,
    Row,
    assertion_word,
    scored_attributes,
    span_field,
)

KEY_LENGTH = 16


def settings_json(attributes: Sequence[str], threshold: float) -> Row:
    """For `new Run(settings)`: the `attributes` to review, and the score from which one holds."""
    # The assertion for each set of answers to the five, read as a binary number.
    answers = product((False, True), repeat=len(ATTRIBUTES))
    words = [assertion_word(dict(zip(ATTRIBUTES, flags, strict=True))) for flags in answers]
    return {"attributes": attributes, "threshold": threshold, "builtIn": ATTRIBUTES, "words": words}


def note_json(row: Row, language: str = DEFAULT_LANGUAGE) -> Row:
    """For `mentionsOf(notes)`: a labelled `row`, whose sentences are found as `language` has them.

    It has only what a page shows or hands back, so that other patient fields stay out of it.
    """
    kept = row["kept"] if isinstance(row.get("kept"), dict) else {}
    sentences = sentence_ranges(row["text"], row["spans"], row.get(READ_AS, language))
    spans = zip(row["spans"], sentences, strict=True)
    return {
        **_identity(row),
        "key": note_key(row),
        "kept": [(name, "" if cell is None else str(cell)) for name, cell in kept.items()],
        "spans": [{**_span(span), "sentence": sentence} for span, sentence in spans],
    }


def note_key(row: Row) -> str:
    """Decisions are stored under this, so they follow a `row`'s note to any page that has it."""
    return digest_of(_identity(row))[:KEY_LENGTH]


def _identity(row: Row) -> Row:
    return {"id": str(row["id"]), "text": row["text"], **_texts(row, "column")}


def _span(span: Row) -> Row:
    model = {}
    # A boolean with no score is the input's own label, and not the model's.
    for name in scored_attributes(span):
        cue = span.get(span_field(name, "cue"))
        cue_range = cue and [cue["start"], cue["end"]]
        model[name] = [span[name], span[span_field(name, "score")], cue_range]
    place = {"start": span["start"], "end": span["end"]}
    label = span.get("label") or DEFAULT_LABEL
    return {**place, "label": label, "model": model, **_texts(span, "concept_id", "section")}


def _texts(fields: Row, *names: str) -> dict[str, str]:
    return {name: str(fields[name]) for name in names if fields.get(name) is not None}
