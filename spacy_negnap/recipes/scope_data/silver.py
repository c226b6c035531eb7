"""Silver scopes for clinical text: a teacher's, made to agree with the mentions' labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import spacy
from spacy.util import minibatch

from ...extensions.negations import negations_as_json
from ...formats.rows import ranges_of
from ...lang import DEFAULT_LANGUAGE, load_language
from ...ml.pausable import finish
from ...ml.scope.candidates import Passage, normalized
from ...ml.scope.cells import to_cells
from ...ml.scope.one_pass import OnePassScope
from ...ml.scope.tags import IS_INSIDE, settle_punctuation
from ...pipeline.classifier import NegationClassifier
from ...pipeline.scope_passages import DocPassages
from ...types import NEGATED, Assessment, Cells, NegationCells, Range, Row

_ROWS_AT_ONCE = 256
# The classifier's decision about a mention counts only if it has at least this probability.
_SURE = 0.9
# Added to a word's score, or taken from it, this settles whether the word is in a scope.
_DECISIVE = 100.0
# The language's lists of the small words that lead into a mention.
_LEAD_IN_LISTS = ("prepositions", "determiners", "conjunctions")

# For each mention whose label is known: the cue that negates it, or None if it is not negated.
# Both are in characters.
_CueByMention = dict[Range, Range | None]


class _KnownMention(NamedTuple):
    """A mention and its cue, as indices of a passage's words. With no cue it is not negated."""

    words: set[int]
    cue: set[int]


class SilverLabeller:
    """Gives rows their `negations`.

    A negated mention is put in the scope of its cue, and any other is kept out of every scope.

    teacher: Finds the cues, scopes and events.
    classifier: Judges the mentions that have no label, and finds the cues of negated ones.
    """

    def __init__(self, teacher: OnePassScope, classifier: NegationClassifier) -> None:
        self.teacher = teacher
        self._classifier = classifier
        self._nlp = spacy.blank(DEFAULT_LANGUAGE)

    def view(self, text: str) -> DocPassages:
        """Cut a text into the passages that the teacher reads.

        text: A note, or a part of one.
        """
        return DocPassages(self._nlp.make_doc(text), (), self._classifier.lexicon, use_sents=False)

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Label rows.

        rows: Rows with `text` and `spans`. A span may say whether it is `negated`, and its `cue`.
        YIELDS: Rows with `text` and `negations`. A row is left out if one of its passages is too
            long for the teacher, or if the cue of a negated mention is no candidate.
        """
        for batch in minibatch(rows, _ROWS_AT_ONCE):
            views = [self.view(row["text"]) for row in batch]
            passages = [passage for view in views for passage in view.sentences()]
            predicted = iter(self.teacher.predict(passages, own_cues=True))
            assessed = self._classifier.assess([(row["text"], ranges_of(row)) for row in batch])
            for row, view, assessments in zip(batch, views, assessed, strict=True):
                own_passages = list(islice(predicted, len(view.word_indices)))
                cue_by_mention = _known_labels(row["spans"], assessments)
                mended = self._mend_all(view, own_passages, cue_by_mention)
                if mended is not None:
                    view.doc._.negations = view.to_negations(mended)
                    yield {"text": row["text"], "negations": negations_as_json(view.doc)}

    def _mend_all(
        self, view: DocPassages, passages: Sequence[Any], cue_by_mention: _CueByMention
    ) -> list[Passage] | None:
        """A row's passages in agreement with its mentions, or None if any cannot be."""
        all_mended = []
        for passage, indices in zip(passages, view.word_indices, strict=True):
            mended = self._mend(passage, _mentions_in_passage(view, indices, cue_by_mention))
            if mended is None:
                return None
            all_mended.append(mended)
        return all_mended

    def _mend(self, passage: Passage, mentions: Sequence[_KnownMention]) -> Passage | None:
        """Add the cues of negated mentions that the teacher rejected, and mend every scope."""
        if len(passage.words) > self.teacher.max_words:
            return None
        negations = list(passage.negations)
        candidates = self.teacher.find_candidates(passage)
        for mention in mentions:
            is_cue_found = any(mention.cue.intersection(negation.cue) for negation in negations)
            if mention.cue and not is_cue_found:
                touching = [cells for cells in candidates if mention.cue.intersection(cells)]
                if not touching:
                    return None
                negations.append(NegationCells(touching[0]))
        negations.sort(key=lambda negation: min(negation.cue))
        agreeing = [self._agreeing(passage, negation, mentions) for negation in negations]
        return replace(passage, negations=agreeing)

    def _agreeing(
        self, passage: Passage, negation: NegationCells, mentions: Sequence[_KnownMention]
    ) -> NegationCells:
        """The negation as it is if it agrees with the mentions, and else the best one that does."""
        cue = negation.cue
        scope = set(negation.scope)
        must_be_in: set[int] = set()
        must_be_out: set[int] = set()
        for mention in mentions:
            if mention.cue.intersection(cue):
                must_be_in |= mention.words
            elif not mention.cue and mention.words.isdisjoint(cue):
                must_be_out |= mention.words
        must_be_in -= set(cue)
        must_be_out -= must_be_in
        if scope and must_be_in <= scope and must_be_out.isdisjoint(scope):
            return negation

        batch = [(passage, NegationCells(cue))]
        scores = finish(self.teacher.scoring(batch))
        scores.tags[0, sorted(must_be_in)] += _DECISIVE * IS_INSIDE
        scores.tags[0, sorted(_with_lead_ins(passage, must_be_out, cue))] -= _DECISIVE * IS_INSIDE
        (best,) = self.teacher.decode(batch, scores)
        # The words of a negated mention that the teacher had left out also join the event.
        event = set(best.event) | (must_be_in - scope)
        event = settle_punctuation(passage.words, event) & set(best.scope)
        return NegationCells(cue, best.scope, to_cells(passage.words, cue, event))


