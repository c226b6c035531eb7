"""Rows that are one context each, so that training batches hold texts of one length."""

from collections.abc import Iterator

from ..formats.rows import gold_labels, ranges_of
from ..lexicon import Lexicon
from ..text.contexts import PlacedContext, find_contexts
from ..text.lines import WRAP
from ..types import Row


def context_rows(row: Row, lexicon: Lexicon) -> Iterator[Row]:
    """A row's contexts. `has_cue` says whether the gate would let any mention through."""
    for placed in find_contexts(row["text"], ranges_of(row), lexicon, gate=False):
        spans = []
        for index, (start, end) in zip(
            placed.mention_indices, placed.context.mentions, strict=True
        ):
            given = row["spans"][index]
            span = {"start": start, "end": end} | gold_labels(given)
            if cue := given.get("cue"):
                # With its cue out of sight, a mention would teach the model to guess.
                if not any(first <= cue["start"] < last for first, last in placed.parts):
                    continue
                span |= _local_cue(placed, cue)
            spans.append(span)
        if spans:
            text = placed.context.text.replace(WRAP, " ")
            has_cue = any(placed.context.candidates)
            section = row.get("section", placed.context.section)
            place = {"kind": row.get("kind"), "section": section, "has_cue": has_cue}
            yield {"text": text, "spans": spans, **place}


def _local_cue(placed: PlacedContext, cue: Row) -> Row:
    for in_note, local in zip(placed.cues, placed.context.cues, strict=True):
        if in_note.start < cue["end"] and cue["start"] < in_note.end:
            return {"cue": {"start": local.start, "end": local.end}}
    return {}
