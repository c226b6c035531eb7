"""Scores each pair of a mention and a cue, so that a decision rests on a cue that can be named.

Each attribute has a head, which gives each mention a row of logits. The first column is for no cue
in particular, and then comes one for each candidate cue. The log-odds of the attribute are the
log-sum-exp of the row.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...types import Range
from ..arrays import Array, Ints, Weights, gelu, join, linear, range_means, stack

NO_CUE_COLUMN = 0
#: In a `Target`, says that the right column is not known.
UNKNOWN_COLUMN = -1

# The logit of a cell that has no pair. It is finite, so that no gradient becomes NaN.
_IMPOSSIBLE = -1e4
# The edges of the buckets for a cue's distance in pieces. A cue before its mention is negative.
_DISTANCES = np.array([-32, -16, -8, -4, -2, -1, 0, 1, 2, 3, 5, 9, 17, 33])
_CUE_LOSS_WEIGHT = 0.3

#: For each mention, the pieces of each of its candidate cues, or None for one that was cropped.
CandidateRanges = list[list[Range | None]]


class Target(NamedTuple):
    """What a head should say of a mention.

    label: The probability that the attribute holds: 0 or 1, or a teacher's score.
    column: The column of the row of logits that should be highest, or `UNKNOWN_COLUMN`.
    """

    label: float
    column: int = UNKNOWN_COLUMN


def build_head(width: int, hidden: int) -> Any:
    """Build one attribute's head as a PyTorch module, with random weights.

    width: The size of a hidden state of the encoder.
    hidden: The size of the head's own layers.
    """
    from torch import nn

    head = nn.ModuleDict(
        {
            "mention": nn.Linear(3 * width, hidden),
            "cue": nn.Linear(width, hidden),
            # One row for each bucket of distance, and a last one for having no cue.
            "distance": nn.Embedding(len(_DISTANCES) + 2, hidden),
            "pair": nn.Linear(3 * hidden, hidden),
            "output": nn.Linear(hidden, 1),
        }
    )
    nn.init.normal_(head.get_parameter("distance.weight"), std=0.02)
    nn.init.constant_(head.get_parameter("output.bias"), -1.0)
    return head


def stack_heads(weights: Weights, heads: Sequence[str]) -> Weights:
    """Stack each layer of several heads, so that all the heads run in one product.

    weights: A network's own weights.
    heads: The names of the heads among them.
    """
    prefix = f"{heads[0]}."
    layers = [name.removeprefix(prefix) for name in weights if name.startswith(prefix)]
    return {layer: stack([weights[f"{head}.{layer}"] for head in heads]) for layer in layers}


def mention_summaries(states: Array, mentions: Sequence[Range]) -> Array:
    """What the heads read of each mention: its mean state, its first and its last, side by side.

    states: The hidden states, with a row for each piece.
    mentions: Each mention's range of pieces.
    """
    starts, ends = np.array(mentions).T
    return join([range_means(states, starts, ends), states[starts], states[ends - 1]], axis=1)


def head_logits(
    heads: Weights, states: Array, mentions: Sequence[Range], candidates: Sequence[CandidateRanges]
) -> Array:
    """Run the heads.

    heads: The heads' weights, from `stack_heads`.
    states: The hidden states, with a row for each piece.
    mentions: Each mention's range of pieces.
    candidates: For each head, each mention's candidate cues.
    RETURNS: The logits by head, mention and column.
    """
    pairs = _list_pairs(mentions, candidates)
    head_count, pair_count = pairs.mentions.shape
    each_head = np.arange(head_count)[:, None]

    # A vector for each pair's cue, with its distance from the mention.
    distance_embeddings = heads["distance.weight"]
    cue_states = range_means(states, pairs.cue_starts.ravel(), pairs.cue_ends.ravel())
    cue = linear(heads, "cue", cue_states.reshape(head_count, pair_count, states.shape[1]))
    cue = cue + distance_embeddings[each_head, _distance_buckets(pairs, mentions)]

    # Before those pairs, each mention gets one with no cue. The last distance stands for no cue.
    no_cue = distance_embeddings[:, np.full(len(mentions), -1)]
    cue = join([no_cue, cue], axis=1)
    mention = linear(heads, "mention", mention_summaries(states, mentions))
    mention = join([mention, mention[each_head, pairs.mentions]], axis=1)

    hidden = gelu(linear(heads, "pair", join([mention, cue, mention * cue], axis=2)))
    logits = linear(heads, "output", hidden)[..., 0]
    # A cell that has no pair has the index -1, and so takes this last logit. It is made from the
    # others so that it is of their library and on their device.
    impossible = logits[:, :1] * 0 + _IMPOSSIBLE
    logits = join([logits, impossible], axis=1)
    return logits[each_head[..., None], pairs.cells]


class _Pairs(NamedTuple):
    """Every pair of a mention and one of its candidate cues, for each head.

    The first three arrays have a row for each head and a column for each pair. A head with fewer
    pairs than another has fillers at the end, which no cell points at.

    mentions: The index of the pair's mention.
    cue_starts: The first piece of its cue.
    cue_ends: The piece after the last of its cue.
    cells: By head, mention and column, the index of that cell's pair, or -1 if it has none. The
        mentions' pairs with no cue are counted first.
    """

    mentions: Ints
    cue_starts: Ints
    cue_ends: Ints
    cells: Ints


def _list_pairs(mentions: Sequence[Range], candidates: Sequence[CandidateRanges]) -> _Pairs:
    pairs_by_head = [_pairs_of_head(of_head) for of_head in candidates]
    most_pairs = max(map(len, pairs_by_head))
    most_cues = max(max(map(len, of_head)) for of_head in candidates)

    cells = np.full((len(candidates), len(mentions), 1 + most_cues), -1)
    cells[:, :, NO_CUE_COLUMN] = np.arange(len(mentions))
    # A filler needs some real range as its cue, so it takes the first mention's.
    table = np.empty((len(candidates), most_pairs, 4), np.int64)
    table[:] = 0, 0, *mentions[0]
    rows, columns, cue_starts, cue_ends = table.transpose(2, 0, 1)
    for head, pairs in enumerate(pairs_by_head):
        count = len(pairs)
        if count:
            table[head, :count] = pairs
            pair_indices = len(mentions) + np.arange(count)
            cells[head, rows[head, :count], columns[head, :count]] = pair_indices
    return _Pairs(rows, cue_starts, cue_ends, cells)


def _pairs_of_head(candidates: CandidateRanges) -> list[tuple[int, int, int, int]]:
    """Each pair's row and column in the logits, and the start and end of its cue."""
    pairs = []
    for row, cues in enumerate(candidates):
        for column, cue in enumerate(cues, 1):
            if cue:
                pairs.append((row, column, *cue))
    return pairs


