"""Results as lines to be read on a terminal."""

import re
from itertools import chain
from typing import IO

from ...types import ATTRIBUTES, Row, scored_attributes
from ..tables.base import ColumnTypes, TableRows

_CHARS_BEFORE = 36
_CHARS_AFTER = 18


def printable(text: str) -> str:
    """The text with "?" for each control code, so that a note cannot command the terminal.

    text: Anything that came from the user's files.
    """
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)


def readable_note(row: Row) -> str:
    """A line with the note's id, and then a line for each mention, in brackets in its context.

    row: A labelled row.
    """
    title = f"{row['id']} ({row['column']})" if "column" in row else f"{row['id']}"
    lines = [title]
    for span in row["spans"]:
        lines.append(f"  {_result(span)}  {_in_context(row['text'], span)}{_own_attributes(span)}")
    if not row["spans"]:
        lines.append("  no mentions")
    return "".join(printable(line) + "\n" for line in lines)


def write_readable_table(columns: ColumnTypes, rows: TableRows, file: IO[bytes]) -> None:
    """Write a table with tabs between its cells, and each row on one line.

    columns: The table's columns, whose names are the first line.
    rows: The cells of each row.
    file: Where the lines go.
    """
    for cells in chain([list(columns)], rows):
        texts = ["" if cell is None else printable(_on_one_line(str(cell))) for cell in cells]
        file.write("\t".join(texts).encode() + b"\n")


def _result(span: Row) -> str:
    """The mention's assertion, or else its negation and score, and then the cue."""
    if "assertion" in span:
        assertion = span["assertion"]
        attribute = "uncertain" if assertion == "possible" else assertion
        result = f"{assertion:<12}"
        cue = span.get(f"{attribute}_cue", span["cue"])
    else:
        word = "negated" if span["negated"] else "-"
        result = f"{word:<7}  {span['score']:.2f}"
        cue = span["cue"]
    cue_text = _on_one_line(cue["text"]) if cue else ""
    return f"{result}  {cue_text:<14}"


def _own_attributes(span: Row) -> str:
    """The names of a taught model's own attributes that hold, in brackets."""
    holding = [name for name in scored_attributes(span) if name not in ATTRIBUTES and span[name]]
    return f"  ({', '.join(holding)})" if holding else ""


def _in_context(text: str, span: Row) -> str:
    """The mention and the words around it. An ellipsis takes the place of a word that is cut."""
    start, end = span["start"], span["end"]
    before = text[max(0, start - _CHARS_BEFORE) : start]
    if start > _CHARS_BEFORE:
        before = re.sub(r"^\S*\s", "…", before)
    after = text[end : end + _CHARS_AFTER]
    if end + _CHARS_AFTER < len(text):
        after = re.sub(r"\s\S*$", "…", after)
    return _on_one_line(f"{before}[{text[start:end]}]{after}")


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
