"""The project's own model-labelled examples, of which some are never trained on."""

import zlib
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..formats.markup import read_markup
from ..types import Row


class WrittenSplit(NamedTuple):
    """Written examples, split in two.

    train: The rows that may be trained on.
    held_out: The rows that are only scored.
    """

    train: list[Row]
    held_out: list[Row]


def read_written(folder: Path) -> WrittenSplit:
    """Read short examples, and hold out a tenth of them.

    An example's own text decides its side, so adding examples moves none of the others.

    folder: A folder of .txt files in the markup of `formats.markup`, or one such file.
    """
    rows = [row for path in _files(folder) for row in read_markup(path)]
    if not rows:
        raise InputError(folder, None, "it holds no examples", "Name the project's assets/written.")
    split = WrittenSplit([], [])
    for row in rows:
        if zlib.crc32(row["text"].encode()) % 10 == 0:
            split.held_out.append(row)
        else:
            split.train.append(row)
    return split


def read_styles(folder: Path) -> WrittenSplit:
    """Read whole written notes, and hold out every fifth note of each file.

    folder: A folder with a .txt file for each style of note, or one such file.
    """
    split = WrittenSplit([], [])
    for path in _files(folder):
        for number, row in enumerate(read_markup(path), 1):
            if number % 5 == 0:
                split.held_out.append(row)
            else:
                split.train.append(row)
    return split


def _files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(path.glob("*.txt"))
