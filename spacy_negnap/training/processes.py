"""Work on a corpus, shared among processes."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from spacy.util import minibatch

Given = TypeVar("Given")
Made = TypeVar("Made")

_ROWS_IN_A_PART = 2000


def map_each(
    function: Callable[[Given], Made], values: Iterable[Given], workers: int, *, spawn: bool = False
) -> Iterator[Made]:
    """The results in order. `spawn` is for work on a GPU, which a forked process cannot use."""
    if workers <= 1:
        yield from map(function, values)
        return
    context = multiprocessing.get_context("spawn" if spawn else None)
    with ProcessPoolExecutor(workers, context) as pool:
        yield from pool.map(function, values)


def map_parts(
    function: Callable[[list[Given]], Sequence[Made]],
    rows: Iterable[Given],
    workers: int,
    *,
    spawn: bool = False,
) -> list[Made]:
    """Give `function` the rows a part at a time, and join what it returns."""
    parts = map_each(function, minibatch(rows, _ROWS_IN_A_PART), workers, spawn=spawn)
    return [made for part in parts for made in part]
