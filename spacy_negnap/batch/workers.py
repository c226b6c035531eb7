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
from dataclasses import replace
from functools import cache

from ..errors import NegnapError, NegnapWarning
from ..ml.pausable import Pausable, finish, interleave
from .batches import Batch
from .errors import WorkerDiedError
from .label_settings import LabelSettings
from .labeller import Labeller, shared_labeller
from .notes import Note

#: What a worker sends back: the labelled notes, and the warnings that labelling them gave.
_WorkerReply = tuple[list[Note], list[str]]
# Enough to keep every worker busy. More would read the input into memory.
_BATCHES_AHEAD_PER_WORKER = 2
# In a worker process, this is set as the process starts.
_worker_settings: LabelSettings


def check_worker_count(workers: int) -> None:
    """Refuse a number of processes that could label nothing.

    workers: The number that the user gave.
    """
    if workers < 1:
        raise NegnapError(f"--workers is {workers}. Give 1 or more.")


def keep_numpy_to_one_thread() -> None:
    """Limit NumPy's threads, here and in workers. Call this before NumPy is imported.

    NumPy's matrix products are tiny here, but after each one its threads spin on the cores that
    the model needs.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def label_in_this_process(
    batches: Iterable[Batch], settings: LabelSettings
) -> Generator[Batch, None, None]:
    """Label batches here. While the network runs on one batch, the next is prepared.

    batches: The batches to label. If there is none, no model is loaded.
    settings: The model, and where mentions come from.
    YIELDS: Each batch in order, with its labelled notes.
    """
    with ExitStack() as stack:
        yield from interleave(_work_on_each(batches, settings, stack))


def _work_on_each(
    batches: Iterable[Batch], settings: LabelSettings, stack: ExitStack
) -> Iterator[Pausable[Batch]]:
    labeller = None
    for batch in batches:
        if labeller is None:
            labeller = shared_labeller(settings)
            stack.enter_context(_loaded_objects_frozen())
        yield _work_on(batch, labeller)


def _work_on(batch: Batch, labeller: Labeller) -> Pausable[Batch]:
    notes = yield from labeller.label_notes(batch.notes)
    return replace(batch, notes=notes)


@contextmanager
def _loaded_objects_frozen() -> Iterator[None]:
    """The garbage collector would spend a tenth of a run on going over spaCy and the lexicon."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def label_in_workers(
    batches: Iterable[Batch], settings: LabelSettings, workers: int
) -> Generator[Batch, None, None]:
    """Label batches in other processes, each of which loads the model.

    batches: The batches to label. Only their notes are sent to the workers.
    settings: The model, and where mentions come from.
    workers: How many processes to start.
    YIELDS: Each batch in order, with its labelled notes.
    """
    # Forking is unsafe once PyTorch or Arrow has started threads.
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, spawn, initializer=_start_worker, initargs=(settings,))
    pending: deque[tuple[Batch, Future[_WorkerReply]]] = deque()
    warned: set[str] = set()
    try:
        for batch in batches:
            pending.append((batch, pool.submit(_label_in_worker, batch.notes)))
            if len(pending) > _BATCHES_AHEAD_PER_WORKER * workers:
                oldest, reply = pending.popleft()
                yield _wait_for(oldest, reply, warned)
        for batch, reply in pending:
            yield _wait_for(batch, reply, warned)
    except BrokenProcessPool:
        raise WorkerDiedError(
            "A worker process died, perhaps for lack of memory. Run again with fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _wait_for(batch: Batch, reply: Future[_WorkerReply], warned: set[str]) -> Batch:
    """The batch with its labelled notes. A warning that every worker gives is shown once."""
    notes, messages = reply.result()
    for message in messages:
        if message not in warned:
            warned.add(message)
            warnings.warn(message, NegnapWarning, stacklevel=1)
    return replace(batch, notes=notes)


def _start_worker(settings: LabelSettings) -> None:
    global _worker_settings
    _worker_settings = settings
    follow_parent()


def follow_parent() -> None:
    """Make this worker process ignore Ctrl-C, which its parent handles, and end with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed parent cannot stop its pool, and each orphan would keep a model in memory."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@cache
def _worker_labeller() -> Labeller:
    # The first task loads the model, since the initializer's errors never reach the parent.
    return Labeller(_worker_settings)


def _label_in_worker(notes: list[Note]) -> _WorkerReply:
    with warnings.catch_warnings(record=True) as caught:
        labelled = finish(_worker_labeller().label_notes(notes))
    return labelled, [str(warning.message) for warning in caught]
