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
from ..nouns import NounFinder, span_of_token
from ..settings import DataSettings
from .noun_rules import NounRules, supports_scope_rule
from .punkt import nltk_sentences

_MOST_NOUNS_PER_SENTENCE = 8


class NounRows(NamedTuple):
    """Sentences as rows whose spans are nouns.

    labelled: The sentences in which the rule labelled a noun, with those nouns.
    unlabelled: All the sentences, each with a sample of its nouns and no labels.
    """

    labelled: list[Row]
    unlabelled: list[Row]


class SentenceSampler:
    """Makes the pseudo data of pre-training.

    settings: The config's `[data]`.
    lexicon: The cues and headings of the notes' language.
    rng: Draws the sentences and the nouns.
    """

    def __init__(self, settings: DataSettings, lexicon: Lexicon, rng: random.Random) -> None:
        self._settings = settings
        self._lexicon = lexicon
        self._rng = rng

    def draw(self, notes: Sequence[Row], reserved: Container[str]) -> tuple[list[Row], list[Row]]:
        """Draw distinct sentences, as many as the config says.

        notes: The notes to draw from.
        reserved: The texts that must not be drawn.
        RETURNS: The sentences that have a negation cue, and those that have none.
        """
        distinct = {row["text"].lower(): row for note in notes for row in self._split(note)}
        rows = list(distinct.values())
        self._rng.shuffle(rows)

        def first(count: int, *, has_cue: bool) -> list[Row]:
            usable = (
                row for row in rows if row["has_cue"] == has_cue and row["text"] not in reserved
            )
            return list(islice(usable, count))

        with_cue = first(self._settings.sentences, has_cue=True)
        without_cue = first(int(len(with_cue) * self._settings.plain_sentences), has_cue=False)
        return with_cue, without_cue

    def _split(self, note: Row) -> Iterator[Row]:
        """Yield a row for each sentence, which says in `has_cue` whether it has a negation cue."""
        if self._settings.splitter == "nltk":
            for row in nltk_sentences(note):
                cues = self._lexicon.find(row["text"])
                yield {**row, "has_cue": any(cue.label in NEGATING_LABELS for cue in cues)}
        else:
            # Contexts are found only for mentions, so one is made up at the start of each segment.
            segments = find_segments(unwrap(note["text"]), self._lexicon.language)
            spans = [{"start": segment.start, "end": segment.start + 1} for segment in segments]
            for row in context_rows({"text": note["text"], "spans": spans}, self._lexicon):
                yield {"id": note["id"], "text": row["text"], "has_cue": row["has_cue"]}

    def label_nouns(self, sentences: Sequence[Row], finder: NounFinder) -> NounRows:
        """Find the nouns of some sentences, and label them by the config's rule.

        sentences: Rows that `draw` gave. In one with no cue, one noun is called not negated.
        finder: Finds the nouns.
        """
        texts = [row["text"] for row in sentences]
        with_progress = tqdm(texts, desc="Nouns", unit="sentence", mininterval=2)
        result = NounRows(labelled=[], unlabelled=[])
        for row, (doc, nouns) in zip(sentences, finder(with_progress), strict=True):
            rules = NounRules(doc, nouns, self._lexicon)
            drawn = self._sample(rules.nouns, _MOST_NOUNS_PER_SENTENCE)
            spans = [span_of_token(doc[index]) for index in drawn]
            result.unlabelled.append({**row, "spans": spans})

            if row["has_cue"]:
                labels = self._rule_labels(rules)
            else:
                labels = dict.fromkeys(self._sample(drawn, 1), False)
            kept = self._sample(list(labels), _MOST_NOUNS_PER_SENTENCE)
            if kept:
                spans = [{**span_of_token(doc[index]), NEGATED: labels[index]} for index in kept]
                result.labelled.append({"text": row["text"], "spans": spans})
        return result

    def _rule_labels(self, rules: NounRules) -> dict[int, bool]:
        if self._settings.rule == "scope" and supports_scope_rule(self._lexicon.language):
            return rules.scope_labels()
        return rules.paper_labels()

    def _sample(self, token_indices: list[int], most: int) -> list[int]:
        return sorted(self._rng.sample(token_indices, min(most, len(token_indices))))
