"""Reading and editing a row's text, with its spans and their cues kept on their words."""

from ...types import Row


def text_of(row: Row, span: Row) -> str:
    """The text that a span covers.

    row: The row that has the span.
    span: Anything with a `start` and an `end` in characters.
    """
    return row["text"][span["start"] : span["end"]]


def overlaps(span: Row, start: int, end: int) -> bool:
    """Whether a span shares a character with a range.

    span: Anything with a `start` and an `end` in characters.
    start: The range's first character.
    end: The character after its last.
    """
    return span["start"] < end and start < span["end"]


def replace_text(row: Row, start: int, end: int, new: str) -> None:
    """Replace a range of a row's text in place, and move the offsets that come after the range.

    row: A text with its `spans`, each of which may have a `cue`.
    start: The first character to replace.
    end: The character after the last. If it equals `start`, the new text is inserted.
    new: The text to put there.
    """
    row["text"] = row["text"][:start] + new + row["text"][end:]
    shift = len(new) - (end - start)
    for span in row["spans"]:
        _move(span, start, end, shift)
        if cue := span.get("cue"):
            _move(cue, start, end, shift)


def _move(span: Row, start: int, end: int, shift: int) -> None:
    if span["start"] >= end:
        span["start"] += shift
    # Text that is inserted straight after a span does not become part of the span.
    if span["end"] >= end and span["end"] > start:
        span["end"] += shift
