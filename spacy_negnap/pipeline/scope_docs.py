"""Between a Doc, with negations as Spans, and sentences of words, with negations as cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise

from spacy.tokens import Doc, Span, Token
from spacy.vocab import Vocab

from ..extensions.negations import Negation, exact_span
from ..ml.scope.cells import affix_start, cropped, shifted
from ..text.lines import unwrap
from ..text.segments import find_segments
from ..types import Cells, NegationCells, Sentence

_CLOSING_QUOTES = {'"', "'", "''", "”", "’"}


class DocWords:
    """A Doc as one list of words. The cells here count words from the start of the Doc.

    doc: The Doc.
    offsets: Where each word starts in the Doc's text, in characters and in order.
    words: The text of each word. White space is no word.
    """

    def __init__(self, doc: Doc, offsets: list[int], words: list[str]) -> None:
        self.doc = doc
        self.offsets = offsets
        self.words = words

    def _cells(self, spans: Sequence[Span]) -> Cells:
        """The words, and the parts of words, that some Spans cover."""
        cells = {}
        for span in spans:
            first = max(0, bisect_right(self.offsets, span.start_char) - 1)
            end = bisect_left(self.offsets, span.end_char)
            for i in range(first, end):
                offset = self.offsets[i]
                cell = self.words[i][max(0, span.start_char - offset) : span.end_char - offset]
                if cell:
                    cells[i] = cell
        return cells

    def _negation_cells(self, negation: Negation) -> NegationCells:
        return NegationCells(
            self._cells(negation.cue), self._cells(negation.scope), self._cells(negation.event)
        )

    def _words_of(self, negation: Negation) -> set[int]:
        """The indices of the words that a negation's cue, scope or event touches."""
        return set(self._cells([*negation.cue, *negation.scope, *negation.event]))

    def _negation(
        self,
        cells: NegationCells,
        *,
        scope_breaks: Container[int] = (),
        event_breaks: Container[int] = (),
    ) -> Negation:
        """Turn cells into Spans. The breaks are the words at which a new Span must start."""
        return Negation(
            self._spans(cells.cue, cue=None, breaks=()),
            self._spans(cells.scope, cue=cells.cue, breaks=scope_breaks),
            self._spans(cells.event, cue=cells.cue, breaks=event_breaks),
        )

    def _spans(
        self, cells: Cells, *, cue: Cells | None, breaks: Container[int]
    ) -> tuple[Span, ...]:
        """One Span for each unbroken stretch. `cue` is None if the cells are the cue themselves."""
        ranges: list[list[int]] = []
        # The word that could continue the last range. None can if that range ends inside a word.
        next_word = None
        for i, cell in sorted(cells.items()):
            word = self.words[i]
            if cue is None:
                start_in_word = affix_start(word, cell)
            elif i in cue and word.startswith(cue[i]):
                # The cell is the stem after a prefix.
                start_in_word = word.rfind(cell)
            else:
                start_in_word = word.find(cell)
            start = self.offsets[i] + start_in_word
            end = start + len(cell)
            if i == next_word and start_in_word == 0 and i not in breaks:
                ranges[-1][-1] = end
            else:
                ranges.append([start, end])
            ends_word = start_in_word + len(cell) == len(word)
            next_word = i + 1 if ends_word else None
        return tuple(exact_span(self.doc, start, end) for start, end in ranges)


class DocSentences(DocWords):
    """A Doc as plain sentences. Its words are its tokens, without those that are white space.

    doc: The Doc.
    negations: Gold negations, or given cues. Sentences that one of them runs over are joined.
    use_sents: Whether to use the Doc's own sentence boundaries, if it has any. Otherwise the
        sentences are the segments that the classifier reads.
    """

    def __init__(self, doc: Doc, negations: Sequence[Negation], *, use_sents: bool) -> None:
        tokens = [token for token in doc if not token.is_space]
        super().__init__(doc, [token.idx for token in tokens], [token.text for token in tokens])
        self._tokens = tokens
        self._negations = negations
        if use_sents and doc.has_annotation("SENT_START"):
            starts = {bisect_left(self.offsets, sent.start_char) for sent in doc.sents}
        else:
            segments = find_segments(unwrap(doc.text))
            starts = {bisect_left(self.offsets, segment.start) for segment in segments}
            starts.update(_starts_after_questions(tokens))
        for negation in negations:
            if indices := self._words_of(negation):
                starts.difference_update(range(min(indices) + 1, max(indices) + 1))
        # The index of each sentence's first word, and then the number of words.
        self._bounds = sorted(starts | {0, len(tokens)})

    def sentences(self, negations: Sequence[Negation] | None = None) -> list[Sentence]:
        """Make the sentences, each with the negations whose cue starts in it.

        negations: Negations of any Doc that has the same text. None stands for those that this
            object was made with.
        """
        if negations is None:
            negations = self._negations
        sentences = []
        for start, end in pairwise(self._bounds):
            tags = [token.tag_ or token.pos_ for token in self._tokens[start:end]]
            sentences.append(Sentence(self.words[start:end], [], tags if any(tags) else None))
        for negation in negations:
            cells = self._negation_cells(negation)
            if cells.cue:
                index = bisect_right(self._bounds, min(cells.cue)) - 1
                start, end = self._bounds[index : index + 2]
                sentences[index].negations.append(cropped(cells, start, end))
        return sentences

    def to_negations(self, sentences: Sequence[Sentence]) -> list[Negation]:
        """Turn the negations of the Doc's sentences into Spans of the Doc.

        sentences: One for each that the method `sentences` gave, with the negations to turn.
        """
        negations = []
        for start, sentence in zip(self._bounds, sentences, strict=False):
            for cells in sentence.negations:
                negations.append(self._negation(shifted(cells, start)))
        return negations


def _starts_after_questions(tokens: Sequence[Token]) -> list[int]:
    """Segments keep a question with its answer, but no scope runs from one into the other."""
    starts = []
    for i, token in enumerate(tokens):
        if i == 0 or token.text != "?" or tokens[i - 1].text == ":":
            continue
        start = i + 1
        if start < len(tokens) and tokens[start].text in _CLOSING_QUOTES:
            start += 1
        # In "?PE" or "? fracture" the mark ends no question: it shows doubt about what follows.
        if start < len(tokens) and tokens[start - 1].whitespace_ and tokens[start].is_title:
            starts.append(start)
    return starts


def sentence_to_doc(vocab: Vocab, sentence: Sentence) -> Doc:
    """Make a Doc that is one sentence.

    vocab: The vocabulary of the pipeline that the Doc is for.
    sentence: A sentence of a corpus. The Doc gets its words, tags and negations.
    """
    starts: list[bool | int | None] = [i == 0 for i in range(len(sentence.words))]
    doc = Doc(vocab, words=sentence.words, tags=sentence.tags, sent_starts=starts)
    doc._.negations = DocSentences(doc, (), use_sents=True).to_negations([sentence])
    return doc


def only_cues(sentence: Sentence) -> Sentence:
    """Copy a sentence without its scopes and events.

    sentence: A sentence with gold negations, whose cues are kept.
    """
    cues = [NegationCells(negation.cue) for negation in sentence.negations]
    return replace(sentence, negations=cues)
