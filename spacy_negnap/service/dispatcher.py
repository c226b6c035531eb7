"""Hands waiting requests to the workers, several at a time."""

import asyncio
import logging
import multiprocessing
import threading
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue

from fastapi import HTTPException

from ..batch.label_settings import LabelSettings
from ..errors import NegnapError
from ..types import Row
from . import worker
from .worker import Abilities, Failure, Result, Task

_log = logging.getLogger(__name__)


class _Worker:
    """A process with a copy of the model. Each lane is a pipe to one of its threads."""

    def __init__(self, settings: LabelSettings, *, is_alone: bool) -> None:
        self._settings, self._is_alone = settings, is_alone
        # A few requests cannot keep every core busy, so a lone worker overlaps two batches.
        self.lanes = range(2 if is_alone else 1)
        self._restarting = threading.Lock()
        self._start()

    def _start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pipes, ends = zip(*(spawn.Pipe() for _ in self.lanes), strict=True)
        self.process = spawn.Process(target=worker.run, args=(ends, self._settings, self._is_alone))
        self.process.start()
        for end in ends:
            end.close()  # or the worker's death would not show

    def wait_for_model(self) -> Abilities:
        try:
            loaded = self._pipes[0].recv()
        except EOFError:
            problem = "A worker died while loading the model, perhaps for lack of memory"
            raise NegnapError(f"{problem}. Try fewer --workers.") from None
        if isinstance(loaded, Exception):
            raise loaded
        return loaded

    def label(self, lane: int, tasks: list[Task]) -> list[Result]:
        """A worker that has died is replaced, and its successor gets the tasks once."""
        tried = self.process
        with suppress(EOFError, ConnectionError):
            return self._label(lane, tasks)
        with self._restarting:
            if self.process is tried:
                _log.warning("A worker died, perhaps for lack of memory. Starting another.")
                tried.kill()
                tried.join()
                self._start()
                self.wait_for_model()
        return self._label(lane, tasks)

    def _label(self, lane: int, tasks: list[Task]) -> list[Result]:
        with self._restarting:
            pipe = self._pipes[lane]
        pipe.send(tasks)
        return pipe.recv()


class Dispatcher:
    abilities: Abilities

    def __init__(self, settings: LabelSettings, workers: int) -> None:
        self._workers = [_Worker(settings, is_alone=workers == 1) for _ in range(workers)]
        # Admission bounds this.
        self._waiting: Queue[tuple[Task, Future[Result]]] = Queue()

    def wait_for_models(self) -> None:
        for each in self._workers:
            self.abilities = each.wait_for_model()
            for lane in each.lanes:
                threading.Thread(target=self._feed, args=(each, lane), daemon=True).start()

    def close(self) -> None:
        for each in self._workers:
            each.process.kill()

    async def label(self, task: Task) -> list[Row]:
        if task.assertion and not self.abilities.assertion:
            fix = "Start the service with a model that has all five attributes."
            raise HTTPException(501, f"This service's model decides only negation. {fix}")
        answer: Future[Result] = Future()
        answer.set_running_or_notify_cancel()  # so that it can always be given its result
        self._waiting.put((task, answer))
        result = await asyncio.wrap_future(answer)
        if isinstance(result, Failure):
            _log.error("A request could not be labelled:\n%s", result.trace)
            raise HTTPException(500, "The notes could not be labelled. See the service's log.")
        return result

    def _feed(self, to: _Worker, lane: int) -> None:
        while True:
            taken = [self._waiting.get()]
            with suppress(Empty):
                while not worker.is_full(task for task, _ in taken):
                    taken.append(self._waiting.get_nowait())
            try:
                results = to.label(lane, [task for task, _ in taken])
            except Exception as error:
                results = [Failure.of(error)] * len(taken)
            for (_, answer), result in zip(taken, results, strict=True):
                answer.set_result(result)
