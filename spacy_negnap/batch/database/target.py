"""Writing results to a table, so that each note is in it whole and once."""

import json
import uuid
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ...errors import InputError, NegnapError, NegnapWarning
from ...formats.rows import BadRow
from ...types import DEFAULT_LABEL
from ..batches import Batch, in_batches, make_batches
from ..errors import NOTHING_TO_LABEL, UnresumableError, WorkerDiedError
from ..label_settings import ModelFacts
from ..notes import Note, NoteStream, indexes_converted_text, peek
from ..plan import Plan
from ..reading import OpenInput
from ..summary import JobSummary
from ..tables import omop
from ..tables.base import ColumnTypes, TableRows
from ..tables.mentions import ENTITY_COLUMNS
from ..tables.statuses import StatusTable
from ..writers.base import Writer, rejects_file
from . import OUTPUT_PASSWORD, PASSWORD, TargetTable, dialects
from .changes import Arrival, Changes
from .connections import Database, column_types, has_table, locate, spelled
from .ledger import SUFFIX, WAITING_SUFFIX, Head, Ledger
from .limits import NoteLimits
from .output import OutputTable, storable
from .settings import settings_of
from .source import NoteReader
from .start import START_AGAIN, Findings

_OPENING_FIX = "Check the URL, and that you may create and write tables there."
_WRITING_FIX = (
    "Each note in the table is whole. Check the table's types and constraints, and run again "
    "with --resume."
)


