"""What the scope networks share: one instance for each cue, and windows on long sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from spacy.vocab import Vocab

from ...types import Cells, NegationCells, Sentence
from ..network import Network
from ..pausable import Pausable, finish
from .cells import Instance, instances, moved

_BATCH_SIZE = 512


class ScopeNetwork(Network):
    """Calling it on training instances gives their loss. `predict` gives negations."""

    max_words = 128

    @property
    def finds_cues(self) -> bool:
        return bool(self.settings.get("finds_cues"))

    def prepared(self, sentences: Sequence[Sentence], vocab: Vocab) -> "ScopeNetwork":
        """The network to train on these sentences, once it knows their tags or affixes."""
        raise NotImplementedError

    def learn_cues(self, sentences: Sequence[Sentence]) -> None:
        """Called before each update, for networks that find only the cues that they list."""

    def use_vocab(self, vocab: Vocab) -> None:
        """Called before each use, for networks that read the pipeline's word vectors."""

    def training_instances(self, sentences: Sequence[Sentence]) -> list[Instance]:
        raise NotImplementedError

    def _find_cues(self, sentences: Sequence[Sentence]) -> list[list[Cells]]:
        raise NotImplementedError

    def _resolving(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        raise NotImplementedError

    def predict(self, sentences: Sequence[Sentence], *, own_cues: bool) -> list[Sentence]:
        """The sentences with new negations: for the cues that they have, or for its own."""
        return finish(self.predicting(sentences, own_cues=own_cues))

    def predicting(
        self, sentences: Sequence[Sentence], *, own_cues: bool
    ) -> Pausable[list[Sentence]]:
        """`predict`, pausing while the encoder runs."""
        self.train(False)
        marked = self._with_own_cues(sentences) if own_cues else sentences
        return self._resolve_all(marked, self._resolving)

    def _resolve_all(
        self,
        sentences: Sequence[Sentence],
        resolve: Callable[[Sequence[Instance]], Pausable[list[NegationCells]]],
    ) -> Pausable[list[Sentence]]:
        todo = instances(sentences)
        order = sorted(range(len(todo)), key=lambda i: len(todo[i][0].words))
        answers = {}
        for first in range(0, len(order), _BATCH_SIZE):
            batch = order[first : first + _BATCH_SIZE]
            starts, windows = zip(*(self._around_cue(todo[i]) for i in batch), strict=True)
            resolved = yield from resolve(windows)
            for i, start, found in zip(batch, starts, resolved, strict=True):
                # A given cue may reach beyond its window.
                beyond = {k: c for k, c in todo[i][1].cue.items() if k >= start + self.max_words}
                cue, scope, event = (moved(cells, start) for cells in vars(found).values())
                answers[i] = NegationCells(cue and cue | beyond, scope, event)
        in_order = (answers[i] for i in range(len(todo)))
        return [replace(s, negations=[next(in_order) for _ in s.negations]) for s in sentences]

    def windows(self, todo: Sequence[Instance]) -> list[Instance]:
        """The instances cut to size: around the cue, or one window after another if none."""
        cut: list[Instance] = []
        for sentence, negation in todo:
            if negation.cue:
                cut.append(self._around_cue((sentence, negation))[1])
            else:
                cut += [(chunk, negation) for _, chunk in self._chunks(sentence)]
        return cut

    def _with_own_cues(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        chunks = [
            (i, start, chunk)
            for i, sentence in enumerate(sentences)
            for start, chunk in self._chunks(replace(sentence, negations=[]))
        ]
        chunks.sort(key=lambda item: len(item[2].words))
        cues: list[list[Cells]] = [[] for _ in sentences]
        for first in range(0, len(chunks), _BATCH_SIZE):
            batch = chunks[first : first + _BATCH_SIZE]
            answers = self._find_cues([chunk for _, _, chunk in batch])
            for (i, start, _), found in zip(batch, answers, strict=True):
                cues[i] += [moved(cue, start) for cue in found]
        return [
            replace(sentence, negations=[NegationCells(cue) for cue in sorted(found, key=min)])
            for sentence, found in zip(sentences, cues, strict=True)
        ]

    def _chunks(self, sentence: Sentence) -> Iterator[tuple[int, Sentence]]:
        for start in range(0, len(sentence.words), self.max_words):
            yield start, self._window(sentence, sentence.negations, start)

    def _around_cue(self, instance: Instance) -> tuple[int, Instance]:
        sentence, negation = instance
        # Most of a scope follows its cue.
        start = min(negation.cue) - self.max_words // 3
        start = max(0, min(start, len(sentence.words) - self.max_words))
        window = self._window(sentence, [negation], start)
        return start, (window, window.negations[0])

    def _window(self, sentence: Sentence, negations: list[NegationCells], start: int) -> Sentence:
        end = start + self.max_words

        def cut(cells: Cells) -> Cells:
            return {i - start: cell for i, cell in cells.items() if start <= i < end}

        kept = [
            NegationCells(cue, cut(n.scope), cut(n.event)) for n in negations if (cue := cut(n.cue))
        ]
        return Sentence(sentence.words[start:end], kept, sentence.tags and sentence.tags[start:end])
