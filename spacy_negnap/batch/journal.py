"""The record of finished batches, from which the output is written and a run is resumed."""

import hashlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import InputError, NegnapWarning
from ..formats.whole_files import OWNER_ONLY

Entry = dict[str, Any]
_FORMAT = 2


def journal_path(output: Path) -> Path:
    return output.with_name(output.name + ".unfinished")


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


class Journal:
    """A line that names the release and settings, then one for each batch, with its digest.

    A line counts only if it is complete, so the file is valid wherever a run stops.
    """

    def __init__(self, path: Path, fingerprint: str, *, resume: bool) -> None:
        self.path = path
        # It can hold notes, so only its owner may read it. Unbuffered, closing cannot fail.
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._file = os.fdopen(os.open(path, flags, OWNER_ONLY), "r+b", buffering=0)
        self._header = {
            "unfinished_negnap_run": _FORMAT,
            "release": __version__,
            "settings": fingerprint,
        }
        #: Where the last batch that this run has accepted ends.
        self._end = 0
        self._earlier: Iterator[tuple[Entry, int]] = iter(())
        try:
            self._lock()
            if resume:
                self._earlier = self._lines()
                self._take_header()
        except BaseException:
            self._file.close()
            raise

    def _lock(self) -> None:
        if sys.platform == "win32":
            return
        import fcntl

        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            problem = "another run is writing this output"
            raise InputError(self.path, None, problem, "Wait for it, or stop it.") from None
        except OSError:
            pass  # some network file systems have no locks

    def _take_header(self) -> None:
        header, self._end = next(self._earlier, (self._header, 0))
        if header.get("release") != __version__:
            # Releases label differently, and one output must not hold the results of two.
            message = f"{self.path} is from another release, so its notes are labelled again."
            warnings.warn(message, NegnapWarning, stacklevel=1)
            self._earlier, self._end = iter(()), 0
        elif header != self._header:
            problem = "that run had another model, term list, lexicon, threshold or format"
            fix = "Give the same settings, or leave out --resume to start again."
            raise InputError(self.path, None, problem, fix)

    def _lines(self) -> Iterator[tuple[Entry, int]]:
        with self.path.open("rb") as file:
            while (line := file.readline()).endswith(b"\n"):
                try:
                    entry = json.loads(line)
                except ValueError:
                    return
                yield entry, file.tell()

    def reuse(self, digest: str) -> Entry | None:
        """The earlier run's next batch, for as long as the input is what it was."""
        entry, end = next(self._earlier, (None, 0))
        if entry is None or entry["digest"] != digest:
            self._earlier = iter(())
            return None
        self._end = end
        return entry

    def append(self, entry: Entry) -> None:
        lines = [entry] if self._end else [self._header, entry]
        data = memoryview("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._file.truncate(self._end)
        self._file.seek(self._end)
        while data:
            data = data[self._file.write(data) or 0 :]
        self._end = self._file.tell()

    @property
    def has_entries(self) -> bool:
        return self._end > 0

    def entries(self) -> Iterator[Entry]:
        """Every batch of this run, in order."""
        for number, (entry, end) in enumerate(self._lines()):
            if number and end <= self._end:
                yield entry

    def close(self, *, keep: bool) -> None:
        self._earlier = iter(())
        is_empty = not os.fstat(self._file.fileno()).st_size
        self._file.close()
        if is_empty or not keep:
            self.path.unlink(missing_ok=True)
