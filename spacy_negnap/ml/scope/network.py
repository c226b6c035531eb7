"""What the scope networks share: one instance for each cue, and windows on long sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from spacy.util import minibatch
from spacy.vocab import Vocab

from ...types import Cells, NegationCells, Sentence
from ..network import Network
from ..pausable import Pausable, finish
from .cells import Instance, cropped, instances, shifted, shifted_cells, word_count

_BATCH_SIZE = 512


class _PlacedWindow(NamedTuple):
    """A window, with the index of its sentence and the index there of its first word."""

    sentence_index: int
    start: int
    window: Sentence


class ScopeNetwork(Network):
    """The base of the networks that resolve a cue: they find its scope, and perhaps its event.

    Calling one on training instances gives their loss. `predict` gives negations. A sentence
    of more than `max_words` words is read in windows of that length.
    """

    max_words = 128

    @property
    def finds_cues(self) -> bool:
        """Whether the network can find cues itself. If not, it must be given them."""
        return bool(self.settings.get("finds_cues"))

    def prepared(self, sentences: Sequence[Sentence], vocab: Vocab) -> "ScopeNetwork":
        """Learn what must be known before training, such as the data's tags or affixes.

        sentences: The training data, with gold negations.
        vocab: The pipeline's vocabulary, for a network that reads word vectors.
        RETURNS: The network to train, which may be a new one.
        """
        raise NotImplementedError

    def learn_cues(self, sentences: Sequence[Sentence]) -> None:
        """Add to the network's list of cues, if it keeps one. Call this before each update.

        sentences: The update's sentences, with gold negations.
        """

    def use_vocab(self, vocab: Vocab) -> None:
        """Give the network its word vectors, if it reads any. Call this before each use.

        vocab: The pipeline's vocabulary.
        """

    def training_instances(self, sentences: Sequence[Sentence]) -> list[Instance]:
        """Make the instances that calling the network takes.

        sentences: Sentences of any length, with gold negations.
        """
        raise NotImplementedError

    def _find_cues(self, sentences: Sequence[Sentence]) -> list[list[Cells]]:
        """The cues of each sentence. No sentence is longer than `max_words`."""
        raise NotImplementedError

    def _resolving(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        """The whole negation for each instance's cue. No sentence is longer than `max_words`."""
        raise NotImplementedError

    def predict(self, sentences: Sequence[Sentence], *, own_cues: bool) -> list[Sentence]:
        """Find the negations of some sentences.

        sentences: Sentences of any length. They are not changed.
        own_cues: Whether the network finds the cues. If False, it resolves the cues of the
            negations that the sentences have.
        RETURNS: Each sentence with the predicted negations, as a copy if they differ from its own.
        """
        return finish(self.predicting(sentences, own_cues=own_cues))

    def predicting(
        self, sentences: Sequence[Sentence], *, own_cues: bool
    ) -> Pausable[list[Sentence]]:
        """`predict`, pausing while the encoder runs.

        sentences: Sentences of any length. They are not changed.
        own_cues: Whether the network finds the cues, or resolves those that the sentences have.
        """
        self.train(False)
        with_cues = self._with_own_cues(sentences) if own_cues else sentences
        return self._resolve_all(with_cues, self._resolving)

    def _resolve_all(
        self,
        sentences: Sequence[Sentence],
        resolve: Callable[[Sequence[Instance]], Pausable[list[NegationCells]]],
    ) -> Pausable[list[Sentence]]:
        """Replace each negation with what `resolve` gives for the window around its cue."""
        all_instances = instances(sentences)
        by_length = sorted(range(len(all_instances)), key=lambda i: word_count(all_instances[i]))
        resolved_by_index = {}
        for indices in minibatch(by_length, _BATCH_SIZE):
            windows = [self._around_cue(all_instances[index]) for index in indices]
            resolved = yield from resolve([window for _, window in windows])
            for index, (start, _), found in zip(indices, windows, resolved, strict=True):
                _, given = all_instances[index]
                resolved_by_index[index] = self._in_whole_sentence(found, start, given.cue)
        in_order = (resolved_by_index[index] for index in range(len(all_instances)))
        return [
            replace(sentence, negations=[next(in_order) for _ in sentence.negations])
            for sentence in sentences
        ]

    def _in_whole_sentence(
        self, found: NegationCells, window_start: int, given_cue: Cells
    ) -> NegationCells:
        """Count a window's negation in the words of the whole sentence."""
        negation = shifted(found, window_start)
        if negation.cue:
            # A given cue may reach beyond its window.
            window_end = window_start + self.max_words
            negation.cue.update({i: cell for i, cell in given_cue.items() if i >= window_end})
        return negation

    def windows(self, whole_instances: Sequence[Instance]) -> list[Instance]:
        """Cut instances to at most `max_words` words.

        whole_instances: An instance with a cue gives the window around that cue. One with no cue
            gives one window after another, to the end of its sentence.
        """
        cut: list[Instance] = []
        for sentence, negation in whole_instances:
            if negation.cue:
                _, instance = self._around_cue((sentence, negation))
                cut.append(instance)
            else:
                cut += [(window, negation) for _, window in self._consecutive_windows(sentence)]
        return cut

    def _with_own_cues(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Replace each sentence's negations with the cues that the network finds."""
        placed_windows = []
        for index, sentence in enumerate(sentences):
            for start, window in self._consecutive_windows(replace(sentence, negations=[])):
                placed_windows.append(_PlacedWindow(index, start, window))
        placed_windows.sort(key=lambda placed: len(placed.window.words))

        cues_by_sentence: list[list[Cells]] = [[] for _ in sentences]
        for batch in minibatch(placed_windows, _BATCH_SIZE):
            cues_by_window = self._find_cues([placed.window for placed in batch])
            for (index, start, _), cues in zip(batch, cues_by_window, strict=True):
                cues_by_sentence[index] += [shifted_cells(cue, start) for cue in cues]
        return [
            replace(sentence, negations=[NegationCells(cue) for cue in sorted(cues, key=min)])
            for sentence, cues in zip(sentences, cues_by_sentence, strict=True)
        ]

    def _consecutive_windows(self, sentence: Sentence) -> Iterator[tuple[int, Sentence]]:
        """The windows that together cover a sentence, each after the index of its first word."""
        for start in range(0, len(sentence.words), self.max_words):
            yield start, self._window(sentence, sentence.negations, start)

    def _around_cue(self, instance: Instance) -> tuple[int, Instance]:
        """Where the window around an instance's cue starts, and the instance cut to that window."""
        sentence, negation = instance
        # Most of a scope follows its cue.
        start = min(negation.cue) - self.max_words // 3
        latest_start = len(sentence.words) - self.max_words
        start = max(0, min(start, latest_start))
        window = self._window(sentence, [negation], start)
        return start, (window, window.negations[0])

    def _window(self, sentence: Sentence, negations: list[NegationCells], start: int) -> Sentence:
        """The words from `start` on, with those of `negations` whose cue is among them."""
        end = start + self.max_words
        cropped_negations = [cropped(negation, start, end) for negation in negations]
        kept = [negation for negation in cropped_negations if negation.cue]
        tags = sentence.tags[start:end] if sentence.tags else None
        return Sentence(sentence.words[start:end], kept, tags)
