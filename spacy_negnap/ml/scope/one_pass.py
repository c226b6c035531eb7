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
from ..pausable import Pausable
from ..student import WithStudent
from .candidates import CONVENTIONS, NOTES, SEM, CandidateFinder, Passage, normal
from .cells import Instance, instances
from .transformer import IS_INSIDE, MARKS, ScopeTransformer, WordScores, cue_marks, pad, spell

# Elsewhere words are set apart, as a corpus of tokens has them.
_TIGHT = frozenset("-−–—+/")
# Every piece of a passage has this feature if it is to be read by the *SEM convention.
_SEM_FEATURE = len(FIRST_FEATURES) + len(MARKS)


class OnePassScope(WithStudent, ScopeTransformer):
    """Its sentences are `Passage`s. An instance's cue is the candidate that is marked.

    One that was trained on both conventions is told which to follow. A student's settings have
    the `band` of log-odds within which it doubts a word.
    """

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

    @property
    def knows_both_conventions(self) -> bool:
        return self.encoder.settings["feature_count"] > _SEM_FEATURE

    def prepared(self, sentences: Sequence[Any], vocab: Vocab) -> "OnePassScope":
        self.learn_cues(sentences)
        if {passage.convention for passage in sentences} == set(CONVENTIONS):
            self.encoder.grow_features(_SEM_FEATURE + 1)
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

    def predicting(
        self, sentences: Sequence[Sentence], *, own_cues: bool
    ) -> Pausable[list[Sentence]]:
        if not own_cues:
            return (yield from super().predicting(sentences, own_cues=False))
        marked = [[NegationCells(cue) for cue in self.candidates(s)] for s in sentences]
        asked = [replace(s, negations=n) for s, n in zip(sentences, marked, strict=True) if n]
        answers = iter((yield from self._resolve_all(asked, self.judging)))
        found = [_distinct(next(answers).negations) if n else [] for n in marked]
        return [replace(s, negations=n) for s, n in zip(sentences, found, strict=True)]

    def judging(self, batch: Sequence[Any]) -> Pausable[list[NegationCells]]:
        """The negation of each marked candidate. One that is no cue gives a negation with none."""
        if self.student is None or self.others or not self.encoder.runs_fast:
            return self.judge(batch, (yield from self.scoring(batch)))
        scores = yield from self.student.scoring(batch)
        found = self.student.judge(batch, scores)
        is_doubted = self.student.sureness(batch, scores, found) < self.student.settings["band"]
        # The student learns from notes alone.
        is_doubted |= [passage.convention != NOTES for passage, _ in batch]
        if doubted := np.flatnonzero(is_doubted).tolist():
            again = [batch[row] for row in doubted]
            full = self.judge(again, (yield from self.scoring(again)))
            for row, negation in zip(doubted, full, strict=True):
                found[row] = negation
        return found

    def judge(self, batch: Sequence[Instance], scores: WordScores) -> list[NegationCells]:
        """As `judging`, from the batch's scores."""
        in_cue = (scores.cue > 0).tolist()
        cues = [_cue(s, n.cue, row) for (s, n), row in zip(batch, in_cue, strict=True)]
        kept = [i for i, cue in enumerate(cues) if cue]
        accepted = [(batch[i][0], NegationCells(cues[i])) for i in kept]
        resolved = iter(self.decode(accepted, scores.of(kept)) if kept else ())
        return [next(resolved) if cue else NegationCells({}) for cue in cues]

    def sureness(
        self, batch: Sequence[Instance], scores: WordScores, found: Sequence[NegationCells]
    ) -> np.ndarray:
        """For each instance, the log-odds of the least sure decision behind what was `found`."""
        inside = scores.tags[..., IS_INSIDE].max(-1) - scores.tags[..., ~IS_INSIDE].max(-1)
        least = []
        for row, ((passage, _), negation) in enumerate(zip(batch, found, strict=True)):
            margins = [scores.cue[row, : len(passage.words)]]
            if negation.cue:
                words = [i for i, word in enumerate(passage.words) if word[0].isalnum()]
                margins += [inside[row, words], scores.event[row, list(negation.scope)]]
            least.append(np.abs(np.concatenate(margins)).min())
        return np.array(least)

    def _window(self, sentence: Any, negations: list[NegationCells], start: int) -> Passage:
        end, cut = start + self.max_words, super()._window(sentence, negations, start)
        matches = [
            cue._replace(start=cue.start - start, end=cue.end - start)
            for cue in sentence.matches
            if start <= cue.start and cue.end <= end
        ]
        own = {"gaps": sentence.gaps[start:end], "convention": sentence.convention}
        return Passage(cut.words, cut.negations, matches=matches, **own)

    def _encode_all(self, batch: Sequence[Any]) -> list[tuple[EncoderInput, np.ndarray]]:
        contexts = [_context(passage) for passage, _ in batch]
        stand_ins = load_language().stand_ins
        readings = self._features.to_pieces(contexts, self.encoder.wordpieces, stand_ins)
        encoded = []
        for (passage, negation), reading in zip(batch, readings, strict=True):
            firsts = np.array([first for first, _ in reading.mentions])
            pieces = np.arange(len(reading.ids))
            owners = (firsts.searchsorted(pieces, side="right") - 1).clip(min=0)
            marks = np.array(cue_marks(passage.words, negation.cue))[owners] + len(FIRST_FEATURES)
            columns = [reading.features, marks]
            if self.knows_both_conventions:
                columns.append(np.full_like(marks, _SEM_FEATURE * (passage.convention == SEM)))
            features = np.column_stack(columns)
            encoded.append(self._fitted(reading.ids, features, owners, len(passage.words)))
        return encoded


def _context(passage: Passage) -> Context:
    """A passage as the classifier's features read it, with each word as a mention."""
    text, ranges = "", []
    for gap, word in zip(passage.gaps, spell(passage.words), strict=True):
        is_tight = word[0] in _TIGHT or text[-1:] in _TIGHT
        text += (gap or " " * (not is_tight)) * bool(text) + word
        ranges.append((len(text) - len(word), len(text)))
    cues = [Cue(ranges[m.start][0], ranges[m.end - 1][1], *m[2:]) for m in passage.matches]
    return Context(text, tuple(cues), tuple(ranges), ())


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
