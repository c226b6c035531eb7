"""Training from the page. Other processes do it, so that it can be stopped and frees its memory."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...errors import NegnapError, explain_missing_training_library
from ...types import Row
from ..inputs import checksum
from ..work_files import ANSWERS_FILE, MODEL_FOLDER, REPORT_FILE

# A line that tqdm prints, such as "Settling:  40%|████" or, with no total, "Reading: 12note [".
_PROGRESS_BAR = re.compile(r"(?P<stage>[^:]+): +(?:(?P<percent>\d+)%\||\d+\w* \[)")
_ERROR_LINE = re.compile(r"negnap: (?!warning)(?P<message>.+)")


class WheelOptions(NamedTuple):
    """The options of `negnap package`.

    output: The folder to put the wheel in.
    name: The wheel's name, without the language code.
    version: The wheel's version.
    """

    output: Path
    name: str
    version: str


class BackgroundTraining:
    """Runs `negnap adapt report`, which trains the model, and then `negnap package`.

    work: The working folder.
    wheel: The wheel to build.
    gpu_id: The GPU to train on. -1 is the CPU.
    record_inputs: Brings the working folder's record of its inputs and answers up to date.
    """

    def __init__(
        self, work: Path, wheel: WheelOptions, gpu_id: int, record_inputs: Callable[[], None]
    ) -> None:
        #: The report, which exists once a model has been trained.
        self.report = work / REPORT_FILE
        #: Why this install cannot train, or None if it can.
        self.obstacle = _obstacle_to_training()
        self._answers_file = work.resolve() / ANSWERS_FILE
        self._model_folder = work.resolve() / MODEL_FOLDER
        self._record_inputs = record_inputs
        self._train_command = ["adapt", "report", f"--work={work}", f"--gpu-id={gpu_id}"]
        self._package_command = [
            "package",
            str(self._model_folder),
            f"--output={wheel.output.resolve()}",
            f"--name={wheel.name}",
            f"--version={wheel.version}",
        ]
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[str] | None = None
        self._is_stopping = False
        self._start_time = 0.0
        self._checksum_trained_on: str | None = None
        self._status: Row = {"state": "idle"}

    def status(self) -> Row:
        """Give JSON for the page, whose `state` is "idle", "running", "done" or "failed"."""
        status = {**self._status, "hasReport": self.report.is_file(), "obstacle": self.obstacle}
        if status["state"] == "running":
            status["seconds"] = int(time.monotonic() - self._start_time)
        if status["state"] == "done":
            status["isBehind"] = checksum(self._answers_file) != self._checksum_trained_on
        return status

    def start(self) -> Row:
        """Start training, unless it is running already, and give the status."""
        if self.obstacle:
            raise NegnapError(self.obstacle)
        with self._lock:
            if self._status["state"] != "running":
                self._is_stopping = False
                self._start_time = time.monotonic()
                self._set_stage("Getting ready")
                self._thread = threading.Thread(target=self._train, daemon=True)
                self._thread.start()
        return self.status()

    def stop(self) -> Row:
        """Stop any training, wait until it has ended, and give the status."""
        with self._lock:
            self._is_stopping = True
            if self._process:
                self._process.terminate()
        if self._thread:
            self._thread.join()
        return self.status()

    def _set_stage(self, stage: str, percent: int | None = None) -> None:
        self._status = {"state": "running", "stage": stage, "percent": percent}

    def _train(self) -> None:
        # This status stands if there is an unexpected exception, which the thread then prints.
        final_status: Row = {"state": "failed", "problem": "See the terminal."}
        try:
            self._checksum_trained_on = checksum(self._answers_file)
            self._record_inputs()
            self._run_command(self._train_command)
            self._set_stage("Building the package")
            lines = self._run_command(self._package_command)
            install = [line for line in lines if line.startswith(("pip install", "and then"))]
            final_status = {"state": "done", "install": install, "model": str(self._model_folder)}
        except (NegnapError, OSError) as error:
            if self._is_stopping:
                final_status = {"state": "idle"}
            else:
                final_status = {"state": "failed", "problem": str(error)}
        finally:
            self._status = final_status

    def _run_command(self, arguments: list[str]) -> list[str]:
        """Run a command of `negnap`. Print and return its lines, but not its progress bars."""
        process = self._start_process(arguments)
        lines = []
        with process:
            for raw_line in process.stdout or ():
                line = raw_line.strip()
                bar = _PROGRESS_BAR.match(line)
                if bar:
                    self._follow_progress(bar["stage"], bar["percent"])
                elif line:
                    lines.append(line)
                    print(line, flush=True)
        if process.returncode:
            raise NegnapError(_last_error(lines, process.returncode))
        return lines

    def _start_process(self, arguments: list[str]) -> "subprocess.Popen[str]":
        with self._lock:
            if self._is_stopping:
                raise NegnapError("It was stopped.")
            self._process = subprocess.Popen(
                [sys.executable, "-m", "spacy_negnap", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env={**os.environ, "PYTHONIOENCODING": "utf-8"},
            )
            return self._process

    def _follow_progress(self, stage: str, percent: str | None) -> None:
        if percent == "100":
            # The work between two progress bars has no bar of its own.
            self._set_stage("Checking what it has learned")
        else:
            self._set_stage(stage, int(percent) if percent else None)


def _last_error(lines: list[str], exit_status: int) -> str:
    for line in reversed(lines):
        error = _ERROR_LINE.match(line)
        if error:
            return error["message"]
    return f"It ended with status {exit_status}. See the terminal."


def _obstacle_to_training() -> str | None:
    try:
        with explain_missing_training_library():
            import torch  # noqa: F401
    except NegnapError as error:
        return str(error)
    return None