def _distance_buckets(pairs: _Pairs, mentions: Sequence[Range]) -> Ints:
    """For each pair, the bucket of its cue's distance. A cue that overlaps its mention is at 0."""
    starts, ends = np.array(mentions).T
    after = (pairs.cue_starts - ends[pairs.mentions] + 1).clip(min=0)
    before = (pairs.cue_ends - starts[pairs.mentions] - 1).clip(max=0)
    return _DISTANCES.searchsorted(after + before)


def head_loss(logits: Any, targets: Sequence[Target | None], softness: float) -> Any:
    """One head's summed cross-entropy: of the labels, and of the cues where those are known.

    logits: A tensor with a row for each mention.
    targets: Each mention's target, or None for a mention that is unlabelled.
    softness: What the log-odds behind the targets' probabilities were divided by.
    """
    from torch.nn.functional import binary_cross_entropy_with_logits

    logits = logits[[row for row, target in enumerate(targets) if target]]
    labels = logits.new_tensor([target.label for target in targets if target])
    columns = logits.new_tensor([target.column for target in targets if target])

    log_odds = logits.logsumexp(dim=1)
    label_loss = binary_cross_entropy_with_logits(log_odds / softness, labels, reduction="sum")

    valid_columns = columns.long().clamp(0, logits.shape[1] - 1)
    gold_logits = logits.gather(1, valid_columns[:, None])[:, 0]
    # A gold cue that was cropped away has an impossible logit, and cannot be learned.
    is_known = (columns != UNKNOWN_COLUMN) & (gold_logits > _IMPOSSIBLE)
    cue_loss = (log_odds - gold_logits).masked_fill(~is_known, 0).sum()
    return softness * label_loss + _CUE_LOSS_WEIGHT * cue_loss
