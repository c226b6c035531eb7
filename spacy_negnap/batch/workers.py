"""Labelling batches in this process or in several, with the results in order."""

import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from ..errors import NegnapError, NegnapWarning
from ..ml.overlap import Pausable, overlapped
from ..types import Row
from .labeller import Labeller, LabelSettings, shared_labeller

Context = TypeVar("Context")
#: Labelled rows, and the warnings that came with them.
_Result = tuple[list[Row], list[str]]
# Enough to keep every worker busy. More would read the input into memory.
_BATCHES_AHEAD = 2
_worker_settings: LabelSettings


class WorkerDiedError(NegnapError):
    """The batches before it are whole, so a run that keeps them can be resumed."""


def keep_numpy_to_one_thread() -> None:
    """For this process and its workers, if NumPy is not imported yet.

    Its products here are tiny, but after each its threads spin on the cores that the model needs.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def label_batches(
    batches: Iterable[tuple[list[Row], Context]], settings: LabelSettings, workers: int = 1
) -> Generator[tuple[list[Row], Context], None, None]:
    """Label each batch. Its context stays in this process and comes back beside it."""
    if workers == 1:
        with ExitStack() as stack:
            yield from overlapped(_in_this_process(batches, settings, stack))
        return
    # Forking is unsafe once PyTorch or Arrow has started threads.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), _start_worker, (settings,)
    )
    pending: deque[tuple[Future[_Result], Context]] = deque()
    warned: set[str] = set()
    try:
        for rows, context in batches:
            pending.append((pool.submit(_label, rows), context))
            if len(pending) > _BATCHES_AHEAD * workers:
                future, context = pending.popleft()
                yield _received(future, warned), context
        for future, context in pending:
            yield _received(future, warned), context
    except BrokenProcessPool:
        raise WorkerDiedError(
            "A worker process died, perhaps for lack of memory. Run again with fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _in_this_process(
    batches: Iterable[tuple[list[Row], Context]], settings: LabelSettings, stack: ExitStack
) -> Iterator[Pausable[tuple[list[Row], Context]]]:
    labeller = None
    for rows, context in batches:
        if labeller is None:
            labeller = shared_labeller(settings)
            stack.enter_context(_loaded_objects_set_aside())
        yield _labelling(labeller, rows, context)


def _labelling(
    labeller: Labeller, rows: list[Row], context: Context
) -> Pausable[tuple[list[Row], Context]]:
    labelled = yield from labeller.labelling(labeller.find_mentions(rows))
    return labelled, context


@contextmanager
def _loaded_objects_set_aside() -> Iterator[None]:
    """The garbage collector would spend a tenth of a run on going over spaCy and the lexicon."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _received(future: Future[_Result], warned: set[str]) -> list[Row]:
    """A batch's rows. A warning that every worker gives is shown once."""
    rows, messages = future.result()
    for message in messages:
        if message not in warned:
            warned.add(message)
            warnings.warn(message, NegnapWarning, stacklevel=1)
    return rows


def _start_worker(settings: LabelSettings) -> None:
    global _worker_settings
    _worker_settings = settings
    follow_parent()


def follow_parent() -> None:
    """Leave it to the parent to stop this worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed parent cannot stop its pool, and each orphan would keep a model in memory."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@cache
def _worker_labeller() -> Labeller:
    # Loaded by the first task and not by the initializer, whose errors never reach the parent.
    return Labeller(_worker_settings)


def _label(rows: list[Row]) -> _Result:
    with warnings.catch_warnings(record=True) as caught:
        labelled = _worker_labeller()(rows)
    return labelled, [str(warning.message) for warning in caught]
