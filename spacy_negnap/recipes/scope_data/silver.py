"""Silver scopes for clinical text: a teacher's, made to agree with the mentions' labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import spacy
from spacy.util import minibatch

from ...extensions.negations import negations_as_json
from ...formats.rows import ranges_of
from ...lang import DEFAULT_LANGUAGE, load_language
from ...ml.pausable import finish
from ...ml.scope.candidates import Passage, normal
from ...ml.scope.cells import to_cells
from ...ml.scope.one_pass import OnePassScope
from ...ml.scope.tags import settle_punctuation
from ...ml.scope.transformer import IS_INSIDE
from ...pipeline.scope_passages import DocPassages
from ...types import NEGATED, Cells, NegationCells, Range, Row

_ROWS_AT_ONCE = 256
# The classifier's word on a mention counts only from this chance.
_SURE = 0.9
# Added to a word's score, or taken from it, this settles whether the word is in a scope.
_DECISIVE = 100.0
_LEAD_IN_LISTS = ("prepositions", "determiners", "conjunctions")


class Finding(NamedTuple):
    """A mention's words in a passage. `cue` has those of what negates it, and is empty if none."""

    words: set[int]
    cue: set[int]


class SilverLabeller:
    """Gives rows their `negations`.

    teacher: finds the cues, scopes and events.
    classifier: a `negation_classifier`, which judges the mentions that have no label.
    """

    def __init__(self, teacher: OnePassScope, classifier: Any) -> None:
        self.teacher, self._classifier = teacher, classifier
        self._nlp = spacy.blank(DEFAULT_LANGUAGE)

    def view(self, text: str) -> DocPassages:
        return DocPassages(self._nlp.make_doc(text), (), self._classifier.lexicon, use_sents=False)

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        """A negated mention is put in its cue's scope, and one that is present in none.

        A row is left out if it is too long, or if the cue of a negated mention is no candidate.
        """
        for batch in minibatch(rows, _ROWS_AT_ONCE):
            views = [self.view(row["text"]) for row in batch]
            by_row = [view.sentences() for view in views]
            taught = iter(self.teacher.predict([p for ps in by_row for p in ps], own_cues=True))
            for row, view, known in zip(batch, views, self._known(batch), strict=True):
                mended = [
                    self._mended(next(taught), _findings(view, index, known))
                    for index in range(len(view.rows))
                ]
                if all(mended):
                    view.doc._.negations = view.to_negations(list(filter(None, mended)))
                    yield {"text": row["text"], "negations": negations_as_json(view.doc)}

    def _known(self, rows: Sequence[Row]) -> Iterator[dict[Range, Range | None]]:
        """For each row, the mentions that are settled, each with any cue that negates it."""
        notes = [(row["text"], ranges_of(row)) for row in rows]
        for row, verdicts in zip(rows, self._classifier.assess(notes), strict=True):
            known = {}
            for span, verdict in zip(row["spans"], verdicts, strict=True):
                is_sure = max(verdict.score, 1 - verdict.score) >= _SURE
                negated = span.get(NEGATED, verdict.negated if is_sure else None)
                cue = (span["cue"]["start"], span["cue"]["end"]) if "cue" in span else verdict.cue
                if negated is False or (negated and cue):
                    known[span["start"], span["end"]] = cue if negated else None
            yield known

    def _mended(self, passage: Any, findings: Sequence[Finding]) -> Passage | None:
        if len(passage.words) > self.teacher.max_words:
            return None
        negations, candidates = list(passage.negations), self.teacher.candidates(passage)
        for finding in (finding for finding in findings if finding.cue):
            if not any(finding.cue & set(negation.cue) for negation in negations):
                cue = next((cells for cells in candidates if finding.cue & set(cells)), None)
                if cue is None:
                    return None
                negations.append(NegationCells(cue))
        negations.sort(key=lambda negation: min(negation.cue))
        return replace(passage, negations=[self._agreeing(passage, n, findings) for n in negations])

    def _agreeing(
        self, passage: Passage, negation: NegationCells, findings: Sequence[Finding]
    ) -> NegationCells:
        """The negation as it is if it agrees with the findings, and else the best one that does."""
        cue = negation.cue
        negated = {i for found in findings if found.cue & set(cue) for i in found.words} - set(cue)
        apart = (found for found in findings if not found.cue and found.words.isdisjoint(cue))
        present = {i for found in apart for i in found.words} - negated
        if negation.scope and negated <= set(negation.scope) and present.isdisjoint(negation.scope):
            return negation
        batch = [(passage, NegationCells(cue))]
        scores = finish(self.teacher.scoring(batch))
        scores.tags[0, sorted(negated)] += _DECISIVE * IS_INSIDE
        scores.tags[0, sorted(_with_lead_ins(passage, present, cue))] -= _DECISIVE * IS_INSIDE
        (best,) = self.teacher.decode(batch, scores)
        event = {*best.event, *(negated - set(negation.scope))}
        event = settle_punctuation(passage.words, event) & set(best.scope)
        return NegationCells(cue, best.scope, to_cells(passage.words, cue, event))


def _findings(view: DocPassages, index: int, known: dict[Range, Range | None]) -> list[Finding]:
    """The known mentions of one passage. One that another passage's cue negates is left out."""

    def words_in(part: Range) -> set[int]:
        ends = ((view.offsets[i], view.offsets[i] + len(view.words[i])) for i in view.rows[index])
        return {n for n, (start, end) in enumerate(ends) if start < part[1] and part[0] < end}

    findings = []
    for mention, cue in known.items():
        finding = Finding(words_in(mention), words_in(cue) if cue else set())
        if finding.words and (finding.cue or not cue):
            findings.append(finding)
    return findings


def _with_lead_ins(passage: Passage, words: set[int], cue: Cells) -> set[int]:
    """With the "in the" of "no change in the mass", which leaves a scope when "mass" does."""
    lead_ins = {word for name in _LEAD_IN_LISTS for word in load_language().words(name)}
    found = set(words)
    for i in reversed(range(len(passage.words))):
        if i + 1 in found and i not in cue and normal(passage.words[i]) in lead_ins:
            found.add(i)
    return found
