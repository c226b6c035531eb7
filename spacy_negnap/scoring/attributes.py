"""Scores of all the attributes of mentions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..formats.rows import gold_labels
from ..types import ATTRIBUTES, NEGATED, OTHER_SENSE, Row, assertion_word, span_field
from .mentions import MentionScore, score_labels
from .rates import ratio, wilson_interval

_GoldAndPredicted = tuple[bool, bool]


class Comparison(NamedTuple):
    """One mention's gold labels beside its predicted labels.

    pairs: The gold and the predicted value of each attribute that has both.
    present: Whether the finding is present, by the gold labels and by the predicted ones. It is
        None unless all the built-in attributes are in `pairs`.
    """

    pairs: dict[str, _GoldAndPredicted]
    present: _GoldAndPredicted | None

    @classmethod
    def of(cls, truth: Row, predicted: Row) -> "Comparison":
        """Compare two spans of mention JSON that are for the same mention.

        truth: The span with the gold labels. An attribute that it lacks is not compared.
        predicted: The span with a model's labels. An attribute with no score is not compared.
        """
        scored = [name for name in predicted if span_field(name, "score") in predicted]
        gold = gold_labels(truth, scored)
        predictions = {name: bool(predicted[name]) for name in gold}
        pairs = {name: (gold[name], predictions[name]) for name in gold}
        if not all(name in gold for name in ATTRIBUTES):
            return cls(pairs, None)
        # This reads `truth` and not `gold`, so that words in another sense count as not present
        # even where the model has no `other_sense`.
        return cls(pairs, (_is_present(truth), _is_present(predictions)))

    @property
    def is_right(self) -> bool:
        """Whether every compared attribute was predicted rightly."""
        return all(gold == predicted for gold, predicted in self.pairs.values())


def _is_present(labels: Row) -> bool:
    return assertion_word(labels) == "present" and labels.get(OTHER_SENSE) is not True


@dataclass(frozen=True)
class Scores:
    """The scores of a set of mentions.

    attributes: The score of `negated`, and of each other attribute that any mention has labelled.
    mentions: The number of mentions that were scored.
    right: The number of mentions on which every labelled attribute is right.
    present: The score for telling that a finding is present, which means that no built-in
        attribute is true. It counts only the mentions that have all of those labelled, and is None
        if there are no such mentions.
    """

    attributes: dict[str, MentionScore]
    mentions: int
    right: int
    present: MentionScore | None = None

    @classmethod
    def of(cls, mentions: list[Comparison]) -> "Scores":
        """Add up the comparisons of some mentions.

        mentions: One comparison for each mention.
        """
        # The built-in attributes are put in first, so that they are reported first.
        pairs_by_attribute: dict[str, list[_GoldAndPredicted]] = {name: [] for name in ATTRIBUTES}
        for mention in mentions:
            for name, pair in mention.pairs.items():
                pairs_by_attribute.setdefault(name, []).append(pair)
        attributes = {
            name: _score(pairs)
            for name, pairs in pairs_by_attribute.items()
            if pairs or name == NEGATED
        }
        right = sum(1 for mention in mentions if mention.is_right)
        present_pairs = [mention.present for mention in mentions if mention.present]
        present = _score(present_pairs) if present_pairs else None
        return cls(attributes, len(mentions), right, present)

    def to_dict(self) -> dict[str, Any]:
        """Give the scores for JSON, with 95% intervals for precision and recall.

        RETURNS: The score of `negated` at the top level. If other attributes were scored, there
            are also `all_right`, `attributes` and any `present`.
        """
        scores = {name: _with_intervals(score) for name, score in self.attributes.items()}
        result = dict(scores[NEGATED])
        if len(scores) > 1:
            result["all_right"] = ratio(self.right, self.mentions)
            result["attributes"] = scores
            if self.present:
                result["present"] = _with_intervals(self.present)
        return result


def _score(pairs: list[_GoldAndPredicted]) -> MentionScore:
    return score_labels((gold for gold, _ in pairs), (predicted for _, predicted in pairs))


def _with_intervals(score: MentionScore) -> dict[str, Any]:
    return {
        **score.to_dict(),
        "precision_interval": wilson_interval(score.tp, score.tp + score.fp),
        "recall_interval": wilson_interval(score.tp, score.tp + score.fn),
    }
