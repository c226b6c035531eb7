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

from ...errors import NegnapError, training_libraries
from ...types import Row
from ..answers import ANSWERS_FILE
from ..inputs import checksum

REPORT_FILE = "report.html"
_PROGRESS_BAR = re.compile(r"(?P<stage>[^:]+): +(?:(?P<percent>\d+)%\||\d+\w* \[)")
_ERROR = re.compile(r"negnap: (?!warning)(.+)")


class Wheel(NamedTuple):
    """The options of `negnap package`."""

    output: Path
    name: str
    version: str


class Training:
    """Runs the last step of `negnap adapt run`, and then builds the wheel.

    work: the working folder.
    wheel: what to build.
    gpu_id: -1 is the CPU.
    record: brings the folder's record of its inputs and answers up to date.
    """

    def __init__(self, work: Path, wheel: Wheel, gpu_id: int, record: Callable[[], None]) -> None:
        self.report = work / REPORT_FILE
        #: Why this install cannot train, if it cannot.
        self.obstacle = _obstacle()
        self._work, self._record = work.resolve(), record
        options = [f"--output={wheel.output.resolve()}", f"--name={wheel.name}"]
        self._learning = ["adapt", "report", f"--work={work}", f"--gpu-id={gpu_id}"]
        self._packaging = ["package", str(self._work / "model"), *options]
        self._packaging.append(f"--version={wheel.version}")
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[str] | None = None
        self._is_stopping = False
        self._started = 0.0
        self._trained_on: str | None = None
        self._status: Row = {"state": "idle"}

    def status(self) -> Row:
        """Its `state` is idle, running, done or failed."""
        status = {**self._status, "hasReport": self.report.is_file(), "obstacle": self.obstacle}
        if status["state"] == "running":
            status["seconds"] = int(time.monotonic() - self._started)
        if status["state"] == "done":
            status["isBehind"] = checksum(self._work / ANSWERS_FILE) != self._trained_on
        return status

    def start(self) -> Row:
        """Gives the status. A training that is running goes on."""
        if self.obstacle:
            raise NegnapError(self.obstacle)
        with self._lock:
            if self._status["state"] != "running":
                self._is_stopping, self._started = False, time.monotonic()
                self._show("Getting ready")
                self._thread = threading.Thread(target=self._train, daemon=True)
                self._thread.start()
        return self.status()

    def stop(self) -> Row:
        """Gives the status, once nothing runs."""
        with self._lock:
            self._is_stopping = True
            if self._process:
                self._process.terminate()
        if self._thread:
            self._thread.join()
        return self.status()

    def _show(self, stage: str, percent: int | None = None) -> None:
        self._status = {"state": "running", "stage": stage, "percent": percent}

    def _train(self) -> None:
        outcome: Row = {"state": "failed", "problem": "See the terminal."}
        try:
            self._trained_on = checksum(self._work / ANSWERS_FILE)
            self._record()
            self._run(self._learning)
            self._show("Building the package")
            lines = self._run(self._packaging)
            install = [line for line in lines if line.startswith(("pip install", "and then"))]
            outcome = {"state": "done", "install": install, "model": str(self._work / "model")}
        except (NegnapError, OSError) as error:
            outcome = {"state": "idle"} if self._is_stopping else outcome | {"problem": str(error)}
        finally:
            self._status = outcome

    def _run(self, arguments: list[str]) -> list[str]:
        """Run a command of `negnap`. Gives and prints its lines, less those of progress bars."""
        with self._lock:
            if self._is_stopping:
                raise NegnapError("It was stopped.")
            process = self._process = subprocess.Popen(
                [sys.executable, "-m", "spacy_negnap", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env={**os.environ, "PYTHONIOENCODING": "utf-8"},
            )
        lines = []
        with process:
            for line in filter(None, map(str.strip, process.stdout or ())):
                if bar := _PROGRESS_BAR.match(line):
                    self._follow(bar["stage"], bar["percent"])
                else:
                    lines.append(line)
                    print(line, flush=True)
        if process.returncode:
            errors = [found[1] for found in map(_ERROR.match, lines) if found]
            ending = f"It ended with status {process.returncode}. See the terminal."
            raise NegnapError(errors[-1] if errors else ending)
        return lines

    def _follow(self, stage: str, percent: str | None) -> None:
        if percent == "100":
            # What follows a bar has none of its own.
            self._show("Checking what it has learned")
        else:
            self._show(stage, int(percent) if percent else None)


def _obstacle() -> str | None:
    try:
        with training_libraries():
            import torch  # noqa: F401
    except NegnapError as error:
        return str(error)
    return None
