"""Mentions as teaching handles them: each with the sentence that a model reads it in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ..formats.rows import ranges_of
from ..lexicon import Lexicon
from ..text.contexts import Context, find_contexts
from ..text.lines import WRAP
from ..types import Row


class Mention(NamedTuple):
    """A span of a note. `context` holds this mention alone.

    Two mentions with equal contexts are the same to a model, whichever notes they are from.
    """

    note: Row
    span: Row
    context: Context

    @property
    def key(self) -> tuple[str, int, int]:
        """What an answer is stored under: the note's text, and the span's offsets."""
        return self.note["text"], self.span["start"], self.span["end"]

    @property
    def parts(self) -> tuple[str, str, str]:
        """Its sentence as the text before it, its own text, and the text after it."""
        text = self.context.text.replace(WRAP, " ")
        ((start, end),) = self.context.mentions
        return text[:start], text[start:end], text[end:]


def mentions_of(notes: Iterable[Row], lexicon: Lexicon) -> list[Mention]:
    """The mentions of some notes, in order. A span of white space alone is none."""
    mentions = []
    for note in notes:
        contexts = {
            index: placed.context.only([position])
            for placed in find_contexts(note["text"], ranges_of(note), lexicon, gate=False)
            for position, index in enumerate(placed.mention_indices)
        }
        mentions += [Mention(note, note["spans"][i], contexts[i]) for i in sorted(contexts)]
    return mentions


def rows_of(mentions: Iterable[Mention]) -> list[Row]:
    """Undo `mentions_of`: the notes, each with the spans of these mentions alone."""
    rows = []
    for _, group in groupby(mentions, key=lambda mention: id(mention.note)):
        of_note = list(group)
        rows.append({**of_note[0].note, "spans": [mention.span for mention in of_note]})
    return rows


def by_sentence(contexts: Sequence[Context]) -> list[tuple[Context, list[int]]]:
    """Join the contexts of single mentions that share a sentence, so that it is read once.

    Gives each joined context with the places, in `contexts`, of its mentions.
    """
    groups: dict[Context, list[int]] = defaultdict(list)
    for place, context in enumerate(contexts):
        groups[context.only([])].append(place)
    joined = []
    for sentence, places in groups.items():
        mentions = tuple(contexts[place].mentions[0] for place in places)
        candidates = tuple(contexts[place].candidates[0] for place in places)
        joined.append((sentence._replace(mentions=mentions, candidates=candidates), places))
    return joined
