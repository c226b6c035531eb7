"""One pass for each word that could be a cue, which says if it is, and its scope and event.

Text with no such word never reaches the encoder. The model sees the lexicon's matches and the
layout as the classifier does.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from spacy.vocab import Vocab

from ...lang import DEFAULT_LANGUAGE, load_language
from ...lexicon import Cue
from ...text.contexts import Context
from ...types import NEGATED, Cells, NegationCells, Sentence
from ..arrays import linear
from ..encoder.wordpieces import EncoderInput
from ..mention.features import FIRST_FEATURES, Features
from .candidates import CandidateFinder, Passage, normal
from .cells import Instance, instances
from .transformer import MARKS, ScopeTransformer, cue_marks, pad, spell

# Elsewhere words are set apart, as a corpus of tokens has them.
_TIGHT = frozenset("-−–—+/")


class OnePassScope(ScopeTransformer):
    """Its sentences are `Passage`s. An instance's cue is the candidate that is marked."""

    kind = "scope_one_pass"
    feature_count = len(FIRST_FEATURES) + len(MARKS)
    cue_outputs = 1
    _features = Features(FIRST_FEATURES, [NEGATED])

    @classmethod
    def from_tagger(cls, network: ScopeTransformer) -> "OnePassScope":
        """Start from a network that tags cues in a pass of its own. Its cue head is new."""
        description, tensors = network.describe()
        tensors = dict(tensors)
        for name in ("cue_head.weight", "cue_head.bias"):
            tensors[name] = np.zeros_like(tensors[name][:1])
        features = network.encoder.features
        tensors["encoder.features.weight"] = np.pad(features, ((len(FIRST_FEATURES), 0), (0, 0)))
        description["encoder"] = description["encoder"] | {"feature_count": cls.feature_count}
        return cls.restore(description, tensors, network.encoder.wordpieces)

    @cached_property
    def candidates(self) -> Any:
        language = load_language(self.settings["language"] or DEFAULT_LANGUAGE)
        return CandidateFinder(language, self.settings.get("cue_phrases", ()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "candidates"}

    def prepared(self, sentences: Sequence[Sentence], vocab: Vocab) -> "OnePassScope":
        self.learn_cues(sentences)
        return self

    def learn_cues(self, sentences: Sequence[Sentence]) -> None:
        """Learn each cue that no candidate touches, and each that is often wider than its own."""
        phrases, wider = set(self.settings.get("cue_phrases", ())), Counter[str]()
        for sentence, negation in instances(sentences):
            first = min(negation.cue)
            run = {i for n, i in enumerate(sorted(negation.cue)) if i == first + n}
            phrase = " ".join(normal(sentence.words[i]) for i in sorted(run))
            touching = [cells for cells in self.candidates(sentence) if negation.cue.keys() & cells]
            wider[phrase] += any(cells.keys() < run for cells in touching)
            if wider[phrase] > 1 or not touching and negation.cue[first] == sentence.words[first]:
                phrases.add(phrase)
        if sorted(phrases) != self.settings.get("cue_phrases"):
            self.settings["cue_phrases"] = sorted(phrases)
            vars(self).pop("candidates", None)

    def training_instances(self, sentences: Sequence[Sentence]) -> list[Instance]:
        """Each candidate, and each true cue as it would be given."""
        todo: list[Instance] = []
        for sentence in sentences:
            marked = self.candidates(sentence) if self.finds_cues else []
            for cue in marked + [n.cue for n in sentence.negations if n.cue not in marked]:
                start, (_, candidate) = self._around_cue((sentence, NegationCells(cue)))
                todo.append((self._window(sentence, sentence.negations, start), candidate))
        return todo

    def __call__(self, batch: Sequence[Instance]) -> Any:
        from torch.nn.functional import binary_cross_entropy_with_logits

        inputs, words, real = self._inputs(batch)
        own, states = dict(self.module.named_parameters()), self.encoder.module(inputs)[0][words]
        gold = [
            (s, next((n for n in s.negations if n.cue.keys() & marked.cue), NegationCells({})))
            for s, marked in batch
        ]
        truth = pad([[i in n.cue for i in range(len(s.words))] for s, n in gold], real.shape[1])
        logits = linear(own, "cue_head", states)[..., 0]
        loss = binary_cross_entropy_with_logits(
            logits, states.new_tensor(truth), states.new_tensor(real), reduction="sum"
        )
        if true := [i for i, (_, negation) in enumerate(gold) if negation.cue]:
            loss += self._scope_loss(own, states[true], [gold[i] for i in true], real[true])
        return loss / len(batch)

    def predict(self, sentences: Sequence[Sentence], *, own_cues: bool) -> list[Sentence]:
        if not own_cues:
            return super().predict(sentences, own_cues=False)
        marked = [[NegationCells(cue) for cue in self.candidates(s)] for s in sentences]
        asked = [replace(s, negations=n) for s, n in zip(sentences, marked, strict=True) if n]
        answers = iter(self._resolve_all(asked, self._judge))
        found = [_distinct(next(answers).negations) if n else [] for n in marked]
        return [replace(s, negations=n) for s, n in zip(sentences, found, strict=True)]

    def _judge(self, batch: Sequence[Instance]) -> list[NegationCells]:
        """A candidate that is no cue gives a negation with none."""
        inputs, words, _ = self._inputs(batch)
        states = self.encoder.predict(inputs)
        in_cue = (linear(self.arrays, "cue_head", states)[words, 0] > 0).tolist()
        cues = [_cue(s, n.cue, row) for (s, n), row in zip(batch, in_cue, strict=True)]
        kept = [i for i, cue in enumerate(cues) if cue]
        accepted = [(batch[i][0], NegationCells(cues[i])) for i in kept]
        resolved = iter(self.decode(accepted, *self._scores(states, words[kept])) if kept else ())
        return [next(resolved) if cue else NegationCells({}) for cue in cues]

    def _window(self, sentence: Any, negations: list[NegationCells], start: int) -> Passage:
        end, cut = start + self.max_words, super()._window(sentence, negations, start)
        matches = [
            cue._replace(start=cue.start - start, end=cue.end - start)
            for cue in sentence.matches
            if start <= cue.start and cue.end <= end
        ]
        return Passage(cut.words, cut.negations, gaps=sentence.gaps[start:end], matches=matches)

    def _encode(self, passage: Any, cue: Cells) -> tuple[EncoderInput, np.ndarray]:
        text, ranges = "", []
        for gap, word in zip(passage.gaps, spell(passage.words), strict=True):
            is_tight = word[0] in _TIGHT or text[-1:] in _TIGHT
            text += (gap or " " * (not is_tight)) * bool(text) + word
            ranges.append((len(text) - len(word), len(text)))
        cues = [Cue(ranges[m.start][0], ranges[m.end - 1][1], *m[2:]) for m in passage.matches]
        context = Context(text, tuple(cues), tuple(ranges), ())
        stand_ins = load_language().stand_ins
        (reading,) = self._features.read([context], self.encoder.wordpieces, stand_ins)
        firsts = np.array([first for first, _ in reading.mentions])
        owners = (firsts.searchsorted(np.arange(len(reading.ids)), side="right") - 1).clip(min=0)
        marks = np.array(cue_marks(passage.words, cue))[owners] + len(FIRST_FEATURES)
        features = np.column_stack([reading.features, marks])
        return self._fitted(reading.ids, features, owners, len(ranges))


def _cue(passage: Any, marked: Cells, in_cue: list[bool]) -> Cells:
    """The model may widen or narrow a candidate. A user's own cue stays as it is."""
    if any(cue.custom and cue.start in marked for cue in passage.matches):
        return marked
    if not any(in_cue[i] for i in marked):
        return {}
    return {i: marked.get(i, word) for i, word in enumerate(passage.words) if in_cue[i]}


def _distinct(negations: list[NegationCells]) -> list[NegationCells]:
    """Two candidates may find the same cue."""
    taken: set[int] = set()
    kept = []
    for negation in negations:
        if negation.cue and taken.isdisjoint(negation.cue):
            taken.update(negation.cue)
            kept.append(negation)
    return kept
