"""Rows that are one context each, so that training batches hold texts of one length."""

from collections.abc import Iterator

from ..formats.rows import gold_labels, ranges_of
from ..lexicon import Lexicon
from ..text.contexts import PlacedContext, find_contexts
from ..text.lines import WRAP
from ..types import Row


def context_rows(row: Row, lexicon: Lexicon) -> Iterator[Row]:
    """Cut a row into a row for each of its contexts, with the gate off.

    row: A text with its `spans`, which may have labels and cues.
    lexicon: The cues and headings of the row's language.
    YIELDS: Rows with `text`, `spans`, the given row's `kind`, the kind of `section` that the
        context was in, and `has_cue`, which says whether the gate would let any mention through.
    """
    for placed in find_contexts(row["text"], ranges_of(row), lexicon, gate=False):
        spans = _spans_in_context(placed, row["spans"])
        if spans:
            yield {
                "text": placed.context.text.replace(WRAP, " "),
                "spans": spans,
                "kind": row.get("kind"),
                "section": row.get("section", placed.context.section),
                "has_cue": any(placed.context.candidates),
            }


def _spans_in_context(placed: PlacedContext, note_spans: list[Row]) -> list[Row]:
    """The context's mentions with their labels and cues, as offsets into the context's text."""
    spans = []
    for index, (start, end) in zip(placed.mention_indices, placed.context.mentions, strict=True):
        note_span = note_spans[index]
        span: Row = {"start": start, "end": end, **gold_labels(note_span)}
        if marked_cue := note_span.get("cue"):
            # A mention whose cue is outside the context would teach the model to guess.
            if not _holds(placed, marked_cue["start"]):
                continue
            if cue := _cue_in_context(placed, marked_cue):
                span["cue"] = cue
        spans.append(span)
    return spans


def _holds(placed: PlacedContext, note_offset: int) -> bool:
    return any(start <= note_offset < end for start, end in placed.parts)


def _cue_in_context(placed: PlacedContext, marked_cue: Row) -> Row | None:
    """The offsets in the context of the lexicon's cue that overlaps a marked one, if any does."""
    for in_note, in_context in zip(placed.cues, placed.context.cues, strict=True):
        if in_note.start < marked_cue["end"] and marked_cue["start"] < in_note.end:
            return {"start": in_context.start, "end": in_context.end}
    return None
