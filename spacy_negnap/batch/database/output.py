"""The user's table of results: its columns, what they can hold, and its rows."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import sqlalchemy as sa

from ...formats.rows import ProblemAndFix
from ..tables import omop
from ..tables.base import ColumnTypes, Table, TableRows
from ..tables.statuses import StatusTable
from . import dialects
from .catalog import stored_name
from .dialects import SqlType

# The SQL type for each of Arrow's types but "string".
_SQL_TYPES: dict[str, Callable[[], SqlType]] = {
    "int64": sa.Integer,
    "bool": sa.Boolean,
    "double": sa.Double,
    "date32": sa.Date,
    "timestamp[us]": sa.DateTime,
}
_LONG_COLUMNS = ("sentence", "note_text")
_CELLS_AT_ONCE = 30_000


class _Untyped(sa.types.UserDefinedType[Any]):
    """The type of a value that is sent with no cast. For `NullType`, SQLAlchemy would guess one."""

    cache_ok = True


class OutputTable:
    """The database's table that holds the results. It need not exist yet.

    dialect: The kind of database.
    schema: The table's schema, or None for the connection's default schema.
    name: The table's name in the database.
    table: The table that the labelled notes give.
    columns: The columns that are to be written.
    existing_columns: The name and type of each column that the database's table has now.
    """

    def __init__(
        self,
        dialect: sa.Dialect,
        schema: str | None,
        name: str,
        table: Table,
        columns: ColumnTypes,
        existing_columns: Mapping[str, SqlType],
    ) -> None:
        self._dialect = dialect
        self._is_omop = isinstance(table, omop.NoteNlpTable)
        self._label_columns = set[str]()
        if isinstance(table, StatusTable):
            self._label_columns = columns.keys() - table.columns([]).keys()

        self.existing_columns = existing_columns
        #: Whether the database had the table when this object was made.
        self.exists = bool(existing_columns)
        self.missing_columns = [
            column for column in columns if not stored_name(column, existing_columns)
        ]
        #: Each column under our name for it, however the database spells it.
        self.columns = {
            column: self._column(column, arrow_type, key=f"c{position}")
            for position, (column, arrow_type) in enumerate(columns.items())
        }
        options = dialects.table_options(dialect)
        self.sql = sa.Table(name, sa.MetaData(), *self.columns.values(), schema=schema, **options)

    def _column(self, name: str, arrow_type: str, key: str) -> sa.Column[Any]:
        sql_type = self._sql_type(name, arrow_type)
        if existing_name := stored_name(name, self.existing_columns):
            if arrow_type == "string" and name not in _LONG_COLUMNS:
                # Short text is sent with no type, so that the database can read an id as a number.
                return sa.Column(existing_name, key=key)
            if arrow_type == "int64":
                # The driver's cast must not be narrower than the column.
                return sa.Column(existing_name, sa.BigInteger(), key=key)
            return sa.Column(existing_name, sql_type, key=key)
        if not self._is_omop:
            return sa.Column(name, sql_type, key=key)
        return sa.Column(
            name,
            sql_type,
            key=key,
            nullable=name not in omop.REQUIRED,
            primary_key=name == omop.KEY,
            autoincrement=False,
            quote=True if name == "offset" else None,  # OHDSI's own tables quote this name.
        )

    def _sql_type(self, name: str, arrow_type: str) -> SqlType:
        if arrow_type != "string":
            return _SQL_TYPES[arrow_type]()
        if name in self._label_columns:
            return dialects.status_type(self._dialect)
        if self._is_omop and name in omop.LENGTHS:
            return sa.String(omop.LENGTHS[name])
        if name in _LONG_COLUMNS:
            return dialects.long_text_type(self._dialect)
        if name == "note_id":
            return dialects.id_type(self._dialect)
        return dialects.short_text_type(self._dialect)

    @property
    def lacks_fixed_column(self) -> bool:
        """Whether the table exists but lacks a column, other than one that a new label brings."""
        return self.exists and not self._label_columns.issuperset(self.missing_columns)

    def fault(self) -> ProblemAndFix | None:
        """Why the database cannot have these columns, or None if it can."""
        count = len(self.existing_columns) + len(self.missing_columns)
        most_columns = dialects.most_columns(self._dialect)
        if most_columns and count > most_columns:
            return ProblemAndFix(
                f"it needs {count:,} columns, and this database allows {most_columns:,}",
                "Put the terms under fewer labels, or leave out --by for a row for each mention.",
            )
        for name in self.missing_columns:
            if limit := dialects.exceeded_name_limit(self._dialect, name):
                return ProblemAndFix(
                    f"the name of column {name!r} is over this database's limit of {limit}",
                    "Give that term a shorter label, or that column a shorter name.",
                )
        return None

    def exceeded_limit(self, name: str, value: str) -> str | None:
        """Check whether a column can hold a value.

        name: Our name for the column.
        value: The value, as text even where the column holds numbers.
        RETURNS: What the column holds, such as "at most 3 characters", or None if the value fits.
        """
        return dialects.exceeded_value_limit(self._dialect, self._stored_type(name), value)

    @property
    def has_numbers_for_ids(self) -> bool:
        """Whether the column `note_id` holds integers."""
        return isinstance(self._stored_type("note_id"), sa.Integer)

    def _stored_type(self, name: str) -> SqlType:
        """The type that a column has in the database, or will have once it is created."""
        column = self.columns[name]
        return self.existing_columns.get(column.name, column.type)

    def create_or_extend(self, connection: sa.Connection) -> None:
        """Create the table, or add the columns that it lacks.

        connection: A connection within a transaction, which MySQL will commit.
        """
        if self.exists:
            dialects.add_columns(connection, [self.columns[name] for name in self.missing_columns])
        else:
            self.sql.create(connection)

    def _is_ours(self) -> sa.ColumnElement[bool]:
        """The condition that picks out our rows. Only NOTE_NLP is shared with other tools."""
        if self._is_omop:
            return self.columns["nlp_system"].startswith(omop.SYSTEM, autoescape=True)
        return sa.true()

    def has_rows(self, connection: sa.Connection, *, only_ours: bool = False) -> bool:
        """Whether the table exists and has a row.

        connection: An open connection to the database.
        only_ours: Whether to ignore the rows that other tools have put in NOTE_NLP.
        """
        if not self.exists:
            return False
        query: sa.Select[Any] = sa.select(sa.literal_column("1")).select_from(self.sql).limit(1)
        if only_ours:
            query = query.where(self._is_ours())
        return bool(connection.execute(query).all())

    def note_ids(self) -> sa.Subquery:
        """A subquery that gives the `note_id` of each of our rows."""
        return sa.select(self.columns["note_id"].label("note_id")).where(self._is_ours()).subquery()

    def highest(self, connection: sa.Connection, name: str) -> int:
        """The highest number in a column, or 0 if the table is empty.

        connection: An open connection to the database.
        name: Our name for a column of integers.
        """
        return int(connection.scalar(sa.select(sa.func.max(self.columns[name]))) or 0)

    def delete(self, connection: sa.Connection, note_ids: Iterable[str] | None = None) -> None:
        """Delete rows of ours. Those of other tools stay.

        connection: A connection within a transaction.
        note_ids: The notes whose rows go. With None, all our rows go.
        """
        statement = self.sql.delete().where(self._is_ours())
        if note_ids is not None:
            # With no type, as in an insert, the database reads each id as its column's type.
            ids = [sa.literal(note_id, _Untyped()) for note_id in note_ids]
            statement = statement.where(self.columns["note_id"].in_(ids))
        connection.execute(statement)

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Add rows to the table, a bounded number at a time.

        connection: A connection within a transaction.
        rows: The cells of each row, in the order of `columns`.
        """
        keys = [column.key for column in self.columns.values()]
        rows_at_once = max(1, _CELLS_AT_ONCE // len(keys))
        keyed_rows = (dict(zip(keys, map(storable, row), strict=True)) for row in rows)
        while some_rows := list(islice(keyed_rows, rows_at_once)):
            connection.execute(self.sql.insert(), some_rows)


def storable(value: Any) -> Any:
    """A cell with a space for each NUL character, which PostgreSQL's text cannot hold.

    value: Any cell. One that is not text is returned as it is.
    """
    return value.replace("\0", " ") if isinstance(value, str) else value
