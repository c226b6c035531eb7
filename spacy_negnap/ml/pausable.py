"""Work that pauses while other threads run a network, so that Python can go on with the next.

Such work is a generator. By convention a method `predicting` is the pausable form of `predict`.
To read one, take `result = yield from step()` as `result = step()`. `finish` runs one piece of
work to its end, and `interleave` runs several by turns.

Only calls that release the GIL go to the other threads. Python code there would wait for the GIL
after every NumPy call, for as long as spaCy's tokenizer holds it.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Generic, TypeVar

ResultT = TypeVar("ResultT")
#: A generator that yields when it has handed work to other threads, and returns its result.
Pausable = Generator[None, None, ResultT]

# One for each of a classifier's two networks: the student and the full one.
_PAUSED_AT_ONCE = 2


def finish(work: Pausable[ResultT]) -> ResultT:
    """Run some work to its end, and give its result.

    work: The work, which need not have begun.
    """
    return _Task(work).result()


def done(result: ResultT) -> Pausable[ResultT]:
    """Work with nothing left to do, for a step that never pauses.

    result: What the work returns.
    """
    yield from ()
    return result


def interleave(stream: Iterable[Pausable[ResultT]]) -> Iterator[ResultT]:
    """Run pieces of work by turns: later work is made and begun while earlier work is paused.

    stream: The work. If taking from it fails, the earlier work's results are given first.
    YIELDS: The results, in the stream's order.
    """
    tasks: deque[_Task[ResultT]] = deque()
    remaining = iter(stream)
    while True:
        try:
            work = next(remaining, None)
        except Exception:
            for task in tasks:
                yield task.result()
            raise
        if work is None:
            break
        tasks.append(_Task(work))
        # The newest goes first, which gives the threads longer for what the others wait on.
        for task in reversed(tasks):
            task.resume()
        while tasks and (tasks[0].is_done or len(tasks) > _PAUSED_AT_ONCE):
            yield tasks.popleft().result()
    for task in tasks:
        task.resume()
    for task in tasks:
        yield task.result()


def on_other_threads(
    calls: Sequence[Callable[[], ResultT]], threads: int
) -> Pausable[list[ResultT]]:
    """Hand calls to other threads, and pause. On resuming, make the calls that none has begun.

    calls: Functions that release the GIL while they work.
    threads: How many other threads to use. With 0, the calls are made here with no pause.
    RETURNS: The calls' results, in order.
    """
    if not threads:
        return [call() for call in calls]
    pool = _pool(os.getpid(), threads)
    futures = [pool.submit(call) for call in calls]
    yield
    # The threads take calls from the front, so this one takes them from the back.
    results = {}
    for index in reversed(range(len(calls))):
        if futures[index].cancel():
            results[index] = calls[index]()
    for index, future in enumerate(futures):
        if index not in results:
            results[index] = future.result()
    return [results[index] for index in range(len(calls))]


@cache
def _pool(process_id: int, threads: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child lacks its parent's threads."""
    return ThreadPoolExecutor(threads, "spacy_negnap")


class _Task(Generic[ResultT]):
    """Work and its outcome. An error waits until the result is asked for, to keep the order."""

    def __init__(self, work: Pausable[ResultT]) -> None:
        self.is_done = False
        self._work = work
        self._error: Exception | None = None

    def resume(self) -> None:
        """Run the work to its next pause or its end."""
        if self.is_done:
            return
        try:
            next(self._work)
        except StopIteration as end:
            self._result: ResultT = end.value
            self.is_done = True
        except Exception as error:
            self._error = error
            self.is_done = True

    def result(self) -> ResultT:
        """Run the work to its end. Give its result, or raise its error."""
        while not self.is_done:
            self.resume()
        if self._error:
            raise self._error
        return self._result
