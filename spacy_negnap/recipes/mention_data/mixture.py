"""Join sources into one training file, without what repeats an evaluation row."""

import random
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ...datasets.corpora import read_maccrobat, read_negex
from ...formats import read_rows
from ...training.repeats import OverlapIndex
from ...types import Row
from ..processes import map_each
from .labelled_cases import ASSERTION_NOTES, CASE_CORPORA, COHORT, find_assertion_notes


class SourceCounts(NamedTuple):
    """What became of one source's rows.

    kept: How many rows are in the mixture.
    dropped: How many repeat an evaluation text.
    """

    kept: int
    dropped: int


def evaluation_texts(data: Path, others: list[Path]) -> Iterator[str]:
    """Read the texts that no training row may repeat.

    data: The folder of public corpora. The dev and test splits of NegEx and MACCROBAT are read.
    others: More files of evaluation rows. A folder stands for the .jsonl files in it, and a folder
        of hard cases also for the real notes of its assertion-notes.tsv.
    """
    for split in ("dev", "test"):
        yield from (row["text"] for row in read_negex(data, split))
        yield from (row["text"] for row in read_maccrobat(data, split))
    for path in others:
        rows = _folder_rows(data, path) if path.is_dir() else read_rows(path)
        yield from (row["text"] for row in rows)


def _folder_rows(data: Path, folder: Path) -> Iterator[Row]:
    files = sorted(folder.glob("*.jsonl"))
    if (folder / ASSERTION_NOTES).is_file():
        # A corpus that has not been fetched gives no training rows either, and is passed over.
        fetched = [corpus for corpus in CASE_CORPORA if (data / corpus).is_dir()]
        yield from find_assertion_notes(data, folder, fetched)
        # The cohort's file has no text. Its notes are left in the training data on purpose, since
        # most of them have training labels of their own.
        files = [file for file in files if file.name != COHORT]
    for file in files:
        yield from read_rows(file)


def mix(
    sources: list[Path], index: OverlapIndex, *, seed: int, workers: int = 1
) -> tuple[list[Row], dict[str, SourceCounts]]:
    """Join and shuffle the rows of some sources, and drop those that repeat an evaluation text.

    sources: Files of labelled mentions. A row's `id` gets its file's stem as a prefix.
    index: The evaluation texts.
    seed: The seed for shuffling.
    workers: The number of processes, each of which takes one source at a time.
    RETURNS: The rows, and each source's counts by its file's stem.
    """
    rows = []
    counts = {}
    results = map_each(partial(_without_repeats, index), sources, workers)
    for path, (kept, dropped_count) in zip(sources, results, strict=True):
        counts[path.stem] = SourceCounts(len(kept), dropped_count)
        rows += kept
    random.Random(seed).shuffle(rows)
    return rows, counts


def _without_repeats(index: OverlapIndex, path: Path) -> tuple[list[Row], int]:
    """A source's rows that repeat no evaluation text, and the number of its other rows."""

    # Many rows of a source have the same text.
    @cache
    def is_repeat(text: str) -> bool:
        return text in index

    kept = []
    dropped_count = 0
    for row in read_rows(path):
        if is_repeat(_labelled_part(row)):
            dropped_count += 1
        else:
            kept.append({**row, "id": f"{path.stem}-{row['id']}"})
    return kept, dropped_count


def _labelled_part(row: Row) -> str:
    """The lines that hold mentions. The headers above them, such as "Denies:", recur everywhere."""
    first_mention = min((span["start"] for span in row.get("spans", ())), default=0)
    headers, _, _ = row["text"][:first_mention].rpartition(":\n")
    return row["text"][len(headers) :]
