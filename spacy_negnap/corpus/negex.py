"""The NegEx test kit: report number, concept, sentence and label, with no offsets."""

import csv
import logging
import re

from ..errors import InputError
from .decoding import Source
from .rows import BadRow, ReadOptions, Records, checked

logger = logging.getLogger(__name__)
HEADER = re.compile(r"\s*report no\.?\s*\tconcept\s*\tsentence\s*\t", re.IGNORECASE)
_LABELS = {"negated": True, "affirmed": False}


def read_kit(source: Source, options: ReadOptions) -> Records:
    """One row for each concept. Those that do not occur in their sentence are left out."""
    reader = csv.reader(source.lines(), delimiter="\t")
    left_out = 0
    for cells in reader:
        if not "".join(cells).strip() or HEADER.match("\t".join(cells)):
            continue
        place = f"line {reader.line_num}"
        if len(cells) < 4 or cells[3].strip().lower() not in _LABELS or not cells[1].strip():
            fix = "Give the report number, concept, sentence, and Affirmed or Negated."
            yield BadRow(InputError(source.name, place, "this is not a kit row", fix), cells)
            continue
        report, concept, sentence, label = cells[:4]
        found = _locate(concept, sentence)
        if not found:
            left_out += 1
            continue
        start, end = found.span()
        before, after = sentence[:start], sentence[end:]
        # The kit marks the concept by upper-casing it, which would give the mention away.
        mention = found.group() if (before + after).isupper() else found.group().lower()
        span = {"start": start, "end": start + len(mention)}
        row = {
            "text": before + mention + after,
            "spans": [{**span, "negated": _LABELS[label.strip().lower()]}],
            "report": report.strip(),
        }
        yield checked(row, source.name, place)
    if left_out:
        logger.info(
            "%s: left out %d concepts that are not in their sentence", source.name, left_out
        )


def _locate(concept: str, sentence: str) -> re.Match[str] | None:
    words = r"\s+".join(map(re.escape, concept.upper().split()))
    return (
        re.search(rf"(?<!\w){words}(?!\w)", sentence)
        or re.search(words, sentence)
        or re.search(words, sentence, re.IGNORECASE)
    )
