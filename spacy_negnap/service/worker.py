"""What runs in a worker process, so that requests are read and answered while it labels."""

import signal
import threading
import traceback
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from multiprocessing.connection import Connection
from typing import NamedTuple

from ..batch.batches import in_batches
from ..batch.label_settings import LabelSettings
from ..batch.labeller import Labeller
from ..batch.workers import follow_parent
from ..types import NEGATED, Row

# More would gain no speed, and would keep short requests waiting on long ones.
_CHARS_AT_A_TIME = 50_000


class Task(NamedTuple):
    """One request's notes."""

    rows: list[Row]
    assertion: bool
    find_mentions: bool


class Failure(NamedTuple):
    """An error's type and stack. Its message is left out, since it could quote a note."""

    trace: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        return cls("".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))


class Abilities(NamedTuple):
    finds_mentions: bool
    assertion: bool
    own_attributes: list[str]


Result = list[Row] | Failure
# Negation alone is quicker, since it reads only the mentions that have a cue near.
_labellers_by_assertion: dict[bool, Labeller] = {}


def run(pipes: Sequence[Connection], settings: LabelSettings, is_alone: bool) -> None:
    """Send back the model's abilities or its error. Then label what comes down each pipe."""
    follow_parent()
    # A service manager signals every process at once, and requests may still be waiting.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        from ..ml.threads import available_threads

        cores = available_threads() if is_alone else 1
        pipes[0].send(load(settings))
    except Exception as error:
        return pipes[0].send(error)
    is_safe = all(labeller.is_thread_safe for labeller in _labellers_by_assertion.values())
    at_once = len(pipes) if is_safe else 1
    answer = partial(_answer, threading.Semaphore(at_once), cores, max(1, cores // at_once))
    for pipe in pipes[1:]:
        threading.Thread(target=answer, args=(pipe,), daemon=True).start()
    answer(pipes[0])


def _answer(turns: threading.Semaphore, cores: int, share: int, pipe: Connection) -> None:
    from ..ml.threads import get_threads, set_threads

    # Whatever ends this closes the pipe, so that the dispatcher never waits on it for ever.
    with pipe, suppress(EOFError, ConnectionError):
        while tasks := pipe.recv():
            with turns:
                # Only a full batch has work for every core. Small ones are quicker side by side.
                threads = cores if is_full(tasks) else share
                if threads != get_threads():
                    set_threads(threads)
                results = label(tasks)
            pipe.send(results)


def is_full(tasks: Iterable[Task]) -> bool:
    return sum(len(row["text"]) for task in tasks for row in task.rows) >= _CHARS_AT_A_TIME


def load(settings: LabelSettings) -> Abilities:
    negation = Labeller(settings)
    _labellers_by_assertion[False] = negation
    if negation.knows_assertion:
        _labellers_by_assertion[True] = Labeller(
            replace(settings, terms=(), ner=None, ner_labels=(), assertion=True)
        )
    # Some of a model loads at its first use, which should be neither slow nor the first to fail.
    for labeller in _labellers_by_assertion.values():
        labeller([{"text": "No fever.", "spans": [{"start": 3, "end": 8}]}])
    own_attributes = [name for name in negation.attributes if name != NEGATED]
    return Abilities(negation.finds_mentions, negation.knows_assertion, own_attributes)


def label(tasks: Sequence[Task]) -> list[Result]:
    """Label the tasks together, which is quicker. One that fails does not fail the others."""
    try:
        return list(_label_together(tasks))
    except Exception as error:
        return [Failure.of(error)] if len(tasks) == 1 else [label([task])[0] for task in tasks]


def _label_together(tasks: Sequence[Task]) -> list[list[Row]]:
    find = _labellers_by_assertion[False].find_mentions
    waiting: dict[bool, list[Row]] = {task.assertion: [] for task in tasks}
    for task in tasks:
        waiting[task.assertion] += find(task.rows) if task.find_mentions else task.rows
    labelled = {
        assertion: chain.from_iterable(
            map(_labellers_by_assertion[assertion].label_mentions, in_batches(rows))
        )
        for assertion, rows in waiting.items()
    }
    return [list(islice(labelled[task.assertion], len(task.rows))) for task in tasks]
