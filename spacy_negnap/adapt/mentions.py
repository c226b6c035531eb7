"""Mentions as teaching handles them: each with the sentence that a model reads it in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ..formats.rows import ranges_of
from ..lexicon import Lexicon
from ..text.contexts import Context, find_contexts
from ..text.lines import WRAP
from ..types import DEFAULT_LABEL, Row

#: Whether each attribute holds for one mention.
Labels = dict[str, bool]


class MentionInContext(NamedTuple):
    """One span of a note, with what a model reads to label it.

    Two mentions with equal contexts are the same to a model, whichever notes they are from.

    note: The note's row.
    span: The mention's span in that row. If the mention is an answer, the span has its labels.
    context: The mention's sentence, with no other mention marked in it.
    """

    note: Row
    span: Row
    context: Context

    @property
    def key(self) -> tuple[str, int, int]:
        """What an answer is stored under: the note's text, and the span's offsets."""
        return self.note["text"], self.span["start"], self.span["end"]

    @property
    def sentence(self) -> str:
        """The context's text, with a space wherever a line was wrapped."""
        return self.context.text.replace(WRAP, " ")

    @property
    def parts(self) -> tuple[str, str, str]:
        """The sentence in three parts: before the mention, the mention itself, and after it."""
        sentence = self.sentence
        start, end = self.context.mentions[0]
        return sentence[:start], sentence[start:end], sentence[end:]

    @property
    def words(self) -> str:
        """The mention's own text."""
        start, end = self.context.mentions[0]
        return self.sentence[start:end]

    @property
    def has_negation_cue(self) -> bool:
        """Whether any cue could negate the mention, which is what a classifier's gate asks."""
        return bool(self.context.candidates[0])


class SharedSentence(NamedTuple):
    """A sentence with several of its mentions marked, so that a network reads it only once.

    context: The sentence.
    indices: For each of its mentions, the mention's index in the list that was grouped.
    """

    context: Context
    indices: list[int]


def mentions_of(notes: Iterable[Row], lexicon: Lexicon) -> list[MentionInContext]:
    """Find the context of each span of some notes. A span of white space alone is left out.

    notes: Rows with `spans`.
    lexicon: The cues and headings of the notes' language.
    RETURNS: The mentions, in the order of the notes and their spans.
    """
    mentions = []
    for note in notes:
        contexts = {}
        for placed in find_contexts(note["text"], ranges_of(note), lexicon, gate=False):
            for position, index in enumerate(placed.mention_indices):
                contexts[index] = placed.context.only([position])
        for index in sorted(contexts):
            mentions.append(MentionInContext(note, note["spans"][index], contexts[index]))
    return mentions


def rows_of(mentions: Iterable[MentionInContext]) -> list[Row]:
    """Turn mentions back into their notes' rows, each with the spans of these mentions alone.

    mentions: Mentions in the order that `mentions_of` gave them.
    """
    rows = []
    for _, group in groupby(mentions, key=lambda mention: id(mention.note)):
        of_note = list(group)
        rows.append({**of_note[0].note, "spans": [mention.span for mention in of_note]})
    return rows


def mention_row(mention: MentionInContext, number: int, fields: Row) -> Row:
    """Make a row of mention JSONL for one mention. It has the whole note, for a person to read.

    mention: The mention.
    number: Goes after the note's id, so that rows from one note have different ids.
    fields: More fields for the row's one span.
    """
    note = mention.note
    span = {
        "start": mention.span["start"],
        "end": mention.span["end"],
        "label": mention.span.get("label", DEFAULT_LABEL),
        **fields,
    }
    return {
        "id": f"{note['id']}#{number}",
        "note_id": note["id"],
        "text": note["text"],
        "spans": [span],
    }


def count_spans(rows: Iterable[Row]) -> int:
    """Count the mentions of some rows.

    rows: Rows with `spans`.
    """
    return sum(len(row["spans"]) for row in rows)


def group_by_sentence(contexts: Sequence[Context]) -> list[SharedSentence]:
    """Join the contexts that have the same sentence.

    contexts: Contexts with one mention each.
    """
    indices_by_sentence: dict[Context, list[int]] = defaultdict(list)
    for index, context in enumerate(contexts):
        indices_by_sentence[context.only([])].append(index)
    sentences = []
    for unmarked, indices in indices_by_sentence.items():
        mentions = tuple(contexts[index].mentions[0] for index in indices)
        candidates = tuple(contexts[index].candidates[0] for index in indices)
        joined = unmarked._replace(mentions=mentions, candidates=candidates)
        sentences.append(SharedSentence(joined, indices))
    return sentences
