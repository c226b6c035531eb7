"""Work on a corpus, shared among processes."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from spacy.util import minibatch

ValueT = TypeVar("ValueT")
ResultT = TypeVar("ResultT")

_ROWS_IN_A_PART = 2000


def map_each(
    function: Callable[[ValueT], ResultT],
    values: Iterable[ValueT],
    workers: int,
    *,
    spawn: bool = False,
) -> Iterator[ResultT]:
    """Call a function on each value, as `map` does.

    function: With several workers, the function, its values and its results must be picklable.
    values: The argument of each call.
    workers: The number of processes. With 1, everything runs in this process.
    spawn: Whether workers must not be forked. A forked process cannot use a GPU.
    YIELDS: The results, in the order of the values.
    """
    if workers <= 1:
        yield from map(function, values)
        return
    context = multiprocessing.get_context("spawn" if spawn else None)
    with ProcessPoolExecutor(workers, context) as pool:
        yield from pool.map(function, values)


def map_parts(
    function: Callable[[list[ValueT]], Sequence[ResultT]],
    rows: Iterable[ValueT],
    workers: int,
    *,
    spawn: bool = False,
) -> list[ResultT]:
    """Call a function on a corpus a part at a time, and join the results in order.

    function: Takes a list of rows, and gives any number of results.
    rows: The whole corpus.
    workers: The number of processes. With 1, everything runs in this process.
    spawn: Whether workers must not be forked. A forked process cannot use a GPU.
    """
    results: list[ResultT] = []
    for part in map_each(function, minibatch(rows, _ROWS_IN_A_PART), workers, spawn=spawn):
        results += part
    return results
