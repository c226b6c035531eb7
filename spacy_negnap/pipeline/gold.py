"""Gold labels on spaCy Examples, and the classifiers' scorers."""

from collections.abc import Iterable, Mapping
from typing import Any

from spacy.tokens import Doc, Span
from spacy.training import Example

from ..scoring.mentions import score_labels
from ..types import ATTRIBUTES, NEGATED, Row, extension_stem


def gold_spans(example: Example, names: Mapping[str, str]) -> list[Row]:
    """Each labelled span of an Example's reference, once, as mention JSONL has it.

    Offsets are those of the predicted Doc, and spans that cannot be aligned are left out.

    example: The Example. Its entities and all its span groups are read.
    names: The name of each attribute's extension. A label that is not set there is read under
        the attribute's own name.
    """
    same_text = example.reference.text == example.predicted.text
    by_offsets = {}
    for span in _all_spans(example.reference):
        labels = _labels_of(span, names)
        aligned = [span] if same_text else example.get_aligned_spans_y2x([span])
        if not labels or not aligned:
            continue
        start, end = aligned[0].start_char, aligned[0].end_char
        row: Row = {"start": start, "end": end, **labels}
        if same_text and span._.negation_cue_offsets:
            cue_start, cue_end = span._.negation_cue_offsets
            row["cue"] = {"start": cue_start, "end": cue_end}
        by_offsets[start, end] = row
    return list(by_offsets.values())


def _all_spans(doc: Doc) -> list[Span]:
    spans = list(doc.ents)
    for group in doc.spans.values():
        spans.extend(group)
    return spans


def _labels_of(span: Span, names: Mapping[str, str]) -> dict[str, bool]:
    labels = {}
    for attribute, name in names.items():
        for extension in (name, attribute):
            label = span._.get(extension) if Span.has_extension(extension) else None
            if label is not None:
                labels[attribute] = bool(label)
                break
    return labels


def score_assertions(
    examples: Iterable[Example], *, extension_names: Mapping[str, str] | None = None, **kwargs: Any
) -> dict[str, float | None]:
    """Score each attribute. Nothing is taken to hold of a gold mention that was not assessed.

    examples: Examples that the pipeline has run on.
    extension_names: The name of each attribute's extension. None means the five, by their own.
    **kwargs: spaCy's settings for other scorers, which are not used.
    RETURNS: Each attribute's precision, recall and F1, and as `assertion_acc` the share of
        mentions with every labelled attribute right. A measure that has no gold is None.
    """
    names = extension_names or {attribute: attribute for attribute in ATTRIBUTES}
    gold_labels: dict[str, list[bool]] = {attribute: [] for attribute in names}
    predicted_labels: dict[str, list[bool]] = {attribute: [] for attribute in names}
    all_right = []
    for example in examples:
        spans = {(span.start_char, span.end_char): span for span in _all_spans(example.predicted)}
        for gold in gold_spans(example, names):
            span = spans.get((gold["start"], gold["end"]))
            is_right = []
            for attribute, name in names.items():
                if attribute in gold:
                    predicted = span is not None and bool(span._.get(name))
                    gold_labels[attribute].append(gold[attribute])
                    predicted_labels[attribute].append(predicted)
                    is_right.append(predicted == gold[attribute])
            all_right.append(all(is_right))

    scores = {"assertion_acc": all_right.count(True) / len(all_right) if all_right else None}
    for attribute in names:
        score = score_labels(gold_labels[attribute], predicted_labels[attribute])
        for measure, value in (("p", score.precision), ("r", score.recall), ("f", score.f1)):
            scores[f"{extension_stem(attribute)}_{measure}"] = (
                value if gold_labels[attribute] else None
            )
    return scores


def score_negation(
    examples: Iterable[Example], *, extension_name: str = NEGATED, **kwargs: Any
) -> dict[str, float | None]:
    """Score negation alone, as `negation_p`, `negation_r` and `negation_f`.

    examples: Examples that the pipeline has run on.
    extension_name: The Span extension that has the label.
    **kwargs: spaCy's settings for other scorers, which are not used.
    """
    scores = score_assertions(examples, extension_names={NEGATED: extension_name})
    del scores["assertion_acc"]
    return scores
