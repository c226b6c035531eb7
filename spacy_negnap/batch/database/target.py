"""Writing results to a database's table, so that each note is in it whole and once.

Beside that table lies a ledger (`ledger.py`), which records the notes that have been labelled.
A run finds its tables (`destination.py`) and decides how it may begin (`start.py`). It labels the
notes that fit (`limits.py`) and are new or changed (`changes.py`), and stores them (`results.py`).
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from ...errors import NegnapError
from ...formats.rows import BadRow, ProblemAndFix
from ..batches import Batch, in_batches, make_batches
from ..errors import NOTHING_TO_LABEL, UnresumableError, WorkerDiedError
from ..label_settings import ModelLoader
from ..notes import Note, NoteStream, peek
from ..plan import Plan
from ..reading import OpenInput
from ..summary import JobSummary
from ..tables.mentions import ENTITY_COLUMNS
from ..writers.base import Writer, rejects_file
from . import OUTPUT_PASSWORD_VARIABLE, PASSWORD_VARIABLE, TargetTable
from .changes import ChangeDetector, IncomingNote
from .connections import Database
from .destination import Destination
from .limits import NoteLimits
from .results import ResultStore
from .settings import setting_digests
from .source import NoteReader
from .start import Start, choose_start, take_over_tables

_OPENING_FIX = "Check the URL, and that you may create and write tables there."
_WRITING_FIX = (
    "Each note in the table is whole. Check the table's types and constraints, and run again "
    "with --resume."
)


class DatabaseWriter(Writer):
    """Writes to a database's table, with one transaction for each batch.

    target: The table to write, and what to do if it has rows.
    plan: The run's settings, which must be those that the table's rows were made with.
    summary: The run's counts so far. Notes that are passed over or replaced are counted here.
    rejects: The file that bad rows go to. With None, a bad row stops the run.
    source: The run's input, whose connection is shared if it is the same database.
    ids: The notes' ids, where they can be read ahead to see that the table takes them.
    load_model: Is called in `begin`, so that a broken model fails before any table is changed.
    """

    # These are set by the time that `begin` returns.
    _destination: Destination
    _start: Start
    _limits: NoteLimits
    _changes: ChangeDetector

    def __init__(
        self,
        target: TargetTable,
        plan: Plan,
        summary: JobSummary,
        rejects: Path | None,
        source: OpenInput,
        ids: Generator[str, None, None],
        load_model: ModelLoader,
    ) -> None:
        super().__init__(rejects)
        self._target = target
        self._summary = summary
        self._source_name = source.name
        self._ids = ids
        self._load_model = load_model
        self._table = plan.table.showing(ENTITY_COLUMNS)
        self._settings = setting_digests(plan)
        #: The notes that are being labelled, in order.
        self._pending: deque[IncomingNote] = deque()
        self._to_close = ExitStack()
        try:
            self._database = self._open_database(source.reader)
            # A new database's file is not made until `begin`, so a mistaken command leaves none.
            self._is_new_file = self._database.lacks_file
            if not self._is_new_file:
                # This migrates the ledger now, as a running query of the ledger would lock it.
                with self._database.explaining_errors(_OPENING_FIX):
                    self._destination = Destination(self._database, target.table)
        except BaseException:
            self.close()
            raise

    def _open_database(self, reader: NoteReader | None) -> Database:
        """The database to write to, which is the reader's own if the notes are in it too."""
        database = Database(self._target.url, [OUTPUT_PASSWORD_VARIABLE, PASSWORD_VARIABLE])
        self._to_close.callback(database.close)  # A reader's database is left to the reader.
        if database.is_in_memory:
            raise NegnapError("The results would be lost with the memory. Name a file in the URL.")
        if reader is None or reader.database.identity != database.identity:
            return database
        if self._target.table.casefold() == (reader.source.table or "").casefold():
            raise NegnapError("--output-table names the table of notes. Choose another name.")
        return reader.database

    def begin(self, notes: NoteStream) -> Iterator[Batch]:
        first, notes = peek(notes)  # An input that cannot be read fails before the slow load.
        model = self._load_model()
        # No table is changed for notes that seem to have nothing to label.
        if isinstance(first, list) and "spans" not in first[0] and not model.finds_mentions:
            raise UnresumableError(NOTHING_TO_LABEL)

        with self._database.explaining_errors(_OPENING_FIX), closing(self._ids):
            if self._is_new_file:
                self._database.make_file()
                self._destination = Destination(self._database, self._target.table)
            # Check all that can be checked, and only then create the tables and take them over.
            self._start = choose_start(
                self._destination, self._table, self._settings, self._target.if_filled
            )
            self._limits = NoteLimits(self._destination.dialect, self._start.output, self._table)
            if self._rejects is None and self._limits.may_refuse_ids:
                self._check_ids()
            take_over_tables(self._destination, self._start)

        self._changes = ChangeDetector(self._start.run_ledger, self._table)
        self._to_close.callback(self._changes.close)
        return make_batches(self._notes_to_label(notes), self._on_bad_row)

    def _check_ids(self) -> None:
        for note_id in self._ids:
            if fault := self._limits.id_fault(note_id):
                problem = f"a note cannot go in it, as {fault.problem}"
                fix = f"{fault.fix} Or use --skip-bad to set such notes aside."
                raise self._destination.error(problem, fix)

    def _notes_to_label(self, notes: NoteStream) -> NoteStream:
        """The notes that are new or have changed, with a bad row for each that cannot be stored."""
        number = 0
        for batch in in_batches(notes):
            faults = [self._limit_fault(note) for note in batch]
            incoming_notes = iter(self._compare_with_ledger(batch, faults))
            for note, fault in zip(batch, faults, strict=True):
                number += 1
                if isinstance(note, BadRow):
                    yield note
                    continue
                if fault:
                    yield self._bad_row(note, number, fault)
                    continue
                incoming = next(incoming_notes)
                if incoming.fault:
                    yield self._bad_row(note, number, incoming.fault)
                elif incoming.is_current:
                    self._summary.totals["passed_over"] += 1
                else:
                    self._pending.append(incoming)
                    yield incoming.note

    def _limit_fault(self, note: Note | BadRow) -> ProblemAndFix | None:
        return None if isinstance(note, BadRow) else self._limits.fault(note)

    def _compare_with_ledger(
        self, batch: list[Note | BadRow], faults: list[ProblemAndFix | None]
    ) -> list[IncomingNote]:
        """Compare the batch's notes that are neither bad rows nor have a fault."""
        good_notes = []
        for note, fault in zip(batch, faults, strict=True):
            if not isinstance(note, BadRow) and not fault:
                good_notes.append(note)
        with self._database.transaction() as connection:
            return self._changes.compare(connection, good_notes)

    def _bad_row(self, note: Note, number: int, fault: ProblemAndFix) -> BadRow:
        return BadRow(fault.error_at(self._source_name, f"note {number}"), note)

    def write(self, batches: Iterable[Batch]) -> None:
        store = ResultStore(self._destination, self._table, self._start)
        with rejects_file(self._rejects) as set_aside:
            with self._database.explaining_errors(_WRITING_FIX, may_quote_notes=True):
                store.prepare()
                try:
                    for batch in batches:
                        self._store_notes(store, batch.notes)
                        set_aside(batch.rejects)
                except WorkerDiedError as error:
                    advice = "Add --resume to keep the work that is done."
                    raise NegnapError(f"{error} {advice}") from None
                self._refuse_to_replace_with_nothing()
                store.finish()
            self._warn_of_reused_ids()
            self._warn_of_other_releases()

    def _store_notes(self, store: ResultStore, labelled: list[Note]) -> None:
        incoming_notes = [self._pending.popleft() for _ in labelled]
        store.add(incoming_notes, labelled)
        changed = [incoming for incoming in incoming_notes if incoming.is_known]
        self._summary.totals["relabelled"] += len(changed)

    def _refuse_to_replace_with_nothing(self) -> None:
        had_notes = self._summary.has_notes or self._summary.totals["passed_over"]
        if self._start.is_replacing and not had_notes:
            problem = "there were no notes to label, so it is left as it was"
            raise self._destination.error(problem, "Check the input.")

    def _warn_of_reused_ids(self) -> None:
        if count := self._changes.added_under_old_ids:
            self._destination.warn(
                f"{count:,} of the notes have no id of their own, and came under one that it held "
                "for another text. They were added as new. For a changed note to replace its "
                "rows, name a column of unique ids with --id-column."
            )

    def _warn_of_other_releases(self) -> None:
        database = self._database
        with database.explaining_errors(_OPENING_FIX), database.engine.connect() as connection:
            count = self._destination.ledger.count_from_other_releases(connection)
        if count:
            self._destination.warn(
                f"{count:,} of its notes were not labelled by this release, and their results "
                "stay as they are. --overwrite labels all notes alike."
            )

    def close(self) -> None:
        self._to_close.close()
