"""Label rows as negated or not, by a classifier or by rule, so that the two are scored alike."""

from collections.abc import Callable, Sequence
from itertools import chain

from ..formats.rows import ranges_of
from ..lexicon import Lexicon
from ..pipeline.classifier import MentionClassifier
from ..scoring.mentions import MentionScore, score_labels
from ..text.rule import rule_cue
from ..types import NEGATED, Row
from .mention_items import placed_contexts

#: Says of each span of each row whether it is negated.
NegationLabeller = Callable[[Sequence[Row]], list[list[bool]]]


def model_labeller(classifier: MentionClassifier) -> NegationLabeller:
    """Make a labeller that runs a classifier.

    classifier: A `negation_classifier` or `assertion_classifier` component.
    """

    def label(rows: Sequence[Row]) -> list[list[bool]]:
        labels = []
        for assertions in classifier.decide([(row["text"], ranges_of(row)) for row in rows]):
            labels.append([assertion.decisions[NEGATED].holds for assertion in assertions])
        return labels

    return label


def rule_labeller(lexicon: Lexicon) -> NegationLabeller:
    """Make a labeller that uses no model, only the positions of a lexicon's cues.

    lexicon: The cues and headings of the rows' language.
    """

    def label_row(row: Row) -> list[bool]:
        labels = [False] * len(row["spans"])
        for placed in placed_contexts(row, lexicon, gate=True):
            for position, index in enumerate(placed.mention_indices):
                labels[index] = rule_cue(placed.context, position) is not None
        return labels

    def label(rows: Sequence[Row]) -> list[list[bool]]:
        return [label_row(row) for row in rows]

    return label


def score_rows(label: NegationLabeller, rows: Sequence[Row]) -> MentionScore:
    """Score a labeller against some rows' own labels of negation.

    label: What `model_labeller` or `rule_labeller` gave.
    rows: Rows whose spans all have `negated`.
    """
    gold = [span[NEGATED] for row in rows for span in row["spans"]]
    return score_labels(gold, chain.from_iterable(label(rows)))
