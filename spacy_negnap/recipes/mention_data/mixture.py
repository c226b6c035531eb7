"""Join sources into one training file, without what repeats an evaluation row."""

import random
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from ...datasets.corpora import read_maccrobat, read_negex
from ...formats import read_rows
from ...training.processes import map_each
from ...training.repeats import OverlapIndex
from ...types import Row


def evaluation_texts(data: Path, others: list[Path]) -> Iterator[str]:
    for split in ("dev", "test"):
        for read in (read_negex, read_maccrobat):
            yield from (row["text"] for row in read(data, split))
    for path in others:
        for file in sorted(path.glob("*.jsonl")) if path.is_dir() else [path]:
            yield from (row["text"] for row in read_rows(file))


def mix(
    sources: list[Path], index: OverlapIndex, *, seed: int, workers: int = 1
) -> tuple[list[Row], dict[str, dict[str, int]]]:
    """The shuffled rows, and how many of each source were kept and dropped."""
    rows, counts = [], {}
    results = map_each(partial(_without_repeats, index), sources, workers)
    for path, (kept, dropped) in zip(sources, results, strict=True):
        counts[path.stem] = {"kept": len(kept), "dropped": dropped}
        rows += kept
    random.Random(seed).shuffle(rows)
    return rows, counts


def _without_repeats(index: OverlapIndex, path: Path) -> tuple[list[Row], int]:
    overlaps = cache(index.__contains__)
    read = list(read_rows(path))
    kept = [
        {**row, "id": f"{path.stem}-{row['id']}"}
        for row in read
        if not overlaps(_labelled_part(row))
    ]
    return kept, len(read) - len(kept)


def _labelled_part(row: Row) -> str:
    """The lines that hold mentions. The headers above them, such as "Denies:", recur everywhere."""
    first = min((span["start"] for span in row.get("spans", ())), default=0)
    header, _, _ = row["text"][:first].rpartition(":\n")
    return row["text"][len(header) :]
