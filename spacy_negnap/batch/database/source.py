"""Streaming notes from a table or a query."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from ...errors import InputError
from ...formats.columns import Columns
from ...formats.rows import BadRow, ReadOptions
from ...formats.tables import cell_text, read_cells
from ...types import Row
from . import PASSWORD_VARIABLE, SourceTable
from .catalog import column_types, locate_table
from .connections import Database
from .dialects import EMBEDDED, MYSQL

# `yield_per` asks for a server-side cursor, which fetches that many rows at a time.
_STREAM_NOTES = {"yield_per": 64}
_STREAM_CELLS = {"yield_per": 10_000}


class NoteReader:
    """Reads a database's notes. Close its `database` afterwards.

    source: The database, and its table or query.
    """

    def __init__(self, source: SourceTable) -> None:
        self.source = source
        self.database = Database(source.url, [PASSWORD_VARIABLE])

    def read(self, options: ReadOptions) -> Generator[Row | BadRow, None, None]:
        """Read all the notes, a few at a time.

        options: What the user said of the columns.
        YIELDS: A row for each text column of each note, or a bad row, as for a note with no id.
        """
        name = self.database.name
        with self._connect() as connection, self._select_notes(connection, options) as result:
            column_names = list(result.keys())
            if Columns.find(column_names, options, name).id is None:
                fix = "Name it with --id-column, so that mentions can be joined to their notes."
                raise InputError(name, None, "found no column of ids", fix)
            for number, row in enumerate(read_cells(column_names, result, options, name), 1):
                if isinstance(row, dict) and not row["id"]:
                    error = InputError(name, f"row {number}", "it has no id", "Fill that in.")
                    row = BadRow(error, row)
                yield row

    def ids(self, options: ReadOptions) -> Generator[str, None, None]:
        """Read the ids of a table's notes, without their texts.

        options: What the user said of the columns.
        YIELDS: Each id. There are none for a query, which is not run twice.
        """
        yield from map(str.strip, self._cells_of_column(options, lambda columns: columns.id))

    def kept_cells(self, options: ReadOptions, name: str) -> Generator[str, None, None]:
        """Read one of a table's kept columns, without the notes' texts.

        options: What the user said of the columns.
        name: One of the columns that `options` keeps.
        YIELDS: Each cell as text. There are none for a query, which is not run twice.
        """
        yield from self._cells_of_column(options, lambda columns: columns.kept[name])

    def _cells_of_column(
        self, options: ReadOptions, position_in: Callable[[Columns], int | None]
    ) -> Iterator[str]:
        if self.source.table is None:
            return
        with self._connect() as connection:
            table, columns = self._find_table(connection, options)
            position = position_in(columns)
            if position is None:
                return
            select = sa.select(table.c[position])
            with connection.execute(select, execution_options=_STREAM_CELLS) as result:
                yield from map(cell_text, result.scalars())

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        database = self.database
        if database.file and not database.file.is_file():
            raise InputError(database.name, None, "there is no such file", "Check the path.")
        with database.explaining_errors("Check the URL and the password."):
            connection = database.engine.connect()
        typed = self.source.table or self.source.query or ""
        fix = "Check the table." if self.source.table else "Check the query."
        with database.explaining_errors(fix, may_quote_notes=True, typed=typed), connection:
            yield connection

    def _select_notes(
        self, connection: sa.Connection, options: ReadOptions
    ) -> sa.CursorResult[Any]:
        if self.source.table is None:
            return self._run_query(connection)
        table, columns = self._find_table(connection, options)
        used = [table.c[position] for position in columns.used]
        # A fixed order lets a run to a file be resumed.
        order = [
            table.c[position] for position in (columns.id, columns.line) if position is not None
        ]
        select = sa.select(*used).order_by(*order)
        return connection.execute(select, execution_options=_STREAM_NOTES)

    def _run_query(self, connection: sa.Connection) -> sa.CursorResult[Any]:
        """Run the user's SQL so that it can only read. PostgreSQL's cursor ensures that itself."""
        query = (self.source.query or "").strip().rstrip(";")
        if self.database.backend in EMBEDDED:
            query = f"SELECT * FROM (\n{query}\n)"
        elif self.database.backend in MYSQL:
            connection.detach()  # A writer must not get this connection from the pool.
            connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        execution_options = {**_STREAM_NOTES, "no_parameters": True}
        return connection.exec_driver_sql(query, execution_options=execution_options)

    def _find_table(
        self, connection: sa.Connection, options: ReadOptions
    ) -> tuple[sa.TableClause, Columns]:
        """The table of notes, and the positions in it of the text, the id and the other columns."""
        location = locate_table(connection, self.source.table or "")
        if not location.exists:
            problem = f"there is no table {self.source.table!r}"
            fix = "Write it as TABLE or SCHEMA.TABLE."
            raise InputError(self.database.name, None, problem, fix)
        names = list(column_types(connection, location.schema, location.name))
        # The columns are given no types, so that SQLite's dates come as they were typed.
        table = sa.table(location.name, *map(sa.column, names), schema=location.schema)
        return table, Columns.find(names, options, self.database.name)