class TableWriter(Writer):
    """Writes to a database's table, with one transaction for each batch.

    Statuses wait in the ledger until all notes are read. Results that are to replace a table's
    rows wait in a second ledger, so that a run which fails leaves the table as it was.

    target: The table to write, and what to do if it has rows.
    plan: The run's settings, which must be those that the table's rows were made with.
    summary: The run's counts so far. Notes that are passed over or replaced are counted here.
    rejects: The file that bad rows go to. With None, a bad row stops the run.
    source: The run's input, whose connection is shared if it is the same database.
    ids: The notes' ids, where they can be read ahead to see that the table takes them.
    """

    def __init__(
        self,
        target: TargetTable,
        plan: Plan,
        summary: JobSummary,
        rejects: Path | None,
        source: OpenInput,
        ids: Generator[str, None, None],
    ) -> None:
        # A model that cannot be loaded must fail before any table is changed.
        super().__init__(rejects, needs_model=True)
        self._target = target
        self._summary = summary
        self._source_name = source.name
        self._ids = ids
        self._table = plan.table.showing(ENTITY_COLUMNS)
        self._is_grouped = isinstance(self._table, StatusTable)
        self._settings = settings_of(plan)
        self._is_replacing = False
        self._earlier_columns: Sequence[str] = ()
        #: The notes that are being labelled, in order.
        self._pending: deque[Arrival] = deque()
        self._labels = set[str]()
        self._to_close = ExitStack()
        try:
            self._open(source.reader)
        except BaseException:
            self.close()
            raise

    def _open(self, reader: NoteReader | None) -> None:
        self._database = Database(self._target.url, [OUTPUT_PASSWORD, PASSWORD])
        self._to_close.callback(self._database.close)  # A reader's database is left to the reader.
        if self._database.is_in_memory:
            raise NegnapError("The results would be lost with the memory. Name a file in the URL.")
        if reader and reader.database.identity == self._database.identity:
            if self._target.table.casefold() == (reader.source.table or "").casefold():
                raise NegnapError("--output-table names the table of notes. Choose another name.")
            self._database = reader.database
        self._dialect = self._database.engine.dialect
        self._lacks_file = self._database.file is not None and not self._database.file.exists()
        if not self._lacks_file:
            # A ledger is migrated before the notes are read, as a query of it would lock it.
            with self._database.explained(_OPENING_FIX):
                self._find_tables()

    def begin(self, notes: NoteStream, model: ModelFacts | None) -> Iterator[Batch]:
        assert model
        # No table is changed for notes that seem to have nothing to label.
        first, notes = peek(notes)
        if isinstance(first, list) and "spans" not in first[0] and not model.finds_mentions:
            raise UnresumableError(NOTHING_TO_LABEL)
        with self._database.explained(_OPENING_FIX), closing(self._ids):
            if self._lacks_file:
                self._database.make_file()
                self._find_tables()
            self._take_over_tables(self._ids)
        self._changes = self._to_close.enter_context(closing(Changes(self._written, self._table)))
        return make_batches(self._to_label(notes), self._on_bad_row)

    def write(self, batches: Iterable[Batch]) -> None:
        with rejects_file(self._rejects) as set_aside:
            with self._database.explained(_WRITING_FIX, holds_notes=True):
                self._follow_table()
                try:
                    for batch in batches:
                        self._write_batch([self._to_write(note) for note in batch.notes])
                        set_aside(batch.rejects)
                except WorkerDiedError as error:
                    advice = "Add --resume to keep the work that is done."
                    raise NegnapError(f"{error} {advice}") from None
                self._finish()
            self._warn_of_mixtures()

    def close(self) -> None:
        self._to_close.close()

    @property
    def _written(self) -> Ledger:
        """The ledger that this run's notes go into."""
        return self._waiting if self._is_replacing else self._ledger

    def _find_tables(self) -> None:
        with self._database.transaction() as connection:
            self._schema, self._name, _ = locate(connection, self._target.table)
            if room := dialects.name_limit_passed(self._dialect, self._name, SUFFIX):
                problem = f"its name is over {room}, which leaves no room for {SUFFIX!r}"
                raise self._error(problem, "Choose a shorter one.")
            run = uuid.uuid4().hex
            self._ledger = Ledger(self._dialect, self._schema, self._name + SUFFIX, run)
            self._waiting = Ledger(self._dialect, self._schema, self._name + WAITING_SUFFIX, run)
            self._ledger.migrate(connection)

    def _take_over_tables(self, ids: Iterable[str]) -> None:
        """Check all that can be checked, and only then make the tables and take them over."""
        with self._database.engine.connect() as connection:
            self._output = self._described(connection, self._table.build([])[0])
            earlier = self._ledger.head(connection)
            findings = Findings(
                database=self._database.name,
                table=self._table,
                settings=self._settings,
                output=self._output,
                ledger=self._ledger,
                earlier=earlier,
                unfinished=self._waiting.head(connection),
            )
            self._is_replacing, is_afresh = findings.start(connection, self._target.if_filled)
        if earlier:
            # Format 1 did not record them. Its column for terms with no label is no longer written.
            is_old = earlier.settings is None and self._is_grouped
            self._earlier_columns = [DEFAULT_LABEL] if is_old else earlier.columns
        self._limits = NoteLimits(self._dialect, self._output, self._table)
        if self._rejects is None:
            self._check_ids(ids)
        # MySQL commits whenever a table is made, so that comes first.
        with self._database.transaction() as connection:
            self._ledger.create(connection)
            self._written.create(connection)
            if not self._output.existing:
                self._output.make(connection)
        with self._database.transaction() as connection:
            self._ledger.take_over(connection)
            if self._is_replacing:
                self._waiting.take_over(connection)
            else:
                self._waiting.erase(connection)
            if is_afresh:
                self._written.clear(connection)
            columns = list(dict.fromkeys([*self._output.columns, *self._earlier_columns]))
            self._written.set_head(connection, Head(self._settings, columns))

    def _check_ids(self, ids: Iterable[str]) -> None:
        for note_id in ids if self._limits.may_refuse_ids else ():
            if fault := self._limits.id_fault(note_id):
                problem, fix = fault
                fix += " Or use --skip-bad to set such notes aside."
                raise self._error(f"a note cannot go in it, as {problem}", fix)

    def _described(self, connection: sa.Connection, columns: ColumnTypes) -> OutputTable:
        """The output, if the database can give it these columns."""
        exists = has_table(connection, self._schema, self._name)
        existing = column_types(connection, self._schema, self._name) if exists else {}
        output = OutputTable(
            self._dialect, self._schema, self._name, self._table, columns, existing
        )
        if fault := output.fault():
            raise self._error(*fault)
        return output

    def _follow_table(self) -> None:
        """Take in what others have done to the table since the last run."""
        if self._is_grouped or self._is_replacing:
            return
        with self._database.transaction() as connection:
            self._ledger.hold(connection)
            self._ledger.reconcile(connection, self._output.note_ids())
            self._number_on(connection)

    def _number_on(self, connection: sa.Connection) -> None:
        if isinstance(self._table, omop.NoteNlpTable):
            highest = self._output.highest(connection, omop.KEY)
            self._table = replace(self._table, first_id=highest + 1)
            self._check_number(highest + 1)

    def _check_number(self, number: int) -> None:
        if holds := self._output.limit_passed(omop.KEY, str(number)):
            problem = f"column {omop.KEY!r} holds {holds}, and those have run out"
            raise self._error(problem, "Make it a bigint.")

    def _to_label(self, notes: NoteStream) -> NoteStream:
        number = 0
        for batch in in_batches(notes):
            faults = [self._limits.fault(n) if isinstance(n, list) else None for n in batch]
            good = [n for n, f in zip(batch, faults, strict=True) if isinstance(n, list) and not f]
            with self._database.transaction() as connection:
                arrivals = iter(self._changes.compare(connection, good))
            for note, fault in zip(batch, faults, strict=True):
                number += 1
                if isinstance(note, BadRow):
                    yield note
                elif fault := fault or (arrival := next(arrivals)).fault:
                    yield BadRow(InputError(self._source_name, f"note {number}", *fault), note)
                elif arrival.is_current:
                    self._summary.totals["passed_over"] += 1
                else:
                    self._pending.append(arrival)
                    yield arrival.note

    def _to_write(self, note: Note) -> tuple[Arrival, dict[str, Any], list[Any]]:
        """A labelled note's arrival, its line for the ledger, and its items."""
        arrival, items = self._pending.popleft(), self._table.items(note)
        waiting = items[0] if self._is_grouped else items if self._is_replacing else None
        line = arrival.line() | {
            "records": len(items),
            "statuses": None if waiting is None else json.dumps(waiting),
            "note_text": storable(_converted_text(note)) if self._table.needs_texts else None,
        }
        return arrival, line, items

    def _write_batch(self, kept: list[tuple[Arrival, dict[str, Any], list[Any]]]) -> None:
        changed = [arrival.ledger_id for arrival, _, _ in kept if arrival.is_known]
        items = [item for _, _, items in kept for item in items]
        is_direct = not (self._is_grouped or self._is_replacing)
        with self._database.transaction() as connection:
            self._ledger.hold(connection)
            self._check_labels(connection, items)
            if changed:
                self._written.remove(connection, changed)
                if is_direct:
                    self._output.delete(connection, changed)
            self._written.add(connection, [line for _, line, _ in kept])
            if is_direct:
                self._insert(connection, items)
        self._summary.totals["relabelled"] += len(changed)

    def _check_labels(self, connection: sa.Connection, items: list[Any]) -> None:
        """Labels that no term list names add columns, so stop at the first that is too much."""
        if isinstance(table := self._table, StatusTable):
            found = {label for item in items for label in item[2]}.difference(table.labels)
            if not found <= self._labels:
                self._labels |= found
                self._described(connection, table.columns(table.with_found(self._labels)))

    def _insert(self, connection: sa.Connection, items: list[Any]) -> None:
        records = self._table.build(items)[1]
        if isinstance(self._table, omop.NoteNlpTable):
            self._check_number(self._table.first_id + len(items) - 1)
            self._table = replace(self._table, first_id=self._table.first_id + len(items))
        self._output.insert(connection, records)

    def _finish(self) -> None:
        summary = self._summary
        if self._is_replacing and not (summary.has_notes or summary.totals["passed_over"]):
            problem = "there were no notes to label, so it is left as it was"
            raise self._error(problem, "Check the input.")
        if self._is_grouped or self._is_replacing:
            self._replace_rows()
        with self._database.transaction() as connection:
            self._ledger.hold(connection)
            self._waiting.drop(connection)

    def _replace_rows(self) -> None:
        """Put what has waited in place of the table's rows, in one transaction."""
        with self._database.transaction() as connection:
            self._ledger.hold(connection)
            columns, records = self._built_statuses(connection)
            self._output = self._described(connection, columns)
            self._output.make(connection)
        with self._database.transaction() as connection:
            self._ledger.hold(connection)
            self._output.delete(connection)
            if self._is_grouped:
                self._output.insert(connection, records)
            else:
                self._number_on(connection)
                for items in _in_lists(chain.from_iterable(self._waiting.statuses(connection))):
                    self._insert(connection, items)
            if self._is_replacing:
                self._ledger.replace_with(connection, self._waiting, statuses=self._is_grouped)
                self._waiting.erase(connection)
            self._ledger.set_head(connection, Head(self._settings, list(columns)))
        self._drop_unused_columns()

    def _built_statuses(self, connection: sa.Connection) -> tuple[ColumnTypes, TableRows]:
        """Any other table gives its columns alone."""
        if not isinstance(table := self._table, StatusTable):
            return table.build([])
        # The order of day and month must suit the dates of earlier runs too.
        columns, records = replace(table, found_order=None).build(
            self._written.statuses(connection)
        )
        is_merged = DEFAULT_LABEL in columns and table.labels and DEFAULT_LABEL not in table.labels
        if is_merged and self._written.count_from_other_releases(connection):
            problem = (
                f"an earlier release counted its terms together, as {DEFAULT_LABEL}, and the input "
                "lacks some of those notes"
            )
            raise self._error(problem, f"Give all the notes, {START_AGAIN}")
        return columns, records

    def _drop_unused_columns(self) -> None:
        """Left empty, the column of a label that is gone would say that no note mentions it."""
        output = self._output
        gone = [name for name in self._earlier_columns if not spelled(name, output.columns)]
        unused = [found for name in gone if (found := spelled(name, output.existing))]
        if not unused or isinstance(self._table, omop.NoteNlpTable):
            return
        try:
            with self._database.transaction() as connection:
                dialects.drop_columns(connection, output.sql, unused)
        except sa.exc.DBAPIError:
            self._warn(f"columns {', '.join(unused)} are now empty, and could not be dropped.")

    def _warn_of_mixtures(self) -> None:
        if count := self._changes.added_under_old_ids:
            self._warn(
                f"{count:,} of the notes have no id of their own, and came under one that it held "
                "for another text. They were added as new. For a changed note to replace its "
                "rows, name a column of unique ids with --id-column."
            )
        with self._database.explained(_OPENING_FIX), self._database.engine.connect() as connection:
            if count := self._ledger.count_from_other_releases(connection):
                self._warn(
                    f"{count:,} of its notes were not labelled by this release, and their results "
                    "stay as they are. --overwrite labels all notes alike."
                )

    def _warn(self, message: str) -> None:
        warnings.warn(f"Table {self._name}: {message}", NegnapWarning, stacklevel=1)

    def _error(self, problem: str, fix: str) -> InputError:
        return InputError(self._database.name, f"table {self._name}", problem, fix)


def _in_lists(items: Iterable[Any], size: int = 2000) -> Iterator[list[Any]]:
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some


def _converted_text(note: Note) -> str | None:
    """The text that the offsets index, if the input does not hold it. Several go in as JSON."""
    if not any(map(indexes_converted_text, note)):
        return None
    return json.dumps({r["column"]: r["text"] for r in note}) if note[1:] else note[0]["text"]
