"""A Doc as the passages that the bundled scope network reads.

A passage is a segment after its headers, with the lexicon's cues. It is to this network what a
context is to the classifiers, but it counts words and not characters.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc

from ..extensions.negations import Negation
from ..lexicon import NEGATING_LABELS, Cue, Lexicon
from ..ml.scope.candidates import NOTES, Passage
from ..text.cue_candidates import is_separator
from ..text.lines import WRAP
from ..text.segmented_note import SegmentedNote
from ..text.segments import Segment
from ..types import Cells, NegationCells, Range, Sentence
from .doc_text import text_of
from .scope_docs import DocWords

# Exports that turned line breaks into commas make one token of "rubs.,ABDOMEN".
_RUN_ON = re.compile(r"(?<![.:;)])[.:;)]+(?P<commas>,+)")
# A question mark, any closing quote, and the space before a word that starts a sentence.
_QUESTION_END = re.compile(r"""(?<=[^\s:]) ?\?(?:''|["'”’])?\s+(?=[A-Z](?![A-Z]))""")
# What may stand between a question and the cue that answers it: one word at most.
_BEFORE_ANSWER = re.compile(r"\W*(?:\w+\W+)?")
_DASH_BULLET = re.compile(r"(?m)^[-–—] \w")

# The parts of a passage, as ranges of the Doc's words: each header, and last the segment itself.
_Parts = list[range]


class DocPassages(DocWords):
    """A Doc as passages. Its words are its tokens, cut again where a cue or segment ends in one.

    A header is read again with each of its items. The scope of a cue in a header is the union of
    the scopes that those passages give.

    doc: The Doc.
    negations: Gold negations, or given cues. Segments that one of them runs over are joined.
    lexicon: The cues and headings of the Doc's language.
    use_sents: Whether to read the Doc's own sentences, if it has any, in place of segments.
    convention: The convention that the passages are to be read by.
    """

    def __init__(
        self,
        doc: Doc,
        negations: Sequence[Negation],
        lexicon: Lexicon,
        *,
        use_sents: bool,
        convention: str = NOTES,
    ) -> None:
        note = SegmentedNote(text_of(doc), lexicon)
        text = note.text
        self._text = text
        self._cues = note.negation_cues()
        self._negations = negations
        self._default_cues = lexicon.default_cues
        self._convention = convention
        if use_sents and doc.has_annotation("SENT_START"):
            segments = [Segment(sent.start_char, sent.end_char) for sent in doc.sents]
        else:
            segments = list(self._split_after_questions(note.segments))

        word_ranges = self._word_ranges(doc, segments)
        offsets = [start for start, _ in word_ranges]
        super().__init__(doc, offsets, [text[start:end] for start, end in word_ranges])
        previous_ends = [0] + [end for _, end in word_ranges]
        # The white space before each word.
        self._gaps = [text[end:start] for end, start in zip(previous_ends, offsets, strict=False)]

        parts_by_segment = [self._parts_of(segment) for segment in segments]
        self._parts_by_passage = self._join_segments_of_one_negation(parts_by_segment)
        #: For each passage, the indices of its words in `words` and `offsets`.
        self.word_indices = [
            [i for part in parts for i in part] for parts in self._parts_by_passage
        ]

    def _split_after_questions(self, segments: Sequence[Segment]) -> Iterator[Segment]:
        """A question keeps its answer, but not a sentence that only follows it."""
        for start, end, headers in segments:
            for question in _QUESTION_END.finditer(self._text, start, end):
                if not self._is_answer_at(question.end()):
                    yield Segment(start, question.end(), headers)
                    start = question.end()
            yield Segment(start, end, headers)

    def _is_answer_at(self, offset: int) -> bool:
        """Whether the first or the second word from a character offset on starts a cue."""
        index = bisect_left(self._cues, offset, key=lambda cue: cue.start)
        if index == len(self._cues):
            return False
        return bool(_BEFORE_ANSWER.fullmatch(self._text, offset, self._cues[index].start))

    def _word_ranges(self, doc: Doc, segments: Sequence[Segment]) -> list[Range]:
        """Each word's start and end, in characters."""
        text = self._text
        cuts: list[int] = []
        for segment in segments:
            cuts += (segment.start, segment.end)
            for header in segment.headers:
                cuts += header
        for cue in self._cues:
            cuts += (cue.start, cue.end)
        for run_on in _RUN_ON.finditer(text):
            cuts += (run_on.start(), run_on.start("commas"), run_on.end())
        token_starts, token_lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).T.astype(int)
        token_ends = token_starts + token_lengths
        all_cuts = np.unique(np.concatenate([token_starts, token_ends, np.array(cuts, int)]))
        stretches = pairwise(all_cuts.tolist())
        return [(start, end) for start, end in stretches if not text[start:end].isspace()]

    def _words_in(self, start: int, end: int) -> range:
        """The indices of the words that start between two character offsets."""
        return range(bisect_left(self.offsets, start), bisect_left(self.offsets, end))

    def _parts_of(self, segment: Segment) -> _Parts:
        parts = [self._words_in(start, end) for start, end in segment.headers]
        parts.append(self._words_in(segment.start, segment.end))
        return parts

    def _join_segments_of_one_negation(self, parts_by_segment: list[_Parts]) -> list[_Parts]:
        """Join the segments that a given negation runs over, and drop parts that have no words."""
        no_start_at = self._words_that_continue_a_negation(parts_by_segment)
        joined: list[_Parts] = []
        for parts in parts_by_segment:
            own_words = parts[-1]
            if joined and own_words.start in no_start_at:
                previous = joined[-1]
                previous[-1] = range(previous[-1].start, own_words.stop)
            elif own_words:
                joined.append([part for part in parts if part])
        return joined

    def _words_that_continue_a_negation(self, parts_by_segment: list[_Parts]) -> set[int]:
        """The words after a given negation's first, up to its last.

        Headers are left out, and so is a negation whose cue is in one, because a header is read
        with each of its items anyway.
        """
        if not self._negations:
            return set()
        in_headers: set[int] = set()
        for parts in parts_by_segment:
            for header in parts[:-1]:
                in_headers.update(header)
        continuing: set[int] = set()
        for negation in self._negations:
            indices = self._words_of(negation) - in_headers
            if indices and in_headers.isdisjoint(self._cells(negation.cue)):
                continuing.update(range(min(indices) + 1, max(indices) + 1))
        return continuing

    def sentences(self) -> list[Passage]:
        """Make the passages, each with the lexicon's matches and the negations that start in it."""
        cues_by_first_word: dict[int, tuple[Cue, range]] = {}
        for cue in self._cues:
            if cue_words := self._words_in(cue.start, cue.end):
                cues_by_first_word[cue_words.start] = (cue, cue_words)
        negations_by_first_word: dict[int, list[NegationCells]] = {}
        for negation in self._negations:
            cells = self._negation_cells(negation)
            if cells.cue:
                negations_by_first_word.setdefault(min(cells.cue), []).append(cells)

        passages = []
        for indices, parts in zip(self.word_indices, self._parts_by_passage, strict=True):
            passage = Passage(
                [self.words[i] for i in indices],
                gaps=[gap for part in parts for gap in self._gaps_of(part)],
                default_cues=self._default_cues,
                convention=self._convention,
            )
            has_plus = any("+" in word for word in passage.words)
            for place, i in enumerate(indices):
                if i in cues_by_first_word:
                    cue, cue_words = cues_by_first_word[i]
                    match = cue._replace(start=place, end=min(len(indices), place + len(cue_words)))
                    passage.matches.append(match)
                    if self._could_negate(cue, has_plus):
                        passage.negating_matches.append(match)
                for cells in negations_by_first_word.get(i, ()):
                    passage.negations.append(_counted_in_passage(cells, indices))
            passages.append(passage)
        return passages

    def _could_negate(self, cue: Cue, has_plus: bool) -> bool:
        """A dash that is a bullet or a separator cannot. Near a plus sign, a dash is a minus."""
        if cue.label not in NEGATING_LABELS or is_separator(self._text, cue, has_plus):
            return False
        return has_plus or cue.custom or not _DASH_BULLET.match(self._text, cue.start)

    def _gaps_of(self, part: range) -> list[str]:
        """The gaps before a part's words. The first keeps only whether it starts a line."""
        before = self._gaps[part.start].replace(WRAP, " ")
        if "\n" in before:
            # The last line break, and the indent after it.
            first_gap = before[before.rfind("\n") :]
        elif part.start == 0:
            first_gap = "\n"
        else:
            first_gap = " "
        return [first_gap, *self._gaps[part.start + 1 : part.stop]]

    def to_negations(self, sentences: Sequence[Sentence]) -> list[Negation]:
        """Turn the negations of the Doc's passages into Spans of the Doc.

        sentences: One for each that the method `sentences` gave, with the negations to turn.
        RETURNS: One negation for each cue, even if several passages have that cue in a header.
        """
        by_first_word: dict[int, NegationCells] = {}
        layouts = zip(self.word_indices, self._parts_by_passage, strict=True)
        for passage, (indices, parts) in zip(sentences, layouts, strict=True):
            for negation in passage.negations:
                cue = _counted_in_doc(negation.cue, indices)
                merged = by_first_word.setdefault(min(cue), NegationCells(cue))
                heading = _answered_heading(passage.words, negation)
                scope = _counted_in_doc(negation.scope | heading, indices)
                # The colon and the bullet between a header and its item belong to neither.
                for part in parts:
                    merged.scope.update(_without_outer_punctuation(scope, part))
                merged.event.update(_counted_in_doc(negation.event, indices))

        part_starts = {part.start for parts in self._parts_by_passage for part in parts}
        # Items on lines of their own are separate events.
        line_starts = {i for i, gap in enumerate(self._gaps) if "\n" in gap or "\t" in gap}
        event_breaks = part_starts | line_starts
        return [
            self._negation(cells, scope_breaks=part_starts, event_breaks=event_breaks)
            for _, cells in sorted(by_first_word.items())
        ]


