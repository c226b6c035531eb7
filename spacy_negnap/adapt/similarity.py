"""How far an answer about one mention bears on another: the quick learner's kernel.

It is the sum of four likenesses: of what the network made of the two mentions, of their own
words, of the words around them, and of what those words mean. A policy can turn on any of these.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..ml.encoder.backbone import Encoder
from ..text.contexts import Context

# Each is the variance, in log-odds, that a site's policy may add by that likeness.
_BY_SUMMARY, _BY_OWN_WORDS, _BY_WORDS_AROUND, _BY_MEANING = 25.0, 15.0, 25.0, 20.0
#: The likeness of a mention to itself.
MOST_ALIKE = _BY_SUMMARY + _BY_OWN_WORDS + _BY_WORDS_AROUND + _BY_MEANING

_BEFORE, _INSIDE, _AFTER = _SIDES = range(3)
_PIECES_BEFORE, _PIECES_INSIDE, _PIECES_AFTER = 24, 8, 16
_BAG_SIZE = _PIECES_BEFORE + _PIECES_INSIDE + _PIECES_AFTER
_PIECES_OF_MEANING = 8
_FADING = 0.75

Places = Sequence[int] | np.ndarray


class Similarity:
    """The first mentions set the average summary and the rarity of each word.

    encoder: the source's, for its tokenizer and its word embeddings.
    contexts: one mention each.
    summaries: what the source's heads read of each.
    """

    def __init__(
        self, encoder: Encoder, contexts: Sequence[Context], summaries: np.ndarray
    ) -> None:
        self._wordpieces = encoder.wordpieces
        self._centre = summaries.mean(axis=0, dtype=np.float32)
        words = self._words(contexts)
        uses = Counter(piece for sides in words for piece in {*sides[0], *sides[1], *sides[2]})
        counts = np.zeros(len(encoder.wordpieces))
        counts[list(uses)] = list(uses.values())
        self._rarity = np.sqrt(np.log((len(contexts) + 2) / (counts + 1))).tolist()
        self._summaries = _directions(summaries - self._centre)
        embeddings = encoder.word_embeddings
        self._embeddings = _directions(embeddings - embeddings.mean(axis=0))
        meanings = self._meanings_of(words)
        self._usual_meaning = meanings.mean(axis=0)
        self._meanings = _directions(meanings - self._usual_meaning)
        self._features, self._weights = self._bags(words)

    def add(self, contexts: Sequence[Context], summaries: np.ndarray) -> None:
        """Give more mentions the next places."""
        words = self._words(contexts)
        features, weights = self._bags(words)
        meanings = _directions(self._meanings_of(words) - self._usual_meaning)
        self._summaries = np.concatenate([self._summaries, _directions(summaries - self._centre)])
        self._meanings = np.concatenate([self._meanings, meanings])
        self._features = np.concatenate([self._features, features])
        self._weights = np.concatenate([self._weights, weights])

    def between(self, rows: Places, columns: Places) -> np.ndarray:
        """The likeness of each mention of `rows` to each of `columns`."""
        cosines = self._summaries[rows] @ self._summaries[columns].T
        likeness = _BY_SUMMARY * np.exp(2 * (cosines - 1))
        likeness += _BY_MEANING * (self._meanings[rows] @ self._meanings[columns].T)
        # The columns' bags as a table, with a last row of zeros for the words that they lack.
        known, slots = np.unique(self._features[columns], return_inverse=True)
        table = np.zeros((len(known) + 1, len(columns)), np.float32)
        owners = np.arange(len(columns)).repeat(_BAG_SIZE)
        np.add.at(table, (slots.ravel(), owners), self._weights[columns].ravel())
        row_of = np.full(len(self._rarity) * len(_SIDES), -1)
        row_of[known] = np.arange(len(known))
        for features, weights in zip(self._features[rows].T, self._weights[rows].T, strict=True):
            used = np.flatnonzero((weights > 0) & (row_of[features] >= 0))
            likeness[used] += weights[used, None] * table[row_of[features[used]]]
        return likeness

    def _meanings_of(self, words: Sequence[list[list[int]]]) -> np.ndarray:
        """The sum of the embeddings on both sides, where near and rare words count most.

        By this "stopped warfarin" is like "aspirin was discontinued".
        """
        meanings = np.zeros((len(words), self._embeddings.shape[1]), np.float32)
        for row, sides in enumerate(words):
            near = [
                (piece, self._rarity[piece] ** 2 / distance**_FADING)
                for side in (_BEFORE, _AFTER)
                for distance, piece in enumerate(sides[side][:_PIECES_OF_MEANING], 1)
            ]
            if near:
                pieces, weights = map(list, zip(*near, strict=True))
                meanings[row] = np.array(weights, np.float32) @ self._embeddings[pieces]
        return meanings

    def _words(self, contexts: Sequence[Context]) -> list[list[list[int]]]:
        """For each mention, the pieces before, inside and after it, the nearest first."""
        pieces = self._wordpieces.of_texts([context.text for context in contexts])
        ids, words, shift = pieces.ids.tolist(), [], 0
        for context in contexts:
            start, end = context.mentions[0]
            first, last = pieces.covering(shift + start, shift + end)
            own_first, own_last = pieces.covering(shift, shift + len(context.text))
            before = ids[max(own_first, first - _PIECES_BEFORE) : first]
            after = ids[last : min(own_last, last + _PIECES_AFTER)]
            words.append([before[::-1], ids[first:last][-_PIECES_INSIDE:], after])
            shift += len(context.text) + 1
        return words

    def _bags(self, words: Sequence[list[list[int]]]) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's features, which are a piece on one side of it, and their weights."""
        features = np.zeros((len(words), _BAG_SIZE), np.int64)
        weights = np.zeros((len(words), _BAG_SIZE), np.float32)
        for row, sides in enumerate(words):
            bag = self._bag(sides, [_INSIDE], _BY_OWN_WORDS, fading=0)
            bag |= self._bag(sides, [_BEFORE, _AFTER], _BY_WORDS_AROUND, fading=_FADING)
            features[row, : len(bag)], weights[row, : len(bag)] = list(bag), list(bag.values())
        return features, weights

    def _bag(
        self, sides: list[list[int]], chosen: list[int], variance: float, *, fading: float
    ) -> dict[int, float]:
        bag: dict[int, float] = {}
        for side in chosen:
            for distance, piece in enumerate(sides[side], 1):
                feature = piece * len(_SIDES) + side
                bag[feature] = bag.get(feature, 0) + self._rarity[piece] / distance**fading
        length = sum(weight * weight for weight in bag.values()) ** 0.5
        return {feature: weight * variance**0.5 / length for feature, weight in bag.items()}


def _directions(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