def _known_labels(spans: Sequence[Row], assessments: Sequence[Assessment]) -> _CueByMention:
    """A span's own label comes first, and then the classifier's if it is sure.

    A negated mention is left out if its cue is not known.
    """
    cue_by_mention: _CueByMention = {}
    for span, assessment in zip(spans, assessments, strict=True):
        if NEGATED in span:
            negated = span[NEGATED]
        elif max(assessment.score, 1 - assessment.score) >= _SURE:
            negated = assessment.negated
        else:
            continue
        mention = (span["start"], span["end"])
        cue = (span["cue"]["start"], span["cue"]["end"]) if "cue" in span else assessment.cue
        if negated is False:
            cue_by_mention[mention] = None
        elif negated and cue:
            cue_by_mention[mention] = cue
    return cue_by_mention


def _mentions_in_passage(
    view: DocPassages, indices: list[int], cue_by_mention: _CueByMention
) -> list[_KnownMention]:
    """The known mentions among a passage's words. One that a cue elsewhere negates is left out."""
    word_ranges = [(view.offsets[i], view.offsets[i] + len(view.words[i])) for i in indices]

    def words_touching(characters: Range) -> set[int]:
        start, end = characters
        return {
            place
            for place, (word_start, word_end) in enumerate(word_ranges)
            if word_start < end and start < word_end
        }

    mentions = []
    for mention, cue in cue_by_mention.items():
        mention_words = words_touching(mention)
        cue_words = words_touching(cue) if cue else set()
        is_cue_elsewhere = cue is not None and not cue_words
        if mention_words and not is_cue_elsewhere:
            mentions.append(_KnownMention(mention_words, cue_words))
    return mentions


def _with_lead_ins(passage: Passage, words: set[int], cue: Cells) -> set[int]:
    """Add the small words before mentions.

    In "no change in the mass", "in the" must leave the scope when "mass" does.
    """
    lead_ins = {word for name in _LEAD_IN_LISTS for word in load_language().words(name)}
    extended = set(words)
    for i in reversed(range(len(passage.words))):
        if i + 1 in extended and i not in cue and normalized(passage.words[i]) in lead_ins:
            extended.add(i)
    return extended
