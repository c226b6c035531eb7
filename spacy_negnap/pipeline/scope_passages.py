"""A Doc as the classifier reads it: each segment after its headers, with the lexicon's cues."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

import numpy as np
from spacy.tokens import Doc

from ..extensions.negations import Negation
from ..lexicon import NEGATING_LABELS, Cue, Lexicon
from ..ml.scope.candidates import NOTES, Passage
from ..text.cue_candidates import is_separator
from ..text.lines import WRAP
from ..text.segmented_note import SegmentedNote
from ..types import Cells, NegationCells, Range, Sentence
from .doc_text import text_of
from .scope_docs import DocWords

# Exports that turned line breaks into commas make one token of "rubs.,ABDOMEN".
_RUN_ON = re.compile(r"(?<![.:;)])[.:;)]+(,+)")
_AFTER_QUESTION = re.compile(r"""(?<=[^\s:]) ?\?(?:''|["'”’])?\s+(?=[A-Z](?![A-Z]))""")
_BEFORE_ANSWER = re.compile(r"\W*(?:\w+\W+)?")
_DASH_BULLET = re.compile(r"(?m)^[-–—] \w")

_Unit = tuple[Range, tuple[Range, ...]]


class DocPassages(DocWords):
    """Words are tokens, cut again where a cue or a segment ends inside one.

    A header is read with each of its items, and its cue's scope is the sum of what they give.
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
        self._convention = convention
        self.negations, self._default_cues = negations, lexicon.default_cues
        note = SegmentedNote(text_of(doc), lexicon)
        self.text = text = note.text
        self._cues = note.negation_cues()
        units: list[_Unit] = [(segment.offsets, segment.headers) for segment in note.segments]
        if use_sents and doc.has_annotation("SENT_START"):
            units = [((sent.start_char, sent.end_char), ()) for sent in doc.sents]
        else:
            units = [part for unit in units for part in self._split_at_questions(*unit)]
        starts, lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).T.astype(int)
        cuts = [at for own, headers in units for part in (own, *headers) for at in part]
        cuts += [at for cue in self._cues for at in cue[:2]]
        cuts += [at for found in _RUN_ON.finditer(text) for at in (found.start(), *found.span(1))]
        edges = np.unique(np.concatenate([starts, starts + lengths, np.array(cuts, int)])).tolist()
        ranges = [(a, b) for a, b in pairwise(edges) if not text[a:b].isspace()]
        super().__init__(doc, [a for a, _ in ranges], [text[a:b] for a, b in ranges])
        before = zip([(0, 0), *ranges], ranges, strict=False)
        self._gaps = [text[end:start] for (_, end), (start, _) in before]
        self._parts = self._joined([[*map(self._words_in, (*h, own))] for own, h in units])
        self.rows = [[i for part in parts for i in part] for parts in self._parts]
        self._breaks = {part.start for parts in self._parts for part in parts}

    def _words_in(self, part: Range) -> range:
        return range(bisect_left(self.offsets, part[0]), bisect_left(self.offsets, part[1]))

    def _split_at_questions(self, own: Range, headers: tuple[Range, ...]) -> Iterator[_Unit]:
        """A question keeps its answer, but not a sentence that only follows it."""
        start, end = own
        for found in _AFTER_QUESTION.finditer(self.text, start, end):
            cue = self._cues[(at := bisect_left(self._cues, (found.end(),))) : at + 1]
            if not cue or not _BEFORE_ANSWER.fullmatch(self.text, found.end(), cue[0].start):
                yield (start, found.end()), headers
                start = found.end()
        yield (start, end), headers

    def _joined(self, units: list[list[range]]) -> list[list[range]]:
        """Join the segments that one of the given negations runs over, other than from a header."""
        in_header = {i for parts in units for part in parts[:-1] for i in part}
        inner: set[int] = set()
        for negation in self.negations:
            if in_header.isdisjoint(self.cells(negation.cue)):
                own = self.cells([span for part in negation for span in part]).keys() - in_header
                inner.update(range(min(own) + 1, max(own) + 1) if own else ())
        joined: list[list[range]] = []
        for parts in units:
            if joined and parts[-1].start in inner:
                joined[-1][-1] = range(joined[-1][-1].start, parts[-1].stop)
            elif parts[-1]:
                joined.append([part for part in parts if part])
        return joined

    def sentences(self) -> list[Passage]:
        by_word: dict[int, list[Cue]] = {}
        for cue in self._cues:
            if words := self._words_in(cue[:2]):
                by_word[words.start] = [cue._replace(start=words.start, end=words.stop), cue]
        given: dict[int, list[list[dict[int, str]]]] = {}
        for negation in self.negations:
            if (parts := [self.cells(spans) for spans in negation])[0]:
                given.setdefault(min(parts[0]), []).append(parts)
        passages = []
        for row, ranges in zip(self.rows, self._parts, strict=True):
            gaps = [gap for part in ranges for gap in self._gaps_of(part)]
            passage = Passage(
                [self.words[i] for i in row],
                gaps=gaps,
                default_cues=self._default_cues,
                convention=self._convention,
            )
            has_plus = any("+" in word for word in passage.words)
            for place, i in enumerate(row):
                if i in by_word:
                    match, cue = by_word[i]
                    match = match._replace(start=place, end=min(len(row), place + match.end - i))
                    passage.matches.append(match)
                    if self._could_negate(cue, has_plus):
                        passage.possible.append(match)
                for parts in given.get(i, ()):
                    moved = ({n: p[j] for n, j in enumerate(row) if j in p} for p in parts)
                    passage.negations.append(NegationCells(*moved))
            passages.append(passage)
        return passages

    def _could_negate(self, cue: Cue, has_plus: bool) -> bool:
        is_bullet = not (has_plus or cue.custom) and _DASH_BULLET.match(self.text, cue.start)
        is_dash = is_bullet or is_separator(self.text, cue, has_plus)
        return cue.label in NEGATING_LABELS and not is_dash

    def _gaps_of(self, part: range) -> list[str]:
        first = self._gaps[part.start].replace(WRAP, " ")
        first = first[first.rfind("\n") :] if "\n" in first else " " if part.start else "\n"
        return [first, *self._gaps[part.start + 1 : part.stop]]

    def to_negations(self, sentences: Sequence[Sentence]) -> list[Negation]:
        found: dict[int, NegationCells] = {}
        for row, parts, passage in zip(self.rows, self._parts, sentences, strict=True):
            for negation in passage.negations:
                cue = {row[i]: cell for i, cell in negation.cue.items()}
                whole = found.setdefault(min(cue), NegationCells(cue))
                cells = negation.scope | _answered_heading(passage.words, negation)
                scope = {row[i]: cell for i, cell in cells.items()}
                # The colon and the bullet between a header and its item belong to neither.
                for part in parts:
                    inner = [i for i in part if any(map(str.isalnum, scope.get(i, "")))]
                    kept = range(inner[0], inner[-1] + 1) if inner else ()
                    whole.scope.update((i, scope[i]) for i in kept if i in scope)
                whole.event.update((row[i], cell) for i, cell in negation.event.items())
        # Items on lines of their own are separate events.
        lines = self._breaks | {i for i, gap in enumerate(self._gaps) if "\n" in gap or "\t" in gap}
        return [
            Negation(
                self.spans(n.cue, n.cue),
                self.spans(n.scope, n.cue, self._breaks),
                self.spans(n.event, n.cue, lines),
            )
            for _, n in sorted(found.items())
        ]


def _answered_heading(words: list[str], negation: NegationCells) -> Cells:
    """In "Allergies: no known allergies" the heading names the event, and is negated with it."""
    before = range(min(negation.cue))
    colon = max((i for i in before if words[i] == ":"), default=0)
    between = "".join(words[i] for i in before[colon:] if i not in negation.scope)
    if any(map(str.isalnum, between)):
        return {}  # Something else answers it: "Pain: 5/10, no pain at rest".
    event = {cell.lower() for i, cell in negation.event.items() if i > colon}
    named = takewhile(lambda i: words[i].lower() in event, reversed(range(colon)))
    return {i: words[i] for i in named}
