"""Giving a span its labels when it may hold an earlier run's, and fields of the user's own."""

from ..types import ENDED, NEGATED, Row, assertion_word, span_field


def with_labels(span: Row, labels: Row) -> Row:
    """A copy of a span with new labels, and with nothing left that an earlier run decided.

    span: A mention. A field of the user's own that has a label's name gets the prefix `input_`.
    labels: The fields that the model gives the mention now.
    """
    earlier = _fields_of_earlier_run(span, labels)
    labelled: Row = {}
    for name, value in span.items():
        if name in earlier:
            continue
        would_be_lost = name in labels and value != labels[name] and not _is_replaceable(value)
        if would_be_lost:
            while name in span or name in labelled:
                name = f"input_{name}"
        labelled[name] = value
    return labelled | labels


def _fields_of_earlier_run(span: Row, labels: Row) -> set[str]:
    # A model's decision has a score and a cue beside it. A true or false alone is a person's.
    fields: set[str] = set()
    for name in span:
        score, cue = span_field(name, "score"), span_field(name, "cue")
        if score in span and cue in span:
            fields.update((name, score, cue))
    # A run that decided `family` decided all five attributes, and so wrote these too.
    if "family" in fields:
        fields.update(("assertion", "section", ENDED))
    # An `assertion` that only sums up the span's attributes goes if the new labels change the sum.
    sums_up = NEGATED in span and span.get("assertion") == assertion_word(span)
    if sums_up and assertion_word(span | labels) != span["assertion"]:
        fields.add("assertion")
    return fields


def _is_replaceable(value: object) -> bool:
    """Whether a value is a decision, a cue or null, which the user asks the model to give anew."""
    is_cue = isinstance(value, dict) and "start" in value and "end" in value
    return value is None or isinstance(value, bool) or is_cue
