"""Scores each pair of a mention and a cue, so that a decision rests on a cue that can be named.

A head gives each mention a row of logits: no cue in particular, and then each candidate cue.
The log-odds of its attribute are the log-sum-exp of the row.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...types import Range
from ..arrays import Array, Weights, gelu, join, linear, range_means, stack
from ..encoder.wordpieces import Ints

# The logit of a pair that is not allowed. Finite, so that no gradient becomes NaN.
IMPOSSIBLE = -1e4
_DISTANCES = np.array([-32, -16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17, 33])
_CUE_LOSS_WEIGHT = 0.3

Candidates = list[list[Range | None]]
"""Each mention's cues. One that was cropped away is None."""


class Target(NamedTuple):
    """What a head should say: a probability, and its column in the row, or -1 if unknown."""

    label: float
    column: int = -1


def build_head(width: int, hidden: int) -> Any:
    from torch import nn

    head = nn.ModuleDict(
        {
            "mention": nn.Linear(3 * width, hidden),
            "cue": nn.Linear(width, hidden),
            # One row for each distance, and a last one for having no cue.
            "distance": nn.Embedding(len(_DISTANCES) + 2, hidden),
            "pair": nn.Linear(3 * hidden, hidden),
            "output": nn.Linear(hidden, 1),
        }
    )
    nn.init.normal_(head.get_parameter("distance.weight"), std=0.02)
    nn.init.constant_(head.get_parameter("output.bias"), -1.0)
    return head


def stack_heads(weights: Weights, heads: Sequence[str]) -> Weights:
    """The layers of several heads, each as one stack, so that they all run in one product."""
    prefix = f"{heads[0]}."
    layers = [name.removeprefix(prefix) for name in weights if name.startswith(prefix)]
    return {layer: stack([weights[f"{head}.{layer}"] for head in heads]) for layer in layers}


class Pairs(NamedTuple):
    """Every pair of a mention and one of its candidate cues, for each head.

    The first three arrays have a row for each head. A head with fewer pairs than another has
    fillers at the end, which no cell of `places` points at.
    """

    #: The index of the pair's mention, and its cue's range.
    mentions: Ints
    starts: Ints
    ends: Ints
    #: For each head, mention and column: the index of its pair, with the pairs that have no cue
    #: counted first, or -1 if it has none.
    places: Ints

    @classmethod
    def of(cls, mentions: Sequence[Range], candidates: Sequence[Candidates]) -> "Pairs":
        """`candidates` are those of each head."""
        listed = [
            [
                (row, column, *cue)
                for row, cues in enumerate(of_head)
                for column, cue in enumerate(cues, 1)
                if cue
            ]
            for of_head in candidates
        ]
        most_cues = max(max(map(len, of_head)) for of_head in candidates)
        places = np.full((len(candidates), len(mentions), 1 + most_cues), -1)
        places[:, :, 0] = np.arange(len(mentions))
        pairs = np.empty((len(candidates), max(map(len, listed)), 4), np.int64)
        pairs[:] = 0, 0, *mentions[0]
        for head, own in enumerate(listed):
            if own:
                pairs[head, : len(own)] = own
                rows, columns = pairs[head, : len(own), :2].T
                places[head, rows, columns] = len(mentions) + np.arange(len(own))
        return cls(pairs[..., 0], pairs[..., 2], pairs[..., 3], places)


def summaries(states: Array, mentions: Sequence[Range]) -> Array:
    """What the heads read of each mention: its mean state, its first and its last."""
    starts, ends = np.array(mentions).T
    return join([range_means(states, starts, ends), states[starts], states[ends - 1]], axis=1)


def head_tables(heads: Weights, states: Array, mentions: Sequence[Range], pairs: Pairs) -> Array:
    """Logits by head, mention and column. `heads` is from `stack_heads`."""
    count, most_pairs = pairs.mentions.shape
    head = np.arange(count)[:, None]
    starts, ends = np.array(mentions).T
    after = (pairs.starts - ends[pairs.mentions] + 1).clip(min=0)
    before = (pairs.ends - starts[pairs.mentions] - 1).clip(max=0)
    distance = heads["distance.weight"]
    cue = range_means(states, pairs.starts.ravel(), pairs.ends.ravel())
    cue = linear(heads, "cue", cue.reshape(count, most_pairs, states.shape[1]))
    cue = cue + distance[head, _DISTANCES.searchsorted(after + before)]
    # Each mention also has a pair with no cue. The last distance stands for it.
    cue = join([distance[:, np.full(len(mentions), -1)], cue], axis=1)
    mention = linear(heads, "mention", summaries(states, mentions))
    mention = join([mention, mention[head, pairs.mentions]], axis=1)
    joint = linear(heads, "pair", join([mention, cue, mention * cue], axis=2))
    scores = linear(heads, "output", gelu(joint))[..., 0]
    # A cell of the table that has no pair points at a last score, which is impossible.
    scores = join([scores, scores[:, :1] * 0 + IMPOSSIBLE], axis=1)
    return scores[head[..., None], pairs.places]


def head_loss(table: Any, targets: Sequence[Target | None], softness: float) -> Any:
    """The summed cross-entropy of the mentions that have a target, their cues included.

    softness: what the log-odds behind the targets' probabilities were divided by.
    """
    from torch.nn.functional import binary_cross_entropy_with_logits

    table = table[[row for row, target in enumerate(targets) if target]]
    labels, columns = table.new_tensor([t for t in targets if t]).reshape(-1, 2).unbind(1)
    log_odds = table.logsumexp(dim=1)
    loss = softness * binary_cross_entropy_with_logits(log_odds / softness, labels, reduction="sum")
    chosen = table.gather(1, columns.long().clamp(0, table.shape[1] - 1)[:, None])[:, 0]
    is_known = (columns >= 0) & (chosen > IMPOSSIBLE)
    return loss + _CUE_LOSS_WEIGHT * (is_known * (log_odds - chosen)).sum()
