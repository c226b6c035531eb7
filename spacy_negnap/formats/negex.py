"""The NegEx test kit: report number, concept, sentence and label, with no offsets."""

import logging
import re

from ..errors import InputError
from ..types import Row
from .delimited import find_header
from .line_records import Header, RecordReader
from .rows import BadRow, ReadOptions, RowStream, check_row
from .sources import Source

logger = logging.getLogger(__name__)

_COLUMN_NAMES = ("report no", "concept", "sentence", "negation")
_IS_NEGATED = {"negated": True, "affirmed": False}


def find_kit_header(source: Source) -> Header | None:
    """Find the kit's header, or None if a file does not have it.

    source: The open file. Only its start is looked at.
    """
    if "report no" not in source.preview[:100_000].lower():
        return None
    header = find_header(source, ReadOptions(text_column="sentence"))
    if header is None or not set(_COLUMN_NAMES) <= set(_plain_names(header)):
        return None
    return header


def _plain_names(header: Header) -> list[str]:
    return [name.strip(" .").lower() for name in header.names]


def read_kit(source: Source, options: ReadOptions) -> RowStream:
    """Read a row for each concept. A concept that does not occur in its sentence is left out.

    source: The open file.
    options: Not used. Every reader takes them.
    YIELDS: Rows with one labelled span, and with the report's number in `report`.
    """
    header = find_kit_header(source)
    if header is None:
        fix = "Head the columns Report No., Concept, Sentence and Negation."
        raise InputError(source.name, None, "it lacks the NegEx kit's header", fix)
    columns = [_plain_names(header).index(name) for name in _COLUMN_NAMES]
    padding = [""] * len(header.names)
    left_out = 0
    for record in RecordReader(header).read(source):
        place = f"line {record.line_number}"
        cells = record.cells + padding
        report, concept, sentence, label = (cells[column] for column in columns)
        negated = _IS_NEGATED.get(label.strip().lower())
        if record.fault or negated is None or not concept.strip():
            fix = "Give the report number, concept, sentence, and Affirmed or Negated."
            error = InputError(source.name, place, "this is not a kit row", fix)
            yield BadRow(error, "".join(record.raw_lines))
        elif row := concept_row(concept, sentence, negated):
            yield check_row({**row, "report": report.strip()}, source.name, place)
        else:
            left_out += 1
    if left_out:
        logger.info(
            "%s: left out %d concepts that are not in their sentence", source.name, left_out
        )


def concept_row(concept: str, sentence: str, negated: bool) -> Row | None:
    """Make a row from a sentence, with a concept as its one mention.

    concept: The mention's words, in any case.
    sentence: The sentence, in which the kit has put the concept in upper case.
    negated: The mention's label.
    RETURNS: The row, or None if the concept is not in the sentence.
    """
    found = _find_concept(concept, sentence)
    if not found:
        return None
    before = sentence[: found.start()]
    mention = found.group()
    after = sentence[found.end() :]
    # The kit's upper case would give the mention away, unless the whole sentence is in upper case.
    if not (before + after).isupper():
        mention = mention.lower()
    span = {"start": len(before), "end": len(before) + len(mention), "negated": negated}
    return {"text": before + mention + after, "spans": [span]}


def _find_concept(concept: str, sentence: str) -> re.Match[str] | None:
    """Prefer whole words in upper case, then upper case inside longer words, then any case."""
    upper_case = r"\s+".join(map(re.escape, concept.upper().split()))
    return (
        re.search(rf"(?<!\w){upper_case}(?!\w)", sentence)
        or re.search(upper_case, sentence)
        or re.search(upper_case, sentence, re.IGNORECASE)
    )