def _counted_in_passage(negation: NegationCells, indices: list[int]) -> NegationCells:
    """The part of a Doc's negation that is among a passage's words, counted in that passage."""

    def recount(cells: Cells) -> Cells:
        return {place: cells[i] for place, i in enumerate(indices) if i in cells}

    return NegationCells(recount(negation.cue), recount(negation.scope), recount(negation.event))


def _counted_in_doc(cells: Cells, indices: list[int]) -> Cells:
    return {indices[place]: cell for place, cell in cells.items()}


def _without_outer_punctuation(scope: Cells, part: range) -> Cells:
    """A scope's cells in one part, from its first word there to its last."""
    words = [i for i in part if any(map(str.isalnum, scope.get(i, "")))]
    if not words:
        return {}
    return {i: scope[i] for i in range(words[0], words[-1] + 1) if i in scope}


def _answered_heading(words: list[str], negation: NegationCells) -> Cells:
    """In "Allergies: no known allergies" the heading names the event, and is negated with it."""
    cue_start = min(negation.cue)
    colon = max((i for i in range(cue_start) if words[i] == ":"), default=0)
    between = "".join(words[i] for i in range(colon, cue_start) if i not in negation.scope)
    if any(map(str.isalnum, between)):
        # Something else answers the heading, as in "Pain: 5/10, no pain at rest".
        return {}
    event_words = {cell.lower() for i, cell in negation.event.items() if i > colon}
    heading = {}
    for i in reversed(range(colon)):
        if words[i].lower() not in event_words:
            break
        heading[i] = words[i]
    return heading
