"""Writing results to standard output as they come, or to a file by way of a journal."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from ...errors import NegnapError, NegnapWarning
from ...formats.jsonl import save_jsonl
from ...formats.limits import OutputLimitError
from ...formats.whole_files import replacing
from ...types import Row
from ..batches import Batch, make_batches
from ..errors import UnresumableError, WorkerDiedError
from ..journal import FinishedBatch, Journal, batch_digest, journal_path
from ..notes import Note, NoteStream, indexes_converted_text
from ..plan import Plan
from ..summary import JobSummary
from ..tables.base import TEXTS_MISSING
from .base import Writer, rejects_file
from .formatters import Formatter


def texts_path(output: Path) -> Path:
    """Where the notes go that had to be joined or converted, if a table lacks their texts.

    output: The table's file.
    """
    return output.with_name(output.name + ".texts.jsonl")


class PipeWriter(Writer):
    """Writes to standard output, a batch at a time where the format allows.

    formatter: Turns the labelled notes into the bytes that are written.
    summary: The run's counts so far.
    rejects: The file that bad rows go to. With None, a bad row stops the run.
    """

    def __init__(self, formatter: Formatter, summary: JobSummary, rejects: Path | None) -> None:
        super().__init__(rejects)
        self._formatter = formatter
        self._summary = summary

    def begin(self, notes: NoteStream) -> Iterator[Batch]:
        return make_batches(notes, self._on_bad_row)

    def write(self, batches: Iterable[Batch]) -> None:
        self._formatter.write(self._items(batches), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        if self._formatter.needs_texts and self._summary.totals["converted"]:
            warnings.warn(TEXTS_MISSING, NegnapWarning, stacklevel=1)

    def close(self) -> None:
        pass  # Standard output stays open.

    def _items(self, batches: Iterable[Batch]) -> Iterator[Any]:
        with rejects_file(self._rejects) as set_aside:
            for batch in batches:
                items = self._formatter.items(batch.notes)
                set_aside(batch.rejects)
                yield from items
                sys.stdout.buffer.flush()


class FileWriter(Writer):
    """Records each batch in a journal, and writes the file from the journal at the end.

    A run that stops therefore leaves any earlier file as it was, and can be resumed.

    path: The file of results.
    formatter: Turns the labelled notes into the bytes that are written.
    plan: The run's settings, which a resumed run must share.
    summary: The run's counts so far. The batches that are resumed are added to it here.
    rejects: The file that bad rows go to. With None, a bad row stops the run.
    resume: Whether to keep the batches that an unfinished run left in the journal.
    """

    def __init__(
        self,
        path: Path,
        formatter: Formatter,
        plan: Plan,
        summary: JobSummary,
        rejects: Path | None,
        *,
        resume: bool,
    ) -> None:
        super().__init__(rejects)
        self._path = path
        self._formatter = formatter
        self._summary = summary
        self._is_worth_resuming = True
        fingerprint = f"{formatter.format.name}-{plan.fingerprint()}"
        self._journal = Journal(journal_path(path), fingerprint, resume=resume)

    def begin(self, notes: NoteStream) -> Iterator[Batch]:
        return self._not_in_journal(make_batches(notes, self._on_bad_row))

    def write(self, batches: Iterable[Batch]) -> None:
        try:
            for batch in batches:
                self._journal.append(self._finished(batch))
            if not self._summary.has_notes and self._path.exists():
                self._refuse_to_replace()
            self._write_from_journal()
        except (UnresumableError, OutputLimitError):
            self._is_worth_resuming = False
            raise
        except WorkerDiedError as error:
            raise NegnapError(f"{error}{self._advice_to_resume()}") from None
        except OSError as error:
            raise NegnapError(
                f"{self._path} was not written: {error}. Any earlier file of that name is as it "
                f"was. Put that right and run again.{self._advice_to_resume()}"
            ) from None
        self._is_worth_resuming = False

    def close(self) -> None:
        self._journal.close(keep=self._is_worth_resuming)

    def _not_in_journal(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            digest = batch_digest(batch)
            if earlier := self._journal.reuse(digest):
                self._summary.totals["resumed"] += batch.size
                self._summary.add(earlier["tally"])
            else:
                yield replace(batch, digest=digest)

    def _finished(self, batch: Batch) -> FinishedBatch:
        return FinishedBatch(
            digest=batch.digest,
            rejects=batch.rejects,
            tally=batch.tally,
            kept=self._formatter.items(batch.notes),
            texts=_converted_texts(batch.notes) if self._formatter.needs_texts else [],
        )

    def _write_from_journal(self) -> None:
        with replacing(self._path) as file:
            self._formatter.write(self._items_in_journal(), file)
            file.flush()
            if self._formatter.needs_texts and self._summary.totals["converted"]:
                texts = (text for batch in self._journal.batches() for text in batch["texts"])
                save_jsonl(texts_path(self._path), texts)
            else:
                texts_path(self._path).unlink(missing_ok=True)

    def _items_in_journal(self) -> Iterator[Any]:
        with rejects_file(self._rejects) as set_aside:
            for batch in self._journal.batches():
                set_aside(batch["rejects"])
                yield from batch["kept"]

    def _refuse_to_replace(self) -> NoReturn:
        """An export that failed must not wipe out the results of one that worked."""
        problem = "is empty"
        if self._summary.totals["rejected"]:
            problem = f"has only bad or empty rows (see {self._rejects})"
            with rejects_file(self._rejects) as set_aside:
                for batch in self._journal.batches():
                    set_aside(batch["rejects"])
        raise UnresumableError(
            f"The input {problem}, so there were no notes to label and {self._path} is left as it "
            "was. Check the input, or delete that file first."
        )

    def _advice_to_resume(self) -> str:
        return "" if self._journal.is_empty else " Add --resume to keep the work that is done."


def _converted_texts(notes: list[Note]) -> list[Row]:
    """The texts that offsets index and that the input does not hold."""
    texts: list[Row] = []
    for note in notes:
        for row in filter(indexes_converted_text, note):
            texts.append({name: row[name] for name in ("id", "column", "text") if name in row})
    return texts
