"""How a run begins: checking what the output table and its ledgers hold, and taking them over."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ...errors import InputError
from ...types import DEFAULT_LABEL
from ..tables.base import Table
from ..tables.omop import NoteNlpTable
from ..tables.statuses import StatusTable
from .destination import Destination
from .ledger import Ledger, LedgerHead
from .output import OutputTable
from .settings import SettingDigests, changed_settings

START_AGAIN = "name another table, or give --overwrite to start again."


class Start(NamedTuple):
    """How a run is to begin.

    settings: The run's settings.
    output: The output table, as it was before the run.
    earlier_columns: The columns that earlier runs wrote.
    is_replacing: Whether the results wait, and take the place of the table's rows at the end.
    run_ledger: The ledger that the run's notes go into. It is the waiting one if `is_replacing`.
    is_afresh: Whether `run_ledger` is emptied first, so that every note is labelled.
    """

    settings: SettingDigests
    output: OutputTable
    earlier_columns: Sequence[str]
    is_replacing: bool
    run_ledger: Ledger
    is_afresh: bool


def choose_start(
    destination: Destination, table: Table, settings: SettingDigests, if_filled: str | None
) -> Start:
    """Decide how a run begins, and refuse one that would lose rows or mix two kinds of rows.

    destination: The output table and its ledgers. Nothing is written to them.
    table: The table that the labelled notes give.
    settings: The run's settings.
    if_filled: "resume", "append" or "overwrite". With None, a table that has rows is refused.
    """
    with destination.database.engine.connect() as connection:
        return _StartChooser(connection, destination, table, settings).choose(if_filled)


def take_over_tables(destination: Destination, start: Start) -> None:
    """Create the tables that are missing, and make this the one run that may write to them.

    destination: The output table and its ledgers.
    start: What `choose_start` decided.
    """
    # MySQL commits whenever a table is created, so that has a transaction of its own.
    with destination.database.transaction() as connection:
        destination.ledger.create(connection)
        start.run_ledger.create(connection)
        if not start.output.exists:
            start.output.create_or_extend(connection)

    with destination.database.transaction() as connection:
        destination.ledger.take_over(connection)
        if start.is_replacing:
            destination.waiting_ledger.take_over(connection)
        else:
            destination.waiting_ledger.erase(connection)
        if start.is_afresh:
            start.run_ledger.clear(connection)
        columns = list(dict.fromkeys([*start.output.columns, *start.earlier_columns]))
        start.run_ledger.set_head(connection, LedgerHead(start.settings, columns))


class _StartChooser:
    """What a run finds in the database, and the checks that `choose_start` makes of it."""

    def __init__(
        self,
        connection: sa.Connection,
        destination: Destination,
        table: Table,
        settings: SettingDigests,
    ) -> None:
        self._connection = connection
        self._destination = destination
        self._table = table
        self._is_status_table = isinstance(table, StatusTable)
        self._settings = settings
        columns, _ = table.build([])
        self._output = destination.checked_output(connection, table, columns)
        #: None if no run has written to the table.
        self._earlier_head = destination.ledger.head(connection)
        #: None unless an --overwrite has stopped before its end.
        self._unfinished_head = destination.waiting_ledger.head(connection)

    def choose(self, if_filled: str | None) -> Start:
        output = self._output
        may_alter = self._earlier_head is not None and not isinstance(self._table, NoteNlpTable)
        if output.lacks_fixed_column and not may_alter:
            raise self._missing_columns_error("Name another table, or drop this one yourself.")

        if if_filled == "resume" and self._unfinished_head:
            self._check_settings(self._unfinished_head)
            return self._start(is_replacing=True, is_afresh=False)

        has_our_rows = output.has_rows(self._connection, only_ours=True)
        if if_filled == "overwrite":
            needs_new_columns = output.exists and bool(output.missing_columns)
            return self._start(is_replacing=has_our_rows or needs_new_columns, is_afresh=True)

        if output.has_rows(self._connection):
            self._check_rows_may_be_added(if_filled)
        # A table of statuses has its results in the ledger, even when the table is empty.
        has_results = has_our_rows or self._is_status_table
        if if_filled and self._earlier_head and has_results:
            self._check_settings(self._earlier_head)
            self._check_stored_statuses()
        if output.lacks_fixed_column:
            raise self._missing_columns_error(START_AGAIN.capitalize())
        carries_on = bool(if_filled) and self._ledger_still_holds()
        return self._start(is_replacing=False, is_afresh=not carries_on)

    def _start(self, *, is_replacing: bool, is_afresh: bool) -> Start:
        destination = self._destination
        return Start(
            settings=self._settings,
            output=self._output,
            earlier_columns=self._earlier_columns(),
            is_replacing=is_replacing,
            run_ledger=destination.waiting_ledger if is_replacing else destination.ledger,
            is_afresh=is_afresh,
        )

    def _earlier_columns(self) -> Sequence[str]:
        head = self._earlier_head
        if head is None:
            return ()
        if head.settings is None and self._is_status_table:
            # Format 1 did not record its columns. It had one for all the terms with no label,
            # and that column is no longer written.
            return [DEFAULT_LABEL]
        return head.columns

    def _ledger_still_holds(self) -> bool:
        """Whether the notes that the ledger records can be passed over."""
        head = self._earlier_head
        # A note that had no mentions under other terms may have some now.
        if head is None or head.settings not in (None, self._settings):
            return False
        return self._is_status_table or self._output.exists

    def _check_rows_may_be_added(self, if_filled: str | None) -> None:
        """For a table that has rows, and is not to be overwritten."""
        has_ledger = self._earlier_head is not None
        if self._is_status_table and not has_ledger:
            fix = "Name another table, or give --overwrite to delete those rows."
            raise self._destination.error("it has rows that no run of negnap wrote", fix)
        if if_filled is None or (if_filled == "resume" and not has_ledger):
            resume = "--resume to carry on a run that stopped, " if has_ledger else ""
            fix = f"Give --append to add new notes, {resume}or --overwrite to start again."
            raise self._destination.error("it has rows already", fix)

    def _check_settings(self, head: LedgerHead) -> None:
        if head.settings is None:
            return
        if names := changed_settings(head.settings, self._settings):
            raise self._other_settings_error(", ".join(names))

    def _check_stored_statuses(self) -> None:
        """A ledger of format 1 has no settings to compare, but its statuses show two of them."""
        if not isinstance(self._table, StatusTable):
            return
        item = next(self._destination.ledger.waiting_results(self._connection), None)
        if not item:
            return
        if name := self._table.mismatched_setting(item):
            raise self._other_settings_error(name)

    def _other_settings_error(self, names: str) -> InputError:
        problem = f"its rows were made with other settings ({names})"
        return self._destination.error(problem, f"Give the same settings, {START_AGAIN}")

    def _missing_columns_error(self, fix: str) -> InputError:
        names = ", ".join(map(repr, self._output.missing_columns))
        return self._destination.error(f"it has no column {names}", fix)
