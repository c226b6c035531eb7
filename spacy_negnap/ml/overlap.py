"""Work that pauses while other threads run a network, so that Python can go on with the next.

Only calls that release the GIL go to those threads. Python code there would wait for the GIL
after every NumPy call, for as long as spaCy's tokenizer holds it.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Generic, TypeVar

Result = TypeVar("Result")
Pausable = Generator[None, None, Result]
"""A generator that yields when it has handed work to other threads, and returns its result."""

# One for each of a classifier's two networks.
_RUNNING_AT_ONCE = 2


def finish(work: Pausable[Result]) -> Result:
    """Run some work to its end."""
    return _Running(work).result()


def done(result: Result) -> Pausable[Result]:
    """Work with nothing left to do."""
    yield from ()
    return result


def overlapped(stream: Iterable[Pausable[Result]]) -> Iterator[Result]:
    """The results in order. Later work is made and begun while earlier work is paused.

    If `stream` fails, the results of what it gave before are given first.
    """
    running: deque[_Running[Result]] = deque()
    remaining = iter(stream)
    while True:
        try:
            work = next(remaining, None)
        except Exception:
            yield from (earlier.result() for earlier in running)
            raise
        if work is None:
            break
        running.append(_Running(work))
        # The newest goes first, which gives the threads longer for what the others wait on.
        for begun in reversed(running):
            begun.go_on()
        while running and (running[0].is_done or len(running) > _RUNNING_AT_ONCE):
            yield running.popleft().result()
    for begun in running:
        begun.go_on()
    yield from (begun.result() for begun in running)


def on_other_threads(calls: Sequence[Callable[[], Result]], helpers: int) -> Pausable[list[Result]]:
    """Hand calls to `helpers` threads. When it goes on, it makes those that none has begun."""
    if not helpers:
        return [call() for call in calls]
    futures = [_pool(os.getpid(), helpers).submit(call) for call in calls]
    yield
    own = {}
    for index in reversed(range(len(calls))):
        if futures[index].cancel():
            own[index] = calls[index]()
    return [own[i] if i in own else future.result() for i, future in enumerate(futures)]


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child lacks its parent's threads."""
    return ThreadPoolExecutor(threads, "spacy_negnap")


class _Running(Generic[Result]):
    """Work and its outcome. An error is kept until the result is asked for, and so in order."""

    def __init__(self, work: Pausable[Result]) -> None:
        self._work = work
        self._error: Exception | None = None
        self.is_done = False

    def go_on(self) -> None:
        if self.is_done:
            return
        try:
            next(self._work)
        except StopIteration as end:
            self._result: Result = end.value
            self.is_done = True
        except Exception as error:
            self._error, self.is_done = error, True

    def result(self) -> Result:
        while not self.is_done:
            self.go_on()
        if self._error:
            raise self._error
        return self._result
