"""The project's own model-labelled examples, of which some are never trained on."""

import zlib
from pathlib import Path

from ..errors import InputError
from ..formats.markup import read_markup
from ..types import Row


def read_written(folder: Path) -> tuple[list[Row], list[Row]]:
    """The examples to train on, and the tenth held out. New ones move none between them."""
    rows = [row for path in _files(folder) for row in read_markup(path)]
    if not rows:
        raise InputError(folder, None, "it holds no examples", "Name the project's assets/written.")
    kept, held_out = [], []
    for row in rows:
        if zlib.crc32(row["text"].encode()) % 10 == 0:
            held_out.append(row)
        else:
            kept.append(row)
    return kept, held_out


def read_styles(folder: Path) -> tuple[list[Row], list[Row]]:
    """Whole notes to train on, and every fifth of each file, which is held out."""
    kept, held_out = [], []
    for path in _files(folder):
        for number, row in enumerate(read_markup(path), 1):
            if number % 5 == 0:
                held_out.append(row)
            else:
                kept.append(row)
    return kept, held_out


def _files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(path.glob("*.txt"))
