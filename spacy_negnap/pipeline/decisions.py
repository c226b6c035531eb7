"""From a network's predictions for contexts to the decisions on each mention of each note."""

from collections.abc import Sequence

from ..ml.mention.predictions import NO_CUE, MentionPredictions
from ..text.contexts import PlacedContext
from ..types import NEGATED, SECTION_ATTRIBUTES, Assertion, Decision, Range

_SCORE_DIGITS = 6
# The decision on a mention that the network never saw, because it is blank or was gated out.
_UNREAD = Decision(holds=False, score=0.0, cue=None)


def to_assertions(
    predictions: MentionPredictions,
    contexts: Sequence[Sequence[PlacedContext]],
    mentions: Sequence[Sequence[Range]],
    attributes: Sequence[str],
    *,
    threshold: float,
    gate: bool,
) -> list[list[Assertion]]:
    """Apply the threshold to each prediction, and hand the result to its mention.

    predictions: A row for each mention of each context, in order.
    contexts: Each note's contexts.
    mentions: Each note's mentions. Every attribute is false for a mention that is in no context.
    attributes: The attributes of the predictions' columns.
    threshold: The score from which an attribute holds.
    gate: Whether a mention that no cue could negate scores 0 for negation.
    RETURNS: For each note, an assertion for each of its mentions.
    """
    unread = Assertion(dict.fromkeys(attributes, _UNREAD))
    results = [[unread] * len(of_note) for of_note in mentions]
    rows = zip(predictions.scores.tolist(), predictions.cues.tolist(), strict=True)
    for assertions, its_contexts in zip(results, contexts, strict=True):
        for placed in its_contexts:
            for position, mention_index in enumerate(placed.mention_indices):
                scores, best_candidates = next(rows)
                is_gated = gate and not placed.context.candidates[position]
                decisions = {}
                for attribute, score, best in zip(attributes, scores, best_candidates, strict=True):
                    if is_gated and attribute == NEGATED:
                        score = 0.0
                    # A gated mention must stay false even if the threshold is 0.
                    holds = score >= threshold and score > 0
                    cue = _cue_offsets(placed, position, attribute, best) if holds else None
                    decisions[attribute] = Decision(holds, round(score, _SCORE_DIGITS), cue)
                assertions[mention_index] = Assertion(decisions, placed.context.section)
    return results


def _cue_offsets(
    placed: PlacedContext, position: int, attribute: str, candidate: int
) -> Range | None:
    """Where in the note the chosen cue is, or else the heading that gives the attribute.

    position: The mention's index among the context's mentions.
    candidate: The chosen cue's index among the mention's candidate cues, or `NO_CUE`.
    """
    if candidate != NO_CUE:
        cue_indices = placed.context.candidates_for(attribute)[position]
        cue = placed.cues[cue_indices[candidate]]
        return cue.start, cue.end
    if SECTION_ATTRIBUTES.get(placed.context.section) == attribute:
        return placed.heading
    return None
