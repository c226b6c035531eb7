"""The context that each mention is read in, with its cues and its section."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..lexicon import NEGATING_LABELS, Cue, Lexicon
from ..types import NEGATED, Range
from .cue_candidates import candidate_cues
from .sections import Section, section_at
from .segmented_note import SegmentedNote
from .segments import Segment
from .windows import ContextPart, segment_windows

# The most characters of line break and indent that are kept before a part of a context.
_LONGEST_GAP = 16


class Context(NamedTuple):
    """What a model reads: a sentence or list item, after the headers that govern it.

    It holds nothing of its place in the note, so equal contexts get equal results, and a context
    can be the key of a cache. All offsets index `text`.

    text: The headers and the segment, joined.
    cues: The cues of every attribute, in order.
    mentions: The start and end of each mention.
    candidates: For each mention, the indices of the cues that could negate it.
    section: The kind of section that it is in, or None outside any section.
    """

    text: str
    cues: tuple[Cue, ...]
    mentions: tuple[Range, ...]
    candidates: tuple[tuple[int, ...], ...]
    section: str | None = None

    def only(self, kept: Sequence[int]) -> "Context":
        """The same context with fewer mentions.

        kept: The indices of the mentions to keep.
        """
        return self._replace(
            mentions=tuple(self.mentions[index] for index in kept),
            candidates=tuple(self.candidates[index] for index in kept),
        )

    def candidates_for(self, attribute: str) -> Sequence[Sequence[int]]:
        """For each mention, the indices of the cues that could give it an attribute.

        attribute: Any attribute. Negation's candidates are stored, and the others' are found now.
        """
        if attribute == NEGATED:
            return self.candidates
        if not any(cue.attribute == attribute for cue in self.cues):
            return [()] * len(self.mentions)
        return [
            candidate_cues(self.text, self.cues, mention, attribute) for mention in self.mentions
        ]


class PlacedContext(NamedTuple):
    """A context with its place in the note. All offsets here index the note.

    context: What the model reads.
    parts: The ranges of the note that were joined into the context's text.
    cues: The context's cues, in the same order.
    mentions: The context's mentions, in the same order.
    mention_indices: For each of those mentions, its index among the note's mentions.
    heading: The start and end of the section's heading, or None outside any section.
    """

    context: Context
    parts: list[Range]
    cues: list[Cue]
    mentions: list[Range]
    mention_indices: list[int]
    heading: Range | None = None


class GivenCues(NamedTuple):
    """The negation cues that an earlier component found in a note.

    cues: The negation cues, in order.
    lexicon: The lexicon that finds the note's headings and the cues of the other attributes.
    """

    cues: list[Cue]
    lexicon: Lexicon


def find_cues(text: str, lexicon: Lexicon) -> list[Cue]:
    """Find every negation cue of a note. No cue reaches from one segment into the next.

    text: The whole note.
    lexicon: The cues and headings of the note's language.
    """
    return SegmentedNote(text, lexicon).negation_cues()


def find_contexts(
    text: str, mentions: Sequence[Range], cues: Lexicon | GivenCues, *, gate: bool = True
) -> list[PlacedContext]:
    """Cut out of a note the contexts that a model reads for its mentions.

    text: The whole note.
    mentions: The start and end of each mention, in characters. One that is blank is left out.
    cues: The lexicon to find cues with, or the negation cues if they have been found already.
    gate: Whether to leave out the mentions that no cue could negate.
    RETURNS: One context for each group of mentions that share a segment, or a window of a long one.
    """
    if not mentions:
        return []
    if isinstance(cues, GivenCues):
        note = SegmentedNote(text, cues.lexicon, negation_cues=cues.cues, around=mentions)
    else:
        note = SegmentedNote(text, cues, around=mentions)

    indices_by_segment: dict[Segment, list[int]] = defaultdict(list)
    for index, (start, end) in enumerate(mentions):
        if text[start:end].strip():
            indices_by_segment[note.segment_of(start, end)].append(index)

    contexts = []
    for segment, indices in indices_by_segment.items():
        headers = [ContextPart(*header, note.cues_in(header)) for header in segment.headers]
        whole = ContextPart(segment.start, segment.end, note.cues_in(segment.offsets))
        if gate and not _has_negating_cue([whole, *headers]):
            continue
        indices.sort(key=lambda index: mentions[index])
        section = section_at(note.sections, segment.start)
        for parts, in_window in segment_windows(note.text, whole, mentions, indices):
            placed = _join(note.text, headers + parts, mentions, in_window, section)
            if gate:
                placed = _without_cueless_mentions(placed)
            if placed.mention_indices:
                contexts.append(placed)
    return contexts


def _has_negating_cue(parts: list[ContextPart]) -> bool:
    for part in parts:
        for cue in part.cues:
            if cue.attribute == NEGATED and cue.label in NEGATING_LABELS:
                return True
    return False


def _join(
    text: str,
    parts: list[ContextPart],
    mentions: Sequence[Range],
    indices: list[int],
    section: Section | None,
) -> PlacedContext:
    """Join parts of a note into one context. The mentions at `indices` are in the last part."""
    joined = ""
    shift = 0  # From an offset in the note to one in `joined`, for the part that was added last.
    note_cues: list[Cue] = []
    context_cues: list[Cue] = []
    for part in parts:
        if joined:
            joined += _gap_before(text, part.start)
        shift = len(joined) - part.start
        joined += text[part.start : part.end]
        note_cues += part.cues
        context_cues += [
            Cue(cue.start + shift, cue.end + shift, cue.label, cue.custom, cue.attribute)
            for cue in part.cues
        ]

    note_mentions = [mentions[index] for index in indices]
    context_mentions = [(start + shift, end + shift) for start, end in note_mentions]
    candidates = [candidate_cues(joined, context_cues, mention) for mention in context_mentions]
    kind = section.kind if section else None
    heading = section.heading if section else None
    context = Context(joined, tuple(context_cues), tuple(context_mentions), tuple(candidates), kind)
    ranges = [(part.start, part.end) for part in parts]
    return PlacedContext(context, ranges, note_cues, note_mentions, indices, heading)


def _gap_before(text: str, start: int) -> str:
    """The line break and indent before a part, which tell the model that it is a list item."""
    before = text[max(0, start - _LONGEST_GAP) : start]
    gap = before[len(before.rstrip()) :]
    if "\n" in gap:
        return gap[gap.rfind("\n") :]
    return "\n" if start == 0 else " "


def _without_cueless_mentions(placed: PlacedContext) -> PlacedContext:
    """Leave out the mentions that no cue could negate."""
    candidates = placed.context.candidates
    if all(candidates):
        return placed
    kept = [position for position, cues in enumerate(candidates) if cues]
    return placed._replace(
        context=placed.context.only(kept),
        mentions=[placed.mentions[position] for position in kept],
        mention_indices=[placed.mention_indices[position] for position in kept],
    )
