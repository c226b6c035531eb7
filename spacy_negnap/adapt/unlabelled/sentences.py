"""Draw sentences from the notes, and label their nouns by rule."""

import random
from collections.abc import Container, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tqdm import tqdm

from ...lexicon import NEGATING_LABELS, Lexicon
from ...text.lines import unwrap
from ...text.segments import find_segments
from ...training.context_rows import context_rows
from ...types import NEGATED, Row
from ..nouns import NounFinder
from ..settings import DataSettings
from .noun_rules import Sentence, knows_scopes
from .punkt import nltk_sentences

_MOST_NOUNS = 8


class Nouns(NamedTuple):
    """Sentences as rows: with the nouns that the rule labels, and with any nouns, unlabelled."""

    labelled: list[Row]
    unlabelled: list[Row]


class SentenceSampler:
    """Makes the pseudo data of pre-training.

    settings: the config's `[data]`.
    lexicon: the cues.
    rng: decides which sentences and nouns are drawn.
    """

    def __init__(self, settings: DataSettings, lexicon: Lexicon, rng: random.Random) -> None:
        self._settings, self._lexicon, self._rng = settings, lexicon, rng

    def draw(self, notes: Sequence[Row], reserved: Container[str]) -> tuple[list[Row], list[Row]]:
        """Distinct sentences with a cue, and some without. None of them is `reserved`."""
        distinct = {row["text"].lower(): row for note in notes for row in self._split(note)}
        rows = list(distinct.values())
        self._rng.shuffle(rows)

        def first(count: int, *, has_cue: bool) -> list[Row]:
            fitting = (row for row in rows if row["has_cue"] == has_cue)
            return list(islice((row for row in fitting if row["text"] not in reserved), count))

        with_cue = first(self._settings.sentences, has_cue=True)
        plain = first(int(len(with_cue) * self._settings.plain_sentences), has_cue=False)
        return with_cue, plain

    def _split(self, note: Row) -> Iterator[Row]:
        if self._settings.splitter == "nltk":
            for row in nltk_sentences(note):
                cues = self._lexicon.find(row["text"])
                yield {**row, "has_cue": any(cue.label in NEGATING_LABELS for cue in cues)}
        else:
            # A mention at the start of each segment brings out every context of the note.
            segments = find_segments(unwrap(note["text"]), self._lexicon.language)
            spans = [{"start": segment.start, "end": segment.start + 1} for segment in segments]
            for row in context_rows({"text": note["text"], "spans": spans}, self._lexicon):
                yield {"id": note["id"], "text": row["text"], "has_cue": row["has_cue"]}

    def find_nouns(self, rows: Sequence[Row], finder: NounFinder) -> Nouns:
        """Some nouns of each sentence that `draw` gave."""
        texts = tqdm([row["text"] for row in rows], desc="Nouns", unit="sentence", mininterval=2)
        found = Nouns([], [])
        for row, (doc, nouns) in zip(rows, finder(texts), strict=True):
            sentence = Sentence(doc, nouns, self._lexicon)
            places = {noun.i: {"start": noun.idx, "end": noun.idx + len(noun)} for noun in nouns}
            drawn = self._some(sentence.nouns, _MOST_NOUNS)
            found.unlabelled.append({**row, "spans": [places[index] for index in drawn]})
            if row["has_cue"]:
                labels = self._rule_labels(sentence)
            else:
                labels = dict.fromkeys(self._some(drawn, 1), False)
            if kept := self._some(list(labels), _MOST_NOUNS):
                spans = [{**places[index], NEGATED: labels[index]} for index in kept]
                found.labelled.append({"text": row["text"], "spans": spans})
        return found

    def _rule_labels(self, sentence: Sentence) -> dict[int, bool]:
        if self._settings.rule == "scope" and knows_scopes(self._lexicon.language):
            return sentence.scope_labels()
        return sentence.paper_labels()

    def _some(self, indices: list[int], most: int) -> list[int]:
        return sorted(self._rng.sample(indices, min(most, len(indices))))
