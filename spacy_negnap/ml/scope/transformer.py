"""Cues, scopes and events on one encoder.

A first pass over a sentence finds its cues. Then one pass for each cue, with that cue marked in
the input, finds its scope and event.
"""

import copy
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from spacy.vocab import Vocab

from ...errors import NegnapError
from ...types import Cells, NegationCells, Sentence
from ..arrays import Array, Ints, Weights, linear, sigmoid
from ..encoder.backbone import Encoder
from ..encoder.wordpieces import EncoderInput
from ..pausable import Pausable
from ..threads import one_blas_thread
from .cells import Instance, instances, scope_cells, stem, to_cells
from .cues import CUE_TAGS, PREFIX, SUFFIX, Affixes, cue_tags, cues_from_tags
from .network import ScopeNetwork
from .tags import FIRST, SCOPE_TAGS, scope_crf, scope_tags, settle_punctuation

DECODERS = ("crf", "tokens")

MARKS = _PLAIN, _MAYBE_AFFIX, _AFFIX_ON_WORD, _BEFORE_CUE, _CUE, _AFFIX_CUE, _AFTER_CUE = range(7)
_SPELLINGS = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")"}
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_LONGEST_WORD = 40
_MOST_PIECES_A_WORD = 8
_IMPOSSIBLE = -1e4
#: For each scope tag, whether a word that has it is in the scope.
IS_INSIDE = np.array([tag >= FIRST for tag in SCOPE_TAGS])


class WordScores(NamedTuple):
    """A row for each instance and a column for each word, padded on the right."""

    #: The log-odds that the word is part of the marked cue. Only `OnePassScope` learns these.
    cue: np.ndarray
    #: A score for each of the scope tags.
    tags: np.ndarray
    #: The log-odds that the word is part of the event.
    event: np.ndarray

    def of(self, rows: Sequence[int]) -> "WordScores":
        """The scores of some of the instances."""
        return WordScores(*(table[list(rows)] for table in self))


