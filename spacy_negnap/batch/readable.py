"""Results as lines to be read on a terminal."""

import re
from itertools import chain
from typing import IO

from ..types import ATTRIBUTES, Row, scored_attributes
from .tables.base import ColumnTypes, Records

_CONTEXT_CHARS = 36


def printable(text: str) -> str:
    """A note must not be able to send control codes to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)


def readable_note(row: Row) -> str:
    """One line for each mention, in brackets in its context."""
    title = f"{row['id']} ({row['column']})" if "column" in row else f"{row['id']}"
    lines = [
        f"  {_result(span)}  {_in_context(row['text'], span)}{_own_attributes(span)}"
        for span in row["spans"]
    ]
    return "".join(printable(line) + "\n" for line in [title, *(lines or ["  no mentions"])])


def _result(span: Row) -> str:
    if "assertion" in span:
        attribute = {"possible": "uncertain"}.get(span["assertion"], span["assertion"])
        result, cue = f"{span['assertion']:<12}", span.get(f"{attribute}_cue", span["cue"])
    else:
        result, cue = (
            f"{'negated' if span['negated'] else '-':<7}  {span['score']:.2f}",
            span["cue"],
        )
    return f"{result}  {' '.join(cue['text'].split()) if cue else '':<14}"


def _own_attributes(span: Row) -> str:
    """Those of a taught model that hold."""
    holding = [name for name in scored_attributes(span) if name not in ATTRIBUTES and span[name]]
    return f"  ({', '.join(holding)})" if holding else ""


def _in_context(text: str, span: Row) -> str:
    start, end = span["start"], span["end"]
    left, right = max(0, start - _CONTEXT_CHARS), end + _CONTEXT_CHARS // 2
    before = re.sub(r"^\S*\s", "…", text[left:start]) if left else text[:start]
    after = re.sub(r"\s\S*$", "…", text[end:right]) if right < len(text) else text[end:]
    return " ".join(f"{before}[{text[start:end]}]{after}".split())


def write_readable_table(columns: ColumnTypes, records: Records, file: IO[bytes]) -> None:
    for record in chain([list(columns)], records):
        cells = ("" if cell is None else printable(" ".join(str(cell).split())) for cell in record)
        file.write("\t".join(cells).encode() + b"\n")
