"""Cues, scopes and events on one encoder.

A first pass over a sentence finds its cues. Then one pass for each cue, with that cue marked in
the input, finds its scope and event.
"""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from spacy.vocab import Vocab

from ...errors import NegnapError
from ...types import Cells, NegationCells, Sentence
from ..arrays import Array, Weights, linear, sigmoid
from ..encoder.backbone import Encoder
from ..pausable import Pausable
from ..threads import one_blas_thread
from .cells import Instance, instances, scope_cells, to_cells
from .cues import CUE_TAGS, NONE, PREFIX, SUFFIX, Affixes, cue_tags, cues_from_tags
from .inputs import (
    MARKS,
    EncodedInstance,
    EncodedInstances,
    affix_marks,
    as_batch,
    cue_marks,
    fit_to_encoder,
    pad,
    respelled,
)
from .network import ScopeNetwork
from .tags import FIRST, IS_INSIDE, SCOPE_TAGS, scope_crf, scope_tags, settle_punctuation

if TYPE_CHECKING:
    from torch import Tensor

_DECODERS = ("crf", "tokens")
# Adding this to a score rules that choice out.
_IMPOSSIBLE = -1e4


class WordScores(NamedTuple):
    """Tables with a row for each instance and a column for each word, padded on the right.

    cue: The log-odds that the word is part of the marked cue. Only `OnePassScope` learns these.
    tags: The word's score for each of `SCOPE_TAGS`, along a third axis.
    event: The log-odds that the word is part of the event.
    """

    cue: np.ndarray
    tags: np.ndarray
    event: np.ndarray

    def select(self, rows: list[int]) -> "WordScores":
        """The scores of some of the instances.

        rows: The indices of those instances in the batch.
        """
        return WordScores(self.cue[rows], self.tags[rows], self.event[rows])