class ScopeTransformer(ScopeNetwork):
    kind = "scope_transformer"
    feature_count = len(MARKS)
    cue_outputs = len(CUE_TAGS)
    #: In an `ensemble`, the networks whose scores are averaged with its own.
    others: Sequence["ScopeTransformer"] = ()

    def __init__(self, settings: dict[str, Any], encoder: Encoder) -> None:
        super().__init__(settings, encoder)
        self.max_words = min(self.max_words, encoder.room // 2)
        self.crf = scope_crf()

    def build_module(self) -> Any:
        from torch import nn, zeros

        sizes = {"cue": self.cue_outputs, "inside": 1, "boundary": len(SCOPE_TAGS), "event": 1}
        heads = {f"{name}_head": nn.Linear(self.encoder.width, n) for name, n in sizes.items()}
        crf = nn.ParameterDict({"transitions": zeros(len(SCOPE_TAGS), len(SCOPE_TAGS))})
        return nn.ModuleDict({**heads, "crf": crf})

    @classmethod
    def from_pretrained(cls, name: str, *, decoder: str = "crf") -> "ScopeTransformer":
        if decoder not in DECODERS:
            raise NegnapError(f"There is no decoder {decoder!r}. Use {' or '.join(DECODERS)}.")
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
        return Affixes(**self.settings["affixes"])

    def prepared(self, sentences: Sequence[Sentence], vocab: Vocab) -> "ScopeTransformer":
        self.settings["affixes"] = asdict(self.affixes.extended(sentences))
        return self

    def training_instances(self, sentences: Sequence[Sentence]) -> list[Instance]:
        """An instance with no cue teaches the first pass to find the cues of its sentence."""
        finding = [(s, NegationCells({})) for s in sentences if self.finds_cues]
        return self.windows(finding + instances(sentences))

    def __call__(self, batch: Sequence[Instance]) -> Any:
        from torch.nn.functional import cross_entropy

        inputs, words, real = self._inputs(batch)
        own, states = dict(self.module.named_parameters()), self.encoder.module(inputs)[0]
        finding = [i for i, (_, negation) in enumerate(batch) if not negation.cue]
        resolving = [i for i, (_, negation) in enumerate(batch) if negation.cue]
        logits = linear(own, "cue_head", states[words[finding][real[finding]]])
        truth = states.new_tensor([tag for i in finding for tag in cue_tags(batch[i][0])]).long()
        loss = cross_entropy(logits, truth, reduction="sum")
        if resolving:
            given = [batch[i] for i in resolving]
            loss += self._scope_loss(own, states[words[resolving]], given, real[resolving])
        return loss / len(batch)

    def _scope_loss(self, own: Weights, states: Any, gold: Sequence[Instance], real: Any) -> Any:
        from torch.nn.functional import binary_cross_entropy_with_logits

        tags, events, real = (
            states.new_tensor(pad(rows, real.shape[1]))
            for rows in (
                [scope_tags(s.words, negation) for s, negation in gold],
                [[i in n.event for i in range(len(s.words))] for s, n in gold],
                real,
            )
        )
        loss: Any = 0
        for head, truth in (("inside_head", (tags >= FIRST).float()), ("event_head", events)):
            logits = linear(own, head, states)[..., 0]
            loss += binary_cross_entropy_with_logits(logits, truth, real, reduction="sum")
        if self.settings["decoder"] == "crf":
            emissions = self._emissions(own, states, states.new_tensor(IS_INSIDE))
            loss += self.crf.loss(own["crf.transitions"], emissions, tags.long(), real > 0).sum()
        return loss

    def _emissions(self, weights: Weights, states: Array, is_inside: Array) -> Array:
        inside = linear(weights, "inside_head", states) * is_inside
        has_crf = self.settings["decoder"] == "crf"
        return inside + linear(weights, "boundary_head", states) if has_crf else inside

    def _find_cues(self, sentences: Sequence[Sentence]) -> list[list[Cells]]:
        affixes = self.affixes
        inputs, words, _ = self._inputs([(sentence, NegationCells({})) for sentence in sentences])
        table = linear(self.arrays, "cue_head", self.encoder.predict(inputs))[words]
        found = []
        for sentence, rows in zip(sentences, table, strict=True):
            logits = rows[: len(sentence.words)]
            for i in logits.argmax(1).nonzero()[0]:
                logits[i, PREFIX] += 0 if affixes.prefix(sentence.words[i]) else _IMPOSSIBLE
                logits[i, SUFFIX] += 0 if affixes.suffix(sentence.words[i]) else _IMPOSSIBLE
            found.append(cues_from_tags(sentence.words, logits.argmax(1).tolist(), affixes))
        return found

    def _resolving(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        return self.decode(batch, (yield from self.scoring(batch)))

    def scoring(self, batch: Sequence[Instance]) -> Pausable[WordScores]:
        """What it makes of each word of each instance, pausing while the encoder runs."""
        scores = [(yield from self._own_scoring(batch))]
        for other in self.others:
            scores.append((yield from other.scoring(batch)))
        return WordScores(*(np.mean(part, axis=0) for part in zip(*scores, strict=True)))

    def _own_scoring(self, batch: Sequence[Instance]) -> Pausable[WordScores]:
        inputs, words, real = self._inputs(batch)
        states = yield from self.encoder.predicting(inputs, words[real])
        with one_blas_thread():
            cue, event = (linear(self.arrays, f"{name}_head", states) for name in ("cue", "event"))
            tags = self._emissions(self.arrays, states, IS_INSIDE)
        tags += self.settings["inside_bias"] * IS_INSIDE
        return WordScores(cue[words, 0], tags[words], event[words, 0])

    def decode(self, batch: Sequence[Instance], scores: WordScores) -> list[NegationCells]:
        """Each instance's scope and event, for the cue that it has."""
        is_event = (sigmoid(scores.event) > self.settings["event_threshold"]).tolist()
        paths = self._paths(batch, scores.tags)
        resolved = []
        for (sentence, given), path, event in zip(batch, paths, is_event, strict=True):
            words, cue = sentence.words, given.cue
            inside = scope_cells(words, cue, [i for i in range(len(words)) if path[i] >= FIRST])
            scope = to_cells(words, cue, settle_punctuation(words, inside))
            chosen = [i for i in scope if event[i]]
            resolved.append(NegationCells(cue, scope, to_cells(words, cue, chosen)))
        return resolved

    def _paths(self, batch: Sequence[Instance], emissions: np.ndarray) -> list[list[int]]:
        if self.settings["decoder"] == "tokens":
            return emissions.argmax(-1).tolist()
        is_cue = np.array([[i in n.cue for i in range(emissions.shape[1])] for _, n in batch])
        emissions = emissions + _IMPOSSIBLE * (is_cue[..., None] & ~IS_INSIDE)
        lengths = [len(sentence.words) for sentence, _ in batch]
        return self.crf.decode(self.arrays["crf.transitions"], emissions, lengths)

    def _inputs(self, batch: Sequence[Instance]) -> tuple[list[EncoderInput], Ints, np.ndarray]:
        """The encoder's inputs, a padded table of each word's first piece, and which are real."""
        inputs, firsts, offset = [], [], 0
        for encoded, first in self._encode_all(batch):
            inputs.append(encoded)
            firsts.append(first + offset)
            offset += len(encoded.ids)
        lengths = np.array([len(first) for first in firsts])
        return inputs, pad(firsts, lengths.max()), np.arange(lengths.max()) < lengths[:, None]

    def _encode_all(self, batch: Sequence[Instance]) -> list[tuple[EncoderInput, np.ndarray]]:
        """Each instance's input, and the first piece of each of its words."""
        return [self._encode(sentence, negation.cue) for sentence, negation in batch]

    def _encode(self, sentence: Sentence, cue: Cells) -> tuple[EncoderInput, np.ndarray]:
        words, spelled = sentence.words, spell(sentence.words)
        marks = cue_marks(words, cue) if cue else self._affix_marks(words)
        pieces = self.encoder.wordpieces(" ".join(spelled))
        word_ends = np.cumsum([len(word) + 1 for word in spelled])
        owners = word_ends.searchsorted(pieces.starts, side="right")
        return self._fitted(pieces.ids, np.array(marks)[owners, None], owners, len(words))

    def _fitted(
        self, ids: Ints, features: Ints, owners: Ints, words: int
    ) -> tuple[EncoderInput, np.ndarray]:
        """Long words are cut short so that all fit. Also gives each word's first piece."""
        place_in_word = np.arange(len(owners)) - owners.searchsorted(owners)
        kept = place_in_word < min(_MOST_PIECES_A_WORD, self.encoder.room // words)
        encoded = self.encoder.make_input(ids[kept], features[kept])
        # A word that the tokenizer drops borrows the state of the next piece.
        first = owners[kept].searchsorted(np.arange(words)) + len(self.encoder.wordpieces.prefix)
        return encoded, first.clip(max=len(encoded.ids) - 1)

    def _affix_marks(self, words: list[str]) -> list[int]:
        """Pieces hide a word's spelling, so say where an affix fits and leaves a common word."""
        affixes, marks = self.affixes, []
        for word in words:
            affix = affixes.suffix(word) or affixes.prefix(word)
            if not affix:
                marks.append(_PLAIN)
            else:
                pieces = self.encoder.wordpieces(" " + stem(word, affix)[:_LONGEST_WORD].lower())
                marks.append(_AFFIX_ON_WORD if len(pieces.ids) == 1 else _MAYBE_AFFIX)
        return marks


def ensemble(members: Sequence[ScopeTransformer]) -> ScopeTransformer:
    """A network that decodes the mean scores of `members`, as the first of them decodes."""
    joined = copy.copy(members[0])
    joined.others, joined.max_words = members[1:], min(member.max_words for member in members)
    return joined


def spell(words: list[str]) -> list[str]:
    return [_SPELLINGS.get(word, word[:_LONGEST_WORD]).translate(_QUOTES) for word in words]


def pad(rows: Any, width: int) -> Ints:
    table = np.zeros((len(rows), width), np.int64)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return table


def cue_marks(words: list[str], cue: Cells) -> list[int]:
    marks = [_BEFORE_CUE] * min(cue) + [_AFTER_CUE] * (len(words) - min(cue))
    for i, cell in cue.items():
        marks[i] = _CUE if cell == words[i] else _AFFIX_CUE
    return marks
