"""Scores of one boolean attribute of mentions."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from .rates import precision_recall_f1, ratio


class MentionScore(NamedTuple):
    """How well one attribute was predicted. True is the positive class, and rates are 0 to 1.

    precision: The share of the mentions predicted true that are true.
    recall: The share of the true mentions that were predicted true.
    f1: The harmonic mean of precision and recall.
    accuracy: The share of all mentions that were predicted rightly.
    mentions: The number of mentions that were scored.
    tp: The number of true positives.
    fp: The number of false positives.
    fn: The number of false negatives.
    tn: The number of true negatives.
    """

    precision: float
    recall: float
    f1: float
    accuracy: float
    mentions: int
    tp: int
    fp: int
    fn: int
    tn: int

    def to_dict(self) -> dict[str, float]:
        """Give the fields by name, for JSON."""
        return self._asdict()


def score_labels(gold: Iterable[bool], predicted: Iterable[bool]) -> MentionScore:
    """Score the predictions for one attribute.

    gold: The right label of each mention.
    predicted: The predicted label of each mention, in the same order. There must be as many.
    """
    counts = Counter(zip(map(bool, gold), map(bool, predicted), strict=True))
    tp = counts[True, True]
    fp = counts[False, True]
    fn = counts[True, False]
    tn = counts[False, False]
    mentions = counts.total()
    precision, recall, f1 = precision_recall_f1(tp, fp, fn)
    accuracy = ratio(tp + tn, mentions)
    return MentionScore(precision, recall, f1, accuracy, mentions, tp, fp, fn, tn)