class ScopeTransformer(ScopeNetwork):
    """An encoder with heads that tag each word for cues, for a scope and for an event.

    settings: As `from_pretrained` makes them.
    encoder: An encoder that has an embedding for each of `feature_count` features.
    """

    kind = "scope_transformer"
    feature_count = len(MARKS)
    #: How many scores the cue head gives for a word.
    cue_outputs = len(CUE_TAGS)
    #: In an `ensemble`, the networks whose scores are averaged with this one's.
    other_members: Sequence["ScopeTransformer"] = ()

    def __init__(self, settings: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, encoder)
        # This leaves room for at least two pieces of every word.
        self.max_words = min(self.max_words, encoder.room // 2)
        self.crf = scope_crf()

    def build_module(self) -> Any:
        from torch import nn, zeros

        width = self.encoder.width
        tag_count = len(SCOPE_TAGS)
        layers = {
            "cue_head": nn.Linear(width, self.cue_outputs),
            "inside_head": nn.Linear(width, 1),
            "boundary_head": nn.Linear(width, tag_count),
            "event_head": nn.Linear(width, 1),
            "crf": nn.ParameterDict({"transitions": zeros(tag_count, tag_count)}),
        }
        return nn.ModuleDict(layers)

    @classmethod
    def from_pretrained(cls, name: str, *, decoder: str = "crf") -> "ScopeTransformer":
        """Put untrained heads on a pretrained encoder.

        name: A Hugging Face encoder's name or folder.
        decoder: "crf" to decode a scope as a whole, or "tokens" to decide each word alone.
        """
        if decoder not in _DECODERS:
            raise NegnapError(f"There is no decoder {decoder!r}. Use {' or '.join(_DECODERS)}.")
        settings = {
            "decoder": decoder,
            "finds_cues": True,
            "affixes": asdict(Affixes([], [])),
            "event_threshold": 0.5,
            # Added to each word's score for being in the scope, in prediction only.
            "inside_bias": 0.0,
            "new_layer_boost": 10.0,
        }
        return cls(settings, Encoder.from_pretrained(name, feature_count=cls.feature_count))

    @property
    def affixes(self) -> Affixes:
        """The negating affixes that its training data had."""
        return Affixes(**self.settings["affixes"])

    def prepared(self, sentences: Sequence[Sentence], vocab: Vocab) -> "ScopeTransformer":
        self.settings["affixes"] = asdict(self.affixes.extended(sentences))
        return self

    def training_instances(self, sentences: Sequence[Sentence]) -> list[Instance]:
        """An instance with no cue teaches the first pass to find the cues of its sentence."""
        first_pass: list[Instance] = []
        if self.finds_cues:
            first_pass = [(sentence, NegationCells({})) for sentence in sentences]
        return self.windows(first_pass + instances(sentences))

    def __call__(self, batch: Sequence[Instance]) -> "Tensor":
        from torch.nn.functional import cross_entropy

        inputs, first_pieces, is_word = self._encode(batch)
        weights = dict(self.module.named_parameters())
        piece_states, _ = self.encoder.module(inputs)
        finding_rows = []
        resolving_rows = []
        gold_cue_tags = []
        for row, (sentence, negation) in enumerate(batch):
            if negation.cue:
                resolving_rows.append(row)
            else:
                finding_rows.append(row)
                gold_cue_tags += cue_tags(sentence)

        finding_pieces = first_pieces[finding_rows][is_word[finding_rows]]
        logits = linear(weights, "cue_head", piece_states[finding_pieces])
        truth = piece_states.new_tensor(gold_cue_tags).long()
        loss = cross_entropy(logits, truth, reduction="sum")
        if resolving_rows:
            word_states = piece_states[first_pieces[resolving_rows]]
            gold = [batch[row] for row in resolving_rows]
            loss += self._scope_loss(weights, word_states, gold, is_word[resolving_rows])
        return loss / len(batch)

    def _scope_loss(
        self, weights: Weights, word_states: "Tensor", gold: Sequence[Instance], is_word: np.ndarray
    ) -> "Tensor":
        """The summed loss on the scopes and events of instances that all have a cue."""
        from torch.nn.functional import binary_cross_entropy_with_logits

        tag_rows = []
        event_rows = []
        for sentence, negation in gold:
            tag_rows.append(scope_tags(sentence.words, negation))
            event_rows.append([i in negation.event for i in range(len(sentence.words))])
        _, width = is_word.shape
        tags = word_states.new_tensor(pad(tag_rows, width))
        in_event = word_states.new_tensor(pad(event_rows, width))
        mask = word_states.new_tensor(is_word)

        def head_loss(head: str, truth: "Tensor") -> "Tensor":
            logits = linear(weights, head, word_states)[..., 0]
            return binary_cross_entropy_with_logits(logits, truth, mask, reduction="sum")

        loss = head_loss("inside_head", (tags >= FIRST).float())
        loss += head_loss("event_head", in_event)
        if self.settings["decoder"] == "crf":
            emissions = self._emissions(weights, word_states, word_states.new_tensor(IS_INSIDE))
            transitions = weights["crf.transitions"]
            loss += self.crf.loss(transitions, emissions, tags.long(), mask > 0).sum()
        return loss

    def _emissions(self, weights: Weights, states: Array, is_inside: Array) -> Array:
        """Each state's score for each scope tag. `is_inside` is `IS_INSIDE`, or it as a tensor."""
        # The tags of the words inside a scope all share one head's score.
        emissions = linear(weights, "inside_head", states) * is_inside
        if self.settings["decoder"] == "crf":
            return emissions + linear(weights, "boundary_head", states)
        return emissions

    def _find_cues(self, sentences: Sequence[Sentence]) -> list[list[Cells]]:
        affixes = self.affixes
        encoded = self._encode([(sentence, NegationCells({})) for sentence in sentences])
        piece_logits = linear(self.arrays, "cue_head", self.encoder.predict(encoded.inputs))
        cues = []
        for sentence, padded in zip(sentences, piece_logits[encoded.first_pieces], strict=True):
            words = sentence.words
            logits = padded[: len(words)]
            # A word that has none of the known affixes gets its next best tag.
            for i in np.flatnonzero(logits.argmax(1) != NONE):
                if not affixes.prefix(words[i]):
                    logits[i, PREFIX] += _IMPOSSIBLE
                if not affixes.suffix(words[i]):
                    logits[i, SUFFIX] += _IMPOSSIBLE
            cues.append(cues_from_tags(words, logits.argmax(1).tolist(), affixes))
        return cues

    def _resolving(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        scores = yield from self.scoring(batch)
        return self.decode(batch, scores)

    def scoring(self, batch: Sequence[Instance]) -> Pausable[WordScores]:
        """Score each word, pausing while the encoder runs. An ensemble gives its members' mean.

        batch: Instances of at most `max_words` words, each with a cue.
        """
        own_scores = yield from self._own_scoring(batch)
        if not self.other_members:
            return own_scores
        all_scores = [own_scores]
        for member in self.other_members:
            member_scores = yield from member.scoring(batch)
            all_scores.append(member_scores)
        return WordScores(
            cue=np.mean([scores.cue for scores in all_scores], axis=0),
            tags=np.mean([scores.tags for scores in all_scores], axis=0),
            event=np.mean([scores.event for scores in all_scores], axis=0),
        )

    def _own_scoring(self, batch: Sequence[Instance]) -> Pausable[WordScores]:
        inputs, first_pieces, is_word = self._encode(batch)
        piece_states = yield from self.encoder.predicting(inputs, wanted=first_pieces[is_word])
        with one_blas_thread():
            cue = linear(self.arrays, "cue_head", piece_states)
            event = linear(self.arrays, "event_head", piece_states)
            tags = self._emissions(self.arrays, piece_states, IS_INSIDE)
        tags += self.settings["inside_bias"] * IS_INSIDE
        return WordScores(cue[first_pieces, 0], tags[first_pieces], event[first_pieces, 0])

    def decode(self, batch: Sequence[Instance], scores: WordScores) -> list[NegationCells]:
        """Choose each instance's scope and event. An event is always inside its scope.

        batch: Instances, each with the cue that its negation is to have.
        scores: What `scoring` gave for them.
        """
        event_rows = (sigmoid(scores.event) > self.settings["event_threshold"]).tolist()
        tag_rows = self._best_tags(batch, scores.tags)
        negations = []
        for (sentence, given), tags, is_event in zip(batch, tag_rows, event_rows, strict=True):
            words = sentence.words
            cue = given.cue
            tagged_inside = [i for i in range(len(words)) if tags[i] >= FIRST]
            inside = settle_punctuation(words, scope_cells(words, cue, tagged_inside))
            scope = to_cells(words, cue, inside)
            event = to_cells(words, cue, [i for i in scope if is_event[i]])
            negations.append(NegationCells(cue, scope, event))
        return negations

    def _best_tags(self, batch: Sequence[Instance], emissions: np.ndarray) -> list[list[int]]:
        if self.settings["decoder"] == "tokens":
            return emissions.argmax(-1).tolist()
        lengths = [len(sentence.words) for sentence, _ in batch]
        emissions = _with_cues_inside(emissions, [negation.cue for _, negation in batch])
        return self.crf.decode(self.arrays["crf.transitions"], emissions, lengths)

    def _inside_margins(self, batch: Sequence[Instance], emissions: np.ndarray) -> np.ndarray:
        """For each word, by how much the best scope with it beats the best scope without it."""
        scores = emissions
        if self.settings["decoder"] == "crf":
            lengths = [len(sentence.words) for sentence, _ in batch]
            emissions = _with_cues_inside(emissions, [negation.cue for _, negation in batch])
            scores = self.crf.max_marginals(self.arrays["crf.transitions"], emissions, lengths)
        return scores[..., IS_INSIDE].max(-1) - scores[..., ~IS_INSIDE].max(-1)

    def _encode(self, batch: Sequence[Instance]) -> EncodedInstances:
        return as_batch([self._encode_one(sentence, negation.cue) for sentence, negation in batch])

    def _encode_one(self, sentence: Sentence, cue: Cells) -> EncodedInstance:
        words = sentence.words
        wordpieces = self.encoder.wordpieces
        marks = cue_marks(words, cue) if cue else affix_marks(words, self.affixes, wordpieces)
        spelled = respelled(words)
        pieces = wordpieces(" ".join(spelled))
        next_word_starts = np.cumsum([len(word) + 1 for word in spelled])
        word_of_piece = next_word_starts.searchsorted(pieces.starts, side="right")
        features = np.array(marks)[word_of_piece, None]
        return fit_to_encoder(self.encoder, pieces.ids, features, word_of_piece, len(words))


def ensemble(members: Sequence[ScopeTransformer]) -> ScopeTransformer:
    """Make a network that decodes the mean of several networks' scores.

    members: Networks of one kind. The settings for decoding are those of the first.
    """
    joined = copy.copy(members[0])
    joined.other_members = members[1:]
    joined.max_words = min(member.max_words for member in members)
    return joined


def _with_cues_inside(emissions: np.ndarray, cues: Sequence[Cells]) -> np.ndarray:
    """Rule out the tags that would put a word of a row's cue outside its scope."""
    row_count, width, _ = emissions.shape
    is_cue = np.zeros((row_count, width), bool)
    for row, cue in enumerate(cues):
        is_cue[row, list(cue)] = True
    is_ruled_out = is_cue[..., None] & ~IS_INSIDE
    return emissions + np.where(is_ruled_out, _IMPOSSIBLE, 0.0)
