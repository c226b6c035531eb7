"""Hands waiting requests to the worker processes, several at a time."""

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
from .worker import Abilities, Failure, Task, TaskResult

_log = logging.getLogger(__name__)


class _WorkerProcess:
    """A process with a copy of the model. Each of its lanes is a pipe to one of its threads."""

    def __init__(self, settings: LabelSettings, *, is_alone: bool) -> None:
        self._settings = settings
        self._is_alone = is_alone
        # A few requests cannot keep every core busy, so a lone worker overlaps two batches.
        self.lanes = range(2 if is_alone else 1)
        self._restart_lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        pipes = [spawn.Pipe() for _ in self.lanes]
        self._our_ends = [our_end for our_end, _ in pipes]
        worker_ends = [worker_end for _, worker_end in pipes]
        arguments = (worker_ends, self._settings, self._is_alone)
        self.process = spawn.Process(target=worker.run, args=arguments)
        self.process.start()
        # If our copies stayed open, the worker's death would not show as the end of the pipe.
        for worker_end in worker_ends:
            worker_end.close()

    def wait_for_model(self) -> Abilities:
        try:
            abilities_or_error = self._our_ends[0].recv()
        except EOFError:
            problem = "A worker died while loading the model, perhaps for lack of memory"
            raise NegnapError(f"{problem}. Try fewer --workers.") from None
        if isinstance(abilities_or_error, Exception):
            raise abilities_or_error
        return abilities_or_error

    def label(self, lane: int, tasks: list[Task]) -> list[TaskResult]:
        """Label the tasks. If the process has died, a new one is started and is tried once."""
        tried = self.process
        with suppress(EOFError, ConnectionError):
            return self._send_and_receive(lane, tasks)
        with self._restart_lock:
            # The other lane's thread may have replaced the process already.
            if self.process is tried:
                self._restart()
        return self._send_and_receive(lane, tasks)

    def _restart(self) -> None:
        _log.warning("A worker died, perhaps for lack of memory. Starting another.")
        self.process.kill()
        self.process.join()
        self._start()
        self.wait_for_model()

    def _send_and_receive(self, lane: int, tasks: list[Task]) -> list[TaskResult]:
        with self._restart_lock:
            pipe = self._our_ends[lane]
        pipe.send(tasks)
        return pipe.recv()


class Dispatcher:
    """Starts the worker processes, and shares the requests among them.

    Call `wait_for_models` before `label`, and in any case `close`.

    settings: The model, and where mentions come from.
    workers: How many processes to start. Each loads its own copy of the model.
    """

    #: What the model can do. `wait_for_models` sets it.
    abilities: Abilities

    def __init__(self, settings: LabelSettings, workers: int) -> None:
        self._workers = [_WorkerProcess(settings, is_alone=workers == 1) for _ in range(workers)]
        # The queue needs no limit, because `Admission` limits the requests.
        self._waiting: Queue[tuple[Task, Future[TaskResult]]] = Queue()

    def wait_for_models(self) -> None:
        """Wait until each worker has loaded the model, or raise the error that it met."""
        for worker_process in self._workers:
            self.abilities = worker_process.wait_for_model()
            for lane in worker_process.lanes:
                arguments = (worker_process, lane)
                threading.Thread(target=self._feed_lane, args=arguments, daemon=True).start()

    def close(self) -> None:
        """Kill the workers. Call it only once the last request has been answered."""
        for worker_process in self._workers:
            worker_process.process.kill()

    async def label(self, task: Task) -> list[Row]:
        """Have the next free worker label a request's notes. A failure gives a 500 or a 501.

        task: The notes, and how to label them.
        RETURNS: A copy of each row, with labelled `spans`.
        """
        if task.assertion and not self.abilities.assertion:
            fix = "Start the service with a model that has all five attributes."
            raise HTTPException(501, f"This service's model decides only negation. {fix}")
        future: Future[TaskResult] = Future()
        # A running future cannot be cancelled, so it can always be given its result.
        future.set_running_or_notify_cancel()
        self._waiting.put((task, future))
        result = await asyncio.wrap_future(future)
        if isinstance(result, Failure):
            _log.error("A request could not be labelled:\n%s", result.trace)
            raise HTTPException(500, "The notes could not be labelled. See the service's log.")
        return result

    def _feed_lane(self, worker_process: _WorkerProcess, lane: int) -> None:
        """Send batches of tasks down one lane, for as long as the service runs."""
        while True:
            tasks, futures = self._take_batch()
            try:
                results = worker_process.label(lane, tasks)
            except Exception as error:
                results = [Failure.of(error)] * len(tasks)
            for future, result in zip(futures, results, strict=True):
                future.set_result(result)

    def _take_batch(self) -> tuple[list[Task], list[Future[TaskResult]]]:
        """Wait for a task, and then take any others that are waiting until the batch is full."""
        task, future = self._waiting.get()
        tasks = [task]
        futures = [future]
        with suppress(Empty):
            while not worker.is_full_batch(tasks):
                task, future = self._waiting.get_nowait()
                tasks.append(task)
                futures.append(future)
        return tasks, futures
