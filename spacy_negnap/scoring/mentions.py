"""Precision, recall and F1 of the negated class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class MentionScore:
    """Counts with "negated" as the positive class. A ratio with nothing to count is 0."""

    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def mentions(self) -> int:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def precision(self) -> float:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def accuracy(self) -> float:
        return _ratio(self.tp + self.tn, self.mentions)

    def to_dict(self) -> dict[str, float]:
        names = ("precision", "recall", "f1", "accuracy", "mentions")
        return {name: getattr(self, name) for name in names} | asdict(self)


def score_labels(gold: Sequence[bool], predicted: Sequence[bool]) -> MentionScore:
    """Score two equally long lists of labels."""
    pairs = Counter(zip(map(bool, gold), map(bool, predicted), strict=True))
    return MentionScore(
        tp=pairs[True, True], fp=pairs[False, True], fn=pairs[True, False], tn=pairs[False, False]
    )
