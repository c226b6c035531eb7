"""Giving a span its labels when it may hold an earlier run's, and fields of the user's own."""

from ..types import ENDED, NEGATED, Row, assertion_word, span_field


def with_labels(span: Row, labels: Row) -> Row:
    """A copy of `span` with `labels`, and with nothing left that an earlier run decided.

    A field of the user's own that has the name of a label is kept, with the prefix `input_`.
    """
    earlier = _earlier_fields(span, labels)
    labelled = {}
    for name, value in span.items():
        if name not in earlier:
            is_lost = name in labels and value != labels[name] and not _is_label(value)
            while is_lost and (name in span or name in labelled):
                name = f"input_{name}"
            labelled[name] = value
    return labelled | labels


def _earlier_fields(span: Row, labels: Row) -> set[str]:
    """A model's decision is known by its score and its cue. A true or false alone is a person's."""
    decided = [name for name in span if {*_details(name)} <= span.keys()]
    fields = {field for name in decided for field in (name, *_details(name))}
    if "family" in decided:
        fields |= {"assertion", "section", ENDED}
    # A word that only sums up the flags beside it goes once they say something else.
    sums_up = NEGATED in span and span.get("assertion") == assertion_word(span)
    if sums_up and assertion_word(span | labels) != span["assertion"]:
        fields.add("assertion")
    return fields


def _details(attribute: str) -> tuple[str, str]:
    return span_field(attribute, "score"), span_field(attribute, "cue")


def _is_label(value: object) -> bool:
    """A decision, a cue or nothing: what the user asks the model to give anew."""
    is_cue = isinstance(value, dict) and {"start", "end"} <= value.keys()
    return value is None or isinstance(value, bool) or is_cue
