"""What runs in a worker process. The main process stays free to read and answer requests."""

import signal
import threading
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from typing import NamedTuple

from ..batch.batches import in_batches
from ..batch.label_settings import LabelSettings
from ..batch.labeller import Labeller
from ..batch.workers import follow_parent
from ..types import NEGATED, Row

# A larger batch would gain no speed, and would keep short requests waiting on long ones.
_FULL_AT_CHARS = 50_000


class Task(NamedTuple):
    """One request's notes, and how to label them.

    rows: A row for each note.
    assertion: Whether to decide all five attributes, and not negation alone.
    find_mentions: Whether terms and entities are added to the rows' own `spans`.
    """

    rows: list[Row]
    assertion: bool
    find_mentions: bool


class Failure(NamedTuple):
    """What may be logged of an error. Its message is left out, since that could quote a note.

    trace: The error's stack, and then the name of its type.
    """

    trace: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """Describe an error without its message.

        error: An error that has been raised, and so has a stack.
        """
        stack = "".join(traceback.format_tb(error.__traceback__))
        return cls(stack + type(error).__name__)


class Abilities(NamedTuple):
    """What the service can do with the model that a worker has loaded.

    finds_mentions: Whether it can find mentions in a note that has no `spans`.
    assertion: Whether the model was trained on all five attributes.
    own_attributes: The attributes that the model was taught beyond the five.
    """

    finds_mentions: bool
    assertion: bool
    own_attributes: list[str]


#: A task's labelled rows, or why it has none.
TaskResult = list[Row] | Failure
# The labellers that `load` has made, by a task's `assertion`. Negation alone has its own labeller,
# which is quicker, since it reads only the mentions that have a cue near.
_labellers_by_assertion: dict[bool, Labeller] = {}


def run(pipes: Sequence[Connection], settings: LabelSettings, is_alone: bool) -> None:
    """The main function of a worker: load the model, and then label what comes down each pipe.

    pipes: One pipe for each thread. The first is sent the `Abilities`, or the error of loading.
    settings: The model, and where mentions come from.
    is_alone: Whether this is the only worker, which may use every core.
    """
    follow_parent()
    # A service manager signals every process at once, and requests may still be waiting.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    first_pipe, *other_pipes = pipes
    try:
        from ..ml.threads import available_threads

        cores = available_threads() if is_alone else 1
        first_pipe.send(load(settings))
    except Exception as error:
        first_pipe.send(error)
        return

    is_thread_safe = all(labeller.is_thread_safe for labeller in _labellers_by_assertion.values())
    batches_at_once = len(pipes) if is_thread_safe else 1
    serve_pipe = partial(
        _serve_pipe,
        turns=threading.Semaphore(batches_at_once),
        all_cores=cores,
        share_of_cores=max(1, cores // batches_at_once),
    )
    for pipe in other_pipes:
        threading.Thread(target=serve_pipe, args=(pipe,), daemon=True).start()
    serve_pipe(first_pipe)


def _serve_pipe(
    pipe: Connection, *, turns: threading.Semaphore, all_cores: int, share_of_cores: int
) -> None:
    """Label each batch of tasks that comes down a pipe, and send the results back."""
    from ..ml.threads import get_threads, set_threads

    # However the loop ends, the pipe is closed, so that the dispatcher never waits for ever.
    with pipe, suppress(EOFError, ConnectionError):
        while tasks := pipe.recv():
            with turns:
                # Only a full batch has work for every core. Small ones are quicker side by side.
                threads = all_cores if is_full_batch(tasks) else share_of_cores
                if threads != get_threads():
                    set_threads(threads)
                results = label(tasks)
            pipe.send(results)


def is_full_batch(tasks: Iterable[Task]) -> bool:
    """Whether some tasks have so much text that no more should be labelled with them.

    tasks: The tasks that are to be labelled together.
    """
    return sum(len(row["text"]) for task in tasks for row in task.rows) >= _FULL_AT_CHARS


def load(settings: LabelSettings) -> Abilities:
    """Load the model in this process, for `label` to use.

    settings: The model, and where mentions come from.
    """
    negation = Labeller(settings)
    _labellers_by_assertion[False] = negation
    if negation.knows_assertion:
        # The first labeller finds the mentions for both.
        _labellers_by_assertion[True] = Labeller(
            replace(settings, terms=(), ner=None, ner_labels=(), assertion=True)
        )
    # Part of a model loads at its first use. No request should wait for that, or see it fail.
    for labeller in _labellers_by_assertion.values():
        labeller([{"text": "No fever.", "spans": [{"start": 3, "end": 8}]}])
    own_attributes = [name for name in negation.attributes if name != NEGATED]
    return Abilities(negation.finds_mentions, negation.knows_assertion, own_attributes)


def label(tasks: Sequence[Task]) -> list[TaskResult]:
    """Label some tasks together, which is quicker. One that fails does not fail the others.

    tasks: The tasks. `load` must have been called.
    RETURNS: A result for each task, in order.
    """
    try:
        return _label_together(tasks)
    except Exception as error:
        if len(tasks) == 1:
            return [Failure.of(error)]
    # Each task is tried alone, to find those that fail.
    results = []
    for task in tasks:
        results.extend(label([task]))
    return results


def _label_together(tasks: Sequence[Task]) -> list[TaskResult]:
    find_mentions = _labellers_by_assertion[False].find_mentions
    rows_by_assertion: dict[bool, list[Row]] = {}
    for task in tasks:
        rows = find_mentions(task.rows) if task.find_mentions else task.rows
        rows_by_assertion.setdefault(task.assertion, []).extend(rows)

    labelled_by_assertion = {
        assertion: _labelled_rows(_labellers_by_assertion[assertion], rows)
        for assertion, rows in rows_by_assertion.items()
    }
    # The rows keep their order, so each task takes back as many as it gave.
    return [list(islice(labelled_by_assertion[task.assertion], len(task.rows))) for task in tasks]


def _labelled_rows(labeller: Labeller, rows: list[Row]) -> Iterator[Row]:
    for batch in in_batches(rows):
        yield from labeller.label_mentions(batch)
