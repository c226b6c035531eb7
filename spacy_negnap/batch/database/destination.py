"""The three tables that a run writes to: the output, its ledger, and the waiting ledger."""

import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from ...errors import InputError, NegnapWarning
from ..tables.base import ColumnTypes, Table
from .catalog import column_types, has_table, locate_table
from .connections import Database
from .dialects import exceeded_name_limit
from .ledger import LEDGER_SUFFIX, WAITING_SUFFIX, Ledger
from .output import OutputTable


class Destination:
    """Finds an output table and its two ledgers. It creates none, but migrates an old ledger.

    database: The database that the results go to. If it needs a file, the file must exist.
    full_name: The output table as the user typed it: `TABLE` or `SCHEMA.TABLE`.
    """

    def __init__(self, database: Database, full_name: str) -> None:
        self.database = database
        self.dialect = database.engine.dialect
        with database.transaction() as connection:
            location = locate_table(connection, full_name)
            self._schema = location.schema
            self._name = location.name
            if limit := exceeded_name_limit(self.dialect, self._name, LEDGER_SUFFIX):
                problem = f"its name is over {limit}, which leaves no room for {LEDGER_SUFFIX!r}"
                raise self.error(problem, "Choose a shorter one.")
            run = uuid.uuid4().hex
            #: Records the notes that the output table holds. Its head says which run may write.
            self.ledger = self._ledger(LEDGER_SUFFIX, run)
            #: Holds the results of an --overwrite until the run has succeeded.
            self.waiting_ledger = self._ledger(WAITING_SUFFIX, run)
            self.ledger.migrate(connection)

    def _ledger(self, suffix: str, run: str) -> Ledger:
        return Ledger(self.dialect, self._schema, self._name + suffix, run)

    @contextmanager
    def locked_transaction(self) -> Iterator[sa.Connection]:
        """Open a transaction that keeps other runs out, or stop if a later run has taken over."""
        with self.database.transaction() as connection:
            self.ledger.lock(connection)
            yield connection

    def checked_output(
        self, connection: sa.Connection, table: Table, columns: ColumnTypes
    ) -> OutputTable:
        """Look at the output table as it is now, and refuse columns that it cannot have.

        connection: An open connection to the database.
        table: The table that the labelled notes give.
        columns: The columns that are to be written.
        """
        existing = {}
        if has_table(connection, self._schema, self._name):
            existing = column_types(connection, self._schema, self._name)
        output = OutputTable(self.dialect, self._schema, self._name, table, columns, existing)
        if fault := output.fault():
            raise self.error(fault.problem, fault.fix)
        return output

    def error(self, problem: str, fix: str) -> InputError:
        """Make an error that names the database and the output table.

        problem: What is wrong, as a clause in which "it" is the table.
        fix: What the user can do, as whole sentences.
        """
        return InputError(self.database.name, f"table {self._name}", problem, fix)

    def warn(self, message: str) -> None:
        """Give a warning that names the output table.

        message: What follows the table's name and a colon.
        """
        warnings.warn(f"Table {self._name}: {message}", NegnapWarning, stacklevel=1)
