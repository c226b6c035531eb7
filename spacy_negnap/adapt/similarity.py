"""How far an answer about one mention bears on another: the kernel of the Gaussian process.

A site's labelling rule can turn on several things, so the similarity of two mentions is a sum of
four parts. They compare the mentions' summaries (the hidden states that the source's heads read),
their own words, the words around them, and the meaning of the words around them.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..ml.encoder.backbone import Encoder
from ..text.contexts import Context

# The weight of each part. It is the variance, in log-odds, that a site's rules may add.
_BY_SUMMARY = 25.0
_BY_OWN_WORDS = 15.0
_BY_WORDS_AROUND = 25.0
_BY_MEANING = 20.0
#: The similarity of a mention to itself.
SELF_SIMILARITY = _BY_SUMMARY + _BY_OWN_WORDS + _BY_WORDS_AROUND + _BY_MEANING

# Words are compared as bags of features. A feature is a wordpiece on one of these sides.
_BEFORE = 0
_INSIDE = 1
_AFTER = 2
_SIDE_COUNT = 3
_PIECES_BEFORE = 24
_PIECES_INSIDE = 8
_PIECES_AFTER = 16
_BAG_SIZE = _PIECES_BEFORE + _PIECES_INSIDE + _PIECES_AFTER
# How many pieces on each side make up the meaning.
_PIECES_OF_MEANING = 8
# A piece's weight is divided by its distance from the mention, to this power.
_FADING = 0.75

PoolIndices = Sequence[int] | np.ndarray


class _MentionPieces(NamedTuple):
    """The wordpiece ids before, inside and after a mention. On each side the nearest is first."""

    before: list[int]
    inside: list[int]
    after: list[int]


class Similarity:
    """Compares the mentions of the pool.

    The averages and the rarity of words come from the first mentions, and `add` leaves them alone.

    encoder: The source's encoder, for its tokenizer and its word embeddings.
    contexts: The contexts of the first mentions, with one mention each.
    summaries: For each, the vector that the source's heads read.
    """

    def __init__(
        self, encoder: Encoder, contexts: Sequence[Context], summaries: np.ndarray
    ) -> None:
        self._wordpieces = encoder.wordpieces
        pieces = self._pieces_of(contexts)
        self._rarity = _rarity_of_pieces(pieces, len(encoder.wordpieces))
        embeddings = encoder.word_embeddings
        self._embeddings = _unit_length(embeddings - embeddings.mean(axis=0))

        # The arrays that follow have a row for each mention.
        self._mean_summary = summaries.mean(axis=0, dtype=np.float32)
        self._summaries = _unit_length(summaries - self._mean_summary)
        meanings = self._meanings_of(pieces)
        self._mean_meaning = meanings.mean(axis=0)
        self._meanings = _unit_length(meanings - self._mean_meaning)
        self._features, self._weights = self._bags_of(pieces)

    def add(self, contexts: Sequence[Context], summaries: np.ndarray) -> None:
        """Give more mentions the next indices.

        contexts: Contexts with one mention each.
        summaries: For each, the vector that the source's heads read.
        """
        pieces = self._pieces_of(contexts)
        features, weights = self._bags_of(pieces)
        summaries = _unit_length(summaries - self._mean_summary)
        meanings = _unit_length(self._meanings_of(pieces) - self._mean_meaning)
        self._summaries = np.concatenate([self._summaries, summaries])
        self._meanings = np.concatenate([self._meanings, meanings])
        self._features = np.concatenate([self._features, features])
        self._weights = np.concatenate([self._weights, weights])

    def between(self, rows: PoolIndices, columns: PoolIndices) -> np.ndarray:
        """Compute the similarity of each of some mentions to each of some others.

        rows: The mentions of the result's rows. There may be many.
        columns: The mentions of the result's columns.
        """
        cosines = self._summaries[rows] @ self._summaries[columns].T
        similarity = _BY_SUMMARY * np.exp(2 * (cosines - 1))
        similarity += _BY_MEANING * (self._meanings[rows] @ self._meanings[columns].T)
        self._add_bag_products(similarity, rows, columns)
        return similarity

    def _add_bag_products(
        self, similarity: np.ndarray, rows: PoolIndices, columns: PoolIndices
    ) -> None:
        """Add the dot products of the mentions' bags, which are sparse vectors, to `similarity`."""
        # The columns' bags become a table, with a row for each feature that any of them has.
        used_features, table_rows = np.unique(self._features[columns], return_inverse=True)
        table = np.zeros((len(used_features), len(columns)), np.float32)
        table_columns = np.arange(len(columns)).repeat(_BAG_SIZE)
        np.add.at(table, (table_rows.ravel(), table_columns), self._weights[columns].ravel())
        table_row_of = np.full(len(self._rarity) * _SIDE_COUNT, -1)
        table_row_of[used_features] = np.arange(len(used_features))

        # Each pass takes one slot of all the rows' bags.
        for features, weights in zip(self._features[rows].T, self._weights[rows].T, strict=True):
            matching = np.flatnonzero((weights > 0) & (table_row_of[features] >= 0))
            in_columns = table[table_row_of[features[matching]]]
            similarity[matching] += weights[matching, None] * in_columns

    def _pieces_of(self, contexts: Sequence[Context]) -> list[_MentionPieces]:
        # The texts are cut into pieces as one text, with one character between each two.
        joined = self._wordpieces.of_texts([context.text for context in contexts])
        ids = joined.ids.tolist()
        pieces = []
        offset = 0
        for context in contexts:
            start, end = context.mentions[0]
            mention_start, mention_end = joined.covering(offset + start, offset + end)
            text_start, text_end = joined.covering(offset, offset + len(context.text))
            before = ids[max(text_start, mention_start - _PIECES_BEFORE) : mention_start]
            inside = ids[mention_start:mention_end][-_PIECES_INSIDE:]
            after = ids[mention_end : min(text_end, mention_end + _PIECES_AFTER)]
            pieces.append(_MentionPieces(before[::-1], inside, after))
            offset += len(context.text) + 1
        return pieces

    def _meanings_of(self, mentions: Sequence[_MentionPieces]) -> np.ndarray:
        """Sum the embeddings on both sides of each mention. Near and rare pieces count most.

        This is what makes "stopped warfarin" similar to "aspirin was discontinued".
        """
        meanings = np.zeros((len(mentions), self._embeddings.shape[1]), np.float32)
        for row, mention in enumerate(mentions):
            pieces = []
            weights = []
            for side in (mention.before, mention.after):
                for distance, piece in enumerate(side[:_PIECES_OF_MEANING], 1):
                    pieces.append(piece)
                    weights.append(self._rarity[piece] ** 2 / distance**_FADING)
            if pieces:
                meanings[row] = np.array(weights, np.float32) @ self._embeddings[pieces]
        return meanings

    def _bags_of(self, mentions: Sequence[_MentionPieces]) -> tuple[np.ndarray, np.ndarray]:
        """Give each mention a row of features and a row of their weights, padded with zeros."""
        features = np.zeros((len(mentions), _BAG_SIZE), np.int64)
        weights = np.zeros((len(mentions), _BAG_SIZE), np.float32)
        for row, mention in enumerate(mentions):
            around = {_BEFORE: mention.before, _AFTER: mention.after}
            bag = self._bag({_INSIDE: mention.inside}, _BY_OWN_WORDS, fading=0)
            bag |= self._bag(around, _BY_WORDS_AROUND, fading=_FADING)
            features[row, : len(bag)] = list(bag)
            weights[row, : len(bag)] = list(bag.values())
        return features, weights

    def _bag(
        self, pieces_by_side: dict[int, list[int]], variance: float, *, fading: float
    ) -> dict[int, float]:
        """Weigh each feature, so that the dot product of the bag with itself is `variance`."""
        bag: dict[int, float] = {}
        for side, pieces in pieces_by_side.items():
            for distance, piece in enumerate(pieces, 1):
                feature = piece * _SIDE_COUNT + side
                bag[feature] = bag.get(feature, 0) + self._rarity[piece] / distance**fading
        length = sum(weight * weight for weight in bag.values()) ** 0.5
        return {feature: weight * variance**0.5 / length for feature, weight in bag.items()}


def _rarity_of_pieces(mentions: Sequence[_MentionPieces], vocabulary_size: int) -> list[float]:
    """For each wordpiece id, the square root of its inverse document frequency."""
    frequencies: Counter[int] = Counter()
    for mention in mentions:
        frequencies.update({*mention.before, *mention.inside, *mention.after})
    counts = np.zeros(vocabulary_size)
    counts[list(frequencies)] = list(frequencies.values())
    return np.sqrt(np.log((len(mentions) + 2) / (counts + 1))).tolist()


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
