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
from . import PASSWORD, SourceTable
from .connections import Database, column_types, locate
from .dialects import MYSQL

# `yield_per` asks for a server-side cursor.
_NOTES_STREAMED = {"yield_per": 64}
_CELLS_STREAMED = {"yield_per": 10_000}


class NoteReader:
    def __init__(self, source: SourceTable) -> None:
        self.source, self.database = source, Database(source.url, [PASSWORD])

    def read(self, options: ReadOptions) -> Generator[Row | BadRow, None, None]:
        name = self.database.name
        with self._connected() as connection, self._select(connection, options) as result:
            names = list(result.keys())
            if Columns.find(names, options, name).id is None:
                fix = "Name it with --id-column, so that mentions can be joined to their notes."
                raise InputError(name, None, "found no column of ids", fix)
            for number, row in enumerate(read_cells(names, result, options, name), 1):
                if isinstance(row, dict) and not row["id"]:
                    error = InputError(name, f"row {number}", "it has no id", "Fill that in.")
                    row = BadRow(error, row)
                yield row

    def ids(self, options: ReadOptions) -> Generator[str, None, None]:
        """The ids of a table's notes, without their texts. A query is not run twice for them."""
        yield from map(str.strip, self._cells(options, lambda columns: columns.id))

    def kept_cells(self, options: ReadOptions, name: str) -> Generator[str, None, None]:
        """Likewise, the cells of one of the columns that `options` keeps."""
        yield from self._cells(options, lambda columns: columns.kept[name])

    def _cells(self, options: ReadOptions, find: Callable[[Columns], int | None]) -> Iterator[str]:
        if self.source.table is None:
            return
        with self._connected() as connection:
            table, found = self._table(connection, options)
            if (place := find(found)) is None:
                return
            select = sa.select(table.c[place])
            with connection.execute(select, execution_options=_CELLS_STREAMED) as result:
                yield from map(cell_text, result.scalars())

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        database = self.database
        if database.file and not database.file.is_file():
            raise InputError(database.name, None, "there is no such file", "Check the path.")
        with database.explained("Check the URL and the password."):
            connection = database.engine.connect()
        typed = self.source.table or self.source.query or ""
        fix = f"Check the {'table' if self.source.table else 'query'}."
        with database.explained(fix, holds_notes=True, typed=typed), connection:
            yield connection

    def _select(self, connection: sa.Connection, options: ReadOptions) -> sa.CursorResult[Any]:
        if self.source.table is None:
            return self._query(connection)
        table, found = self._table(connection, options)
        select = sa.select(*(table.c[place] for place in found.used))
        # A fixed order lets a run to a file be resumed.
        order = [table.c[place] for place in (found.id, found.line) if place is not None]
        return connection.execute(select.order_by(*order), execution_options=_NOTES_STREAMED)

    def _query(self, connection: sa.Connection) -> sa.CursorResult[Any]:
        """Run the user's SQL so that it can only read. PostgreSQL's cursor sees to that itself."""
        query = (self.source.query or "").strip().rstrip(";")
        if self.database.backend in ("sqlite", "duckdb"):
            query = f"SELECT * FROM (\n{query}\n)"
        elif self.database.backend in MYSQL:
            connection.detach()  # so that no writer gets it from the pool
            connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        return connection.exec_driver_sql(query, None, {**_NOTES_STREAMED, "no_parameters": True})

    def _table(
        self, connection: sa.Connection, options: ReadOptions
    ) -> tuple[sa.TableClause, Columns]:
        schema, name, exists = locate(connection, self.source.table or "")
        if not exists:
            problem = f"there is no table {self.source.table!r}"
            fix = "Write it as TABLE or SCHEMA.TABLE."
            raise InputError(self.database.name, None, problem, fix)
        names = list(column_types(connection, schema, name))
        # With no types, SQLite's dates come as they were typed.
        table = sa.table(name, *map(sa.column, names), schema=schema)
        return table, Columns.find(names, options, self.database.name)
