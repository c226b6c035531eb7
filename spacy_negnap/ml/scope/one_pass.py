"""The bundled scope network, which runs the encoder once for each possible cue.

`candidates` finds the words that could be a cue. The pass for each such candidate tells whether it
is a cue, and finds its scope and event. Text with no candidate never reaches the encoder. The model
sees the lexicon's matches and the layout as the classifier does.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.vocab import Vocab

from ...lang import DEFAULT_LANGUAGE, load_language
from ...lexicon import Cue
from ...text.contexts import Context
from ...types import NEGATED, Cells, NegationCells, Range, Sentence
from ..arrays import linear
from ..mention.features import FIRST_FEATURES, ContextPieces, Features
from ..pausable import Pausable
from ..student import WithStudent
from .candidates import CONVENTIONS, NOTES, SEM, CandidateFinder, Passage, normalized
from .cells import Instance
from .inputs import (
    MARKS,
    EncodedInstance,
    EncodedInstances,
    as_batch,
    cue_marks,
    fit_to_encoder,
    pad,
    respelled,
)
from .transformer import ScopeTransformer, WordScores

if TYPE_CHECKING:
    from torch import Tensor

# A word stays joined to these signs if the text has it so. Any other two words are read with a
# space between them, as a corpus of tokens has them.
_JOINING_SIGNS = frozenset("-−–—+/")
# The feature ids are the classifier's first ones, then the marks, and then `_SEM_FEATURE`.
_FIRST_MARK = len(FIRST_FEATURES)
# Every piece of a passage has this feature if it is to be read by the *SEM convention.
_SEM_FEATURE = _FIRST_MARK + len(MARKS)


class OnePassScope(WithStudent, ScopeTransformer):
    """The bundled kind of scope network. An instance's cue is the candidate that is to be judged.

    Every sentence that it is given must be a `Passage`. The base class promises only a `Sentence`,
    which is why some of the methods here take `Any`.

    A network that was trained on both conventions follows the one that each passage names. Once
    it is trained further on just one, it always follows that one. The settings of a `student` have
    the `band` of log-odds within which it doubts a word.
    """

    kind = "scope_one_pass"
    feature_count = _FIRST_MARK + len(MARKS)
    cue_outputs = 1
    _features = Features(FIRST_FEATURES, [NEGATED])

    @classmethod
    def from_tagger(cls, network: ScopeTransformer) -> "OnePassScope":
        """Make a network of this kind that starts from the weights of the other kind.

        network: A network that tags cues in a pass of its own. Its cue head is not carried over.
        """
        description, stored_tensors = network.describe()
        tensors = dict(stored_tensors)
        for name in ("cue_head.weight", "cue_head.bias"):
            tensors[name] = np.zeros_like(tensors[name][: cls.cue_outputs])
        # The other kind has only the marks, so rows of zeros go before them for the other features.
        mark_embeddings = network.encoder.features
        tensors["encoder.features.weight"] = np.pad(mark_embeddings, ((_FIRST_MARK, 0), (0, 0)))
        description["encoder"] = description["encoder"] | {"feature_count": cls.feature_count}
        return cls.restore(description, tensors, network.encoder.wordpieces)

    @cached_property
    def find_candidates(self) -> CandidateFinder:
        """Call this on a passage to get the cues that the network would judge."""
        language = load_language(self.settings["language"] or DEFAULT_LANGUAGE)
        return CandidateFinder(language, self.settings.get("cue_phrases", ()))

    def __getstate__(self) -> dict[str, Any]:
        # The finder's cache cannot be pickled. The finder is built again at first use.
        return {name: value for name, value in self.__dict__.items() if name != "find_candidates"}

    @property
    def knows_both_conventions(self) -> bool:
        """Whether it has the feature that tells it which convention to follow."""
        return self.encoder.settings["feature_count"] > _SEM_FEATURE

    def prepared(self, sentences: Sequence[Any], vocab: Vocab) -> "OnePassScope":
        self.learn_cues(sentences)
        conventions = {passage.convention for passage in sentences}
        if conventions == set(CONVENTIONS):
            self.encoder.grow_features(_SEM_FEATURE + 1)
            self.settings.pop("only_convention", None)
        elif self.knows_both_conventions and conventions:
            # Asking for the other convention would bypass what this training teaches.
            (self.settings["only_convention"],) = conventions
        return self

    def learn_cues(self, sentences: Sequence[Any]) -> None:
        """Learn each cue that no candidate touches, or that a candidate often covers in part."""
        phrases = set(self.settings.get("cue_phrases", ()))
        times_wider = Counter[str]()
        for passage in sentences:
            if not passage.negations:
                continue
            candidates = self.find_candidates(passage)
            for negation in passage.negations:
                cue = negation.cue
                indices = _first_unbroken_stretch(cue)
                phrase = " ".join(normalized(passage.words[i]) for i in indices)
                touching = [cells for cells in candidates if cue.keys() & cells]
                if any(cells.keys() < set(indices) for cells in touching):
                    times_wider[phrase] += 1
                is_affix = cue[indices[0]] != passage.words[indices[0]]
                is_missed = not touching and not is_affix
                if is_missed or times_wider[phrase] > 1:
                    phrases.add(phrase)
        if sorted(phrases) != self.settings.get("cue_phrases"):
            self.settings["cue_phrases"] = sorted(phrases)
            # The cached finder lacks the new phrases.
            self.__dict__.pop("find_candidates", None)

    def training_instances(self, sentences: Sequence[Any]) -> list[Instance]:
        """Make an instance for each candidate, and for each gold cue as it would be given.

        The gold negations stay on the instance's passage.
        """
        found: list[Instance] = []
        for passage in sentences:
            candidates = self.find_candidates(passage) if self.finds_cues else []
            gold_cues = [negation.cue for negation in passage.negations]
            for cue in candidates + [cue for cue in gold_cues if cue not in candidates]:
                start, (_, candidate) = self._around_cue((passage, NegationCells(cue)))
                found.append((self._window(passage, passage.negations, start), candidate))
        return found

    def __call__(self, batch: Sequence[Instance]) -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        inputs, first_pieces, is_word = self._encode(batch)
        weights = dict(self.module.named_parameters())
        piece_states, _ = self.encoder.module(inputs)
        word_states = piece_states[first_pieces]

        gold = [(passage, _gold_negation(passage, candidate.cue)) for passage, candidate in batch]
        cue_rows = []
        for passage, negation in gold:
            cue_rows.append([i in negation.cue for i in range(len(passage.words))])
        _, width = is_word.shape
        in_cue = word_states.new_tensor(pad(cue_rows, width))
        mask = word_states.new_tensor(is_word)
        logits = linear(weights, "cue_head", word_states)[..., 0]
        loss = binary_cross_entropy_with_logits(logits, in_cue, mask, reduction="sum")

        # Only a candidate that is a cue has a scope to learn.
        rows = [row for row, (_, negation) in enumerate(gold) if negation.cue]
        if rows:
            with_cue = [gold[row] for row in rows]
            loss += self._scope_loss(weights, word_states[rows], with_cue, is_word[rows])
        return loss / len(batch)

    def predicting(self, sentences: Sequence[Any], *, own_cues: bool) -> Pausable[list[Sentence]]:
        if not own_cues:
            return (yield from super().predicting(sentences, own_cues=False))
        candidates_by_passage = [self.find_candidates(passage) for passage in sentences]
        to_judge = [
            replace(passage, negations=[NegationCells(cue) for cue in candidates])
            for passage, candidates in zip(sentences, candidates_by_passage, strict=True)
            if candidates
        ]
        judged = yield from self._resolve_all(to_judge, self.judging)
        remaining = iter(judged)
        predicted = []
        for passage, candidates in zip(sentences, candidates_by_passage, strict=True):
            negations = _distinct_negations(next(remaining).negations) if candidates else []
            # Most passages have no negation before or after, and a copy takes time.
            is_changed = negations != passage.negations
            predicted.append(replace(passage, negations=negations) if is_changed else passage)
        return predicted

    def judging(self, batch: Sequence[Any]) -> Pausable[list[NegationCells]]:
        """Judge candidates, pausing while the encoder runs. Any student answers first.

        batch: Instances of at most `max_words` words, each with a candidate as its cue.
        RETURNS: The negation of each candidate. It is empty if the candidate is no cue.
        """
        student = self.student
        if student is None or self.other_members or not self.encoder.runs_fast:
            return (yield from self._judging_alone(batch))
        scores = yield from student.scoring(batch)
        negations = student.decode_candidates(batch, scores)
        is_doubted = student.sureness(batch, scores, negations) < student.settings["band"]
        # The student learns from notes alone.
        is_doubted |= [passage.convention != NOTES for passage, _ in batch]
        doubted_rows = np.flatnonzero(is_doubted).tolist()
        if doubted_rows:
            own_answers = yield from self._judging_alone([batch[row] for row in doubted_rows])
            for row, negation in zip(doubted_rows, own_answers, strict=True):
                negations[row] = negation
        return negations

    def _judging_alone(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        scores = yield from self.scoring(batch)
        return self.decode_candidates(batch, scores)

    def decode_candidates(self, batch: Sequence[Any], scores: WordScores) -> list[NegationCells]:
        """Decide which candidates are cues, and choose the scope and event of each that is.

        batch: Instances, each with a candidate as its cue.
        scores: What `scoring` gave for them.
        RETURNS: The negation of each candidate. It is empty if the candidate is no cue.
        """
        cue_rows = (scores.cue > 0).tolist()
        cues = []
        accepted = []
        accepted_rows = []
        for row, (passage, candidate) in enumerate(batch):
            cue = _predicted_cue(passage, candidate.cue, cue_rows[row])
            cues.append(cue)
            if cue:
                accepted.append((passage, NegationCells(cue)))
                accepted_rows.append(row)
        resolved = iter(self.decode(accepted, scores.select(accepted_rows)) if accepted else [])
        return [next(resolved) if cue else NegationCells({}) for cue in cues]

    def sureness(
        self, batch: Sequence[Instance], scores: WordScores, negations: Sequence[NegationCells]
    ) -> np.ndarray:
        """For each instance, how far from 0 the log-odds of its least sure decision are.

        batch: Instances, each with a candidate as its cue.
        scores: What `scoring` gave for them.
        negations: What `decode_candidates` gave. Where there is no cue, only the decisions about
            the cue count.
        """
        decided = [
            (passage, negation) for (passage, _), negation in zip(batch, negations, strict=True)
        ]
        inside_margins = self._inside_margins(decided, scores.tags)
        least_margins = []
        for row, (passage, negation) in enumerate(decided):
            margins = [scores.cue[row, : len(passage.words)]]
            if negation.cue:
                not_punctuation = [i for i, word in enumerate(passage.words) if word[0].isalnum()]
                margins.append(inside_margins[row, not_punctuation])
                margins.append(scores.event[row, list(negation.scope)])
            least_margins.append(np.abs(np.concatenate(margins)).min())
        return np.array(least_margins)

    def _window(self, sentence: Any, negations: list[NegationCells], start: int) -> Passage:
        end = start + self.max_words
        window = super()._window(sentence, negations, start)
        matches = [
            cue._replace(start=cue.start - start, end=cue.end - start)
            for cue in sentence.matches
            if start <= cue.start and cue.end <= end
        ]
        return Passage(
            window.words,
            window.negations,
            gaps=sentence.gaps[start:end],
            matches=matches,
            convention=sentence.convention,
        )

    def _encode(self, batch: Sequence[Any]) -> EncodedInstances:
        contexts = [_as_context(passage) for passage, _ in batch]
        stand_ins = load_language().stand_ins
        all_pieces = self._features.to_pieces(contexts, self.encoder.wordpieces, stand_ins)
        encoded = [
            self._encode_pieces(passage, negation.cue, pieces)
            for (passage, negation), pieces in zip(batch, all_pieces, strict=True)
        ]
        return as_batch(encoded)

    def _encode_pieces(
        self, passage: Passage, cue: Cells, pieces: ContextPieces
    ) -> EncodedInstance:
        """Add the cue's marks, and any convention, to the features that the classifier reads."""
        first_pieces = np.array([first for first, _ in pieces.mentions])
        piece_indices = np.arange(len(pieces.ids))
        word_of_piece = (first_pieces.searchsorted(piece_indices, side="right") - 1).clip(min=0)
        marks = np.array(cue_marks(passage.words, cue))[word_of_piece] + _FIRST_MARK
        columns = [pieces.features, marks]
        if self.knows_both_conventions:
            convention = self.settings.get("only_convention", passage.convention)
            convention_feature = _SEM_FEATURE if convention == SEM else 0
            columns.append(np.full_like(marks, convention_feature))
        features = np.column_stack(columns)
        return fit_to_encoder(self.encoder, pieces.ids, features, word_of_piece, len(passage.words))


