"""The record of finished batches, from which a file is written and a run is resumed."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from .. import __version__
from ..digests import digest_of
from ..errors import InputError, NegnapWarning
from ..formats.whole_files import OWNER_ONLY
from ..types import Row
from .batches import Batch, Tally

_FORMAT = 2


class FinishedBatch(TypedDict):
    """What a journal holds of one labelled batch. The keys are part of the stored format.

    digest: The `batch_digest` of the batch before it was labelled.
    rejects: The batch's lines for the file of rejects.
    tally: The batch's share of the summary.
    kept: The formatter's items for the batch's notes.
    texts: The converted texts that the items' offsets index.
    """

    digest: str
    rejects: list[Row]
    tally: Tally
    kept: list[Any]
    texts: list[Row]


def journal_path(output: Path) -> Path:
    """Where the journal lies until a file has been written.

    output: The file of results.
    """
    return output.with_name(output.name + ".unfinished")


def batch_digest(batch: Batch) -> str:
    """What tells a resumed run that the input still has the same notes in a batch.

    batch: The batch, before it is labelled.
    """
    return digest_of([batch.notes, batch.rejects])


class Journal:
    """A file with a line that names the release and the settings, and then a line for each batch.

    A line counts only if it is complete, so the file is valid wherever a run stops.

    path: The journal's file, which is locked until `close`.
    fingerprint: Stands for the run's settings. An earlier run with another is not resumed.
    resume: Whether `reuse` may give the batches that the file holds already.
    """

    def __init__(self, path: Path, fingerprint: str, *, resume: bool) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_RDWR | os.O_CREAT
        if sys.platform == "win32":
            flags |= os.O_BINARY
        # The file can hold notes, so only its owner may read it. Unbuffered, closing cannot fail.
        self._file = os.fdopen(os.open(path, flags, OWNER_ONLY), "r+b", buffering=0)
        self._header = {
            "unfinished_negnap_run": _FORMAT,
            "release": __version__,
            "settings": fingerprint,
        }
        #: The byte at which the last line that this run has reused or written ends.
        self._end = 0
        #: The earlier run's lines that may yet be reused.
        self._earlier: Iterator[tuple[Any, int]] = iter(())
        try:
            self._lock()
            if resume:
                self._earlier = self._lines()
                self._check_header()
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
            pass  # Some network file systems have no locks.

    def _check_header(self) -> None:
        first_line = next(self._earlier, None)
        if first_line is None:
            return
        header, end = first_line
        if header.get("release") != __version__:
            # Releases label differently, and one output must not hold the results of two.
            message = f"{self.path} is from another release, so its notes are labelled again."
            warnings.warn(message, NegnapWarning, stacklevel=1)
            self._earlier = iter(())
            return
        if header != self._header:
            problem = "that run had another model, term list, lexicon, threshold or format"
            fix = "Give the same settings, or leave out --resume to start again."
            raise InputError(self.path, None, problem, fix)
        self._end = end

    def _lines(self) -> Iterator[tuple[Any, int]]:
        """Each complete line's JSON, and the byte at which the line ends."""
        with self.path.open("rb") as file:
            while True:
                line = file.readline()
                if not line.endswith(b"\n"):
                    return
                try:
                    value = json.loads(line)
                except ValueError:
                    return
                yield value, file.tell()

    def reuse(self, digest: str) -> FinishedBatch | None:
        """Take over the earlier run's next batch, if it had the same notes.

        digest: The `batch_digest` of this run's next batch.
        RETURNS: The earlier batch, or None. After one None, no later batch is reused either.
        """
        finished, end = next(self._earlier, (None, 0))
        if finished is None or finished["digest"] != digest:
            self._earlier = iter(())
            return None
        self._end = end
        return finished

    def append(self, batch: FinishedBatch) -> None:
        """Record a batch, and drop whatever an earlier run left after the batches reused so far.

        batch: This run's next batch.
        """
        text = json.dumps(batch) + "\n"
        if self.is_empty:
            text = json.dumps(self._header) + "\n" + text
        self._file.truncate(self._end)
        self._file.seek(self._end)
        # An unbuffered file may take only a part at a time.
        unwritten = memoryview(text.encode())
        while unwritten:
            written = self._file.write(unwritten) or 0
            unwritten = unwritten[written:]
        self._end = self._file.tell()

    @property
    def is_empty(self) -> bool:
        """Whether this run has neither written nor taken over a line."""
        return self._end == 0

    def batches(self) -> Iterator[FinishedBatch]:
        """Every batch that this run has reused or appended, in order."""
        lines = self._lines()
        next(lines, None)  # The header.
        for finished, end in lines:
            if end <= self._end:
                yield finished

    def close(self, *, keep: bool) -> None:
        """Close and unlock the file.

        keep: Whether to leave the file for `--resume`. A file with nothing in it is never left.
        """
        self._earlier = iter(())
        size = os.fstat(self._file.fileno()).st_size
        self._file.close()
        if size == 0 or not keep:
            self.path.unlink(missing_ok=True)
