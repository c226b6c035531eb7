"""Scores of all the attributes of mentions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..formats.rows import gold_labels
from ..types import ATTRIBUTES, NEGATED, OTHER_SENSE, Row, assertion_word, span_field
from .mentions import MentionScore, score_labels
from .rates import ratio, wilson_interval

#: A gold value and a predicted one.
_Pair = tuple[bool, bool]


class Comparison(NamedTuple):
    """One mention's pair for each attribute that is both labelled and predicted."""

    pairs: dict[str, _Pair]
    #: Whether it is present, if all five attributes are labelled.
    present: _Pair | None

    @classmethod
    def of(cls, truth: Row, predicted: Row) -> "Comparison":
        """Compare a labelled span, `truth`, with the labels and scores that are `predicted`."""
        scored = [name for name in predicted if span_field(name, "score") in predicted]
        gold = gold_labels(truth, scored)
        found = {name: bool(predicted[name]) for name in gold}
        pairs = {name: (gold[name], found[name]) for name in gold}
        if not gold.keys() >= set(ATTRIBUTES):
            return cls(pairs, None)
        # Another sense of the words is not present, even for a model that cannot tell.
        return cls(pairs, (_is_present(truth), _is_present(found)))

    @property
    def is_right(self) -> bool:
        return all(gold == found for gold, found in self.pairs.values())


def _is_present(labels: Row) -> bool:
    return assertion_word(labels) == "present" and labels.get(OTHER_SENSE) is not True


@dataclass(frozen=True)
class Scores:
    """`negated` is always among the attributes, and the others are where they are labelled."""

    attributes: dict[str, MentionScore]
    mentions: int
    #: The mentions on which every labelled attribute is right.
    right: int
    #: For the class of which none of the five holds, among the mentions that have them all.
    present: MentionScore | None = None

    @classmethod
    def of(cls, mentions: list[Comparison]) -> "Scores":
        labelled = (name for mention in mentions for name in mention.pairs)
        attributes = {}
        for name in dict.fromkeys([*ATTRIBUTES, *labelled]):
            pairs = [mention.pairs[name] for mention in mentions if name in mention.pairs]
            if pairs or name == NEGATED:
                attributes[name] = _score(pairs)
        right = sum(mention.is_right for mention in mentions)
        present = [mention.present for mention in mentions if mention.present]
        return cls(attributes, len(mentions), right, _score(present) if present else None)

    def to_dict(self) -> dict[str, Any]:
        scores = {name: _with_intervals(score) for name, score in self.attributes.items()}
        if len(scores) == 1:
            return scores[NEGATED]
        all_right = ratio(self.right, self.mentions)
        present = {"present": _with_intervals(self.present)} if self.present else {}
        return {**scores[NEGATED], "all_right": all_right, "attributes": scores, **present}


def _score(pairs: list[_Pair]) -> MentionScore:
    return score_labels((gold for gold, _ in pairs), (found for _, found in pairs))


def _with_intervals(score: MentionScore) -> dict[str, Any]:
    return {
        **score.to_dict(),
        "precision_interval": wilson_interval(score.tp, score.tp + score.fp),
        "recall_interval": wilson_interval(score.tp, score.tp + score.fn),
    }