def _first_unbroken_stretch(cue: Cells) -> range:
    """The indices of a cue's words up to its first gap: only "neither" of "neither ... nor"."""
    start = min(cue)
    end = start
    while end in cue:
        end += 1
    return range(start, end)


def _gold_negation(passage: Sentence, candidate: Cells) -> NegationCells:
    """The passage's first negation whose cue shares a word with a candidate, or an empty one."""
    for negation in passage.negations:
        if negation.cue.keys() & candidate:
            return negation
    return NegationCells({})


def _as_context(passage: Passage) -> Context:
    """A passage as the classifier's features read it, with each word as a mention."""
    text = ""
    word_ranges: list[Range] = []
    for gap, word in zip(passage.gaps, respelled(passage.words), strict=True):
        if text and gap:
            text += gap
        elif text and word[0] not in _JOINING_SIGNS and text[-1] not in _JOINING_SIGNS:
            text += " "
        start = len(text)
        text += word
        word_ranges.append((start, len(text)))
    cues = []
    for match in passage.matches:
        start, _ = word_ranges[match.start]
        _, end = word_ranges[match.end - 1]
        cues.append(Cue(start, end, match.label, match.custom, match.attribute))
    return Context(text, tuple(cues), mentions=tuple(word_ranges), candidates=())


def _predicted_cue(passage: Passage, candidate: Cells, is_cue: list[bool]) -> Cells:
    """The model may reject, widen or narrow a candidate. A user's own cue stays as it is."""
    if any(match.custom and match.start in candidate for match in passage.matches):
        return candidate
    if not any(is_cue[i] for i in candidate):
        return {}
    return {i: candidate.get(i, word) for i, word in enumerate(passage.words) if is_cue[i]}


def _distinct_negations(negations: list[NegationCells]) -> list[NegationCells]:
    """Drop the empty negations. Where two candidates found the same cue, keep the first."""
    taken: set[int] = set()
    kept = []
    for negation in negations:
        if negation.cue and taken.isdisjoint(negation.cue):
            taken.update(negation.cue)
            kept.append(negation)
    return kept
