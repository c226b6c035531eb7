"""How a run may begin, given what the output table and its ledgers hold."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from ...errors import InputError
from ..tables.base import Table
from ..tables.omop import NoteNlpTable
from ..tables.statuses import StatusTable
from .ledger import Head, Ledger
from .output import OutputTable
from .settings import Settings, differences

START_AGAIN = "name another table, or give --overwrite to start again."


class Start(NamedTuple):
    #: Whether the results are to wait, and take the place of the table's rows at the end.
    is_replacing: bool
    #: Whether the ledger that they go into is emptied first.
    is_afresh: bool


@dataclass(frozen=True)
class Findings:
    """What a run finds in `database`. `earlier` is the head of `ledger`."""

    database: str
    table: Table
    settings: Settings
    output: OutputTable
    ledger: Ledger
    earlier: Head | None
    #: The head of the second ledger, if an --overwrite has not finished.
    unfinished: Head | None

    def start(self, connection: sa.Connection, mode: str | None) -> Start:
        """Refuse whatever would lose rows, or leave rows of two kinds. Nothing is written."""
        output, earlier = self.output, self.earlier
        if output.must_be_altered and (not earlier or isinstance(self.table, NoteNlpTable)):
            raise self._lacking("Name another table, or drop this one yourself.")
        if mode == "resume" and self.unfinished:
            self._check_settings(self.unfinished)
            return Start(is_replacing=True, is_afresh=False)
        has_ours = output.has_rows(connection, of_ours=True)
        if mode == "overwrite":
            is_reshaped = bool(output.existing and output.missing)
            return Start(is_replacing=has_ours or is_reshaped, is_afresh=True)
        if output.has_rows(connection):
            self._check_filled(mode)
        is_grouped = isinstance(self.table, StatusTable)
        if mode and earlier and (has_ours or is_grouped):
            self._check_settings(earlier)
            self._check_statuses(connection)
        if output.must_be_altered:
            raise self._lacking(START_AGAIN.capitalize())
        # A ledger of notes without mentions says nothing about them under other terms.
        is_same = earlier is not None and earlier.settings in (None, self.settings)
        goes_on = mode and is_same and (is_grouped or output.existing)
        return Start(is_replacing=False, is_afresh=not goes_on)

    def _check_filled(self, mode: str | None) -> None:
        if isinstance(self.table, StatusTable) and not self.earlier:
            fix = "Name another table, or give --overwrite to delete those rows."
            raise self._error("it has rows that no run of negnap wrote", fix)
        if mode is None or (mode == "resume" and not self.earlier):
            resume = "--resume to carry on a run that stopped, " if self.earlier else ""
            fix = f"Give --append to add new notes, {resume}or --overwrite to start again."
            raise self._error("it has rows already", fix)

    def _check_settings(self, head: Head) -> None:
        if head.settings is not None and (names := differences(head.settings, self.settings)):
            raise self._other_settings(", ".join(names))

    def _check_statuses(self, connection: sa.Connection) -> None:
        """A ledger of format 1 has no settings to compare, but its statuses show two of them."""
        if not isinstance(self.table, StatusTable):
            return
        item = next(self.ledger.statuses(connection), None)
        if item and len(item[1]) != len(self.table.keep):
            raise self._other_settings("keep")
        if item and self.table.latest and not item[3:]:
            raise self._other_settings("latest")

    def _other_settings(self, names: str) -> InputError:
        problem = f"its rows were made with other settings ({names})"
        return self._error(problem, f"Give the same settings, {START_AGAIN}")

    def _lacking(self, fix: str) -> InputError:
        return self._error(f"it has no column {', '.join(map(repr, self.output.missing))}", fix)

    def _error(self, problem: str, fix: str) -> InputError:
        return InputError(self.database, f"table {self.output.sql.name}", problem, fix)
