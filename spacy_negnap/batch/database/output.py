"""The user's table of results: its columns, what they can hold, and its rows."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import sqlalchemy as sa

from ..tables import omop
from ..tables.base import ColumnTypes, Table, TableRows
from ..tables.statuses import StatusTable
from . import dialects
from .connections import spelled

_TYPES: dict[str, Any] = {
    "int64": sa.Integer,
    "bool": sa.Boolean,
    "double": sa.Double,
    "date32": sa.Date,
    "timestamp[us]": sa.DateTime,
}
_LONG_COLUMNS = ("sentence", "note_text")
_CELLS_AT_ONCE = 30_000
#: A problem and its fix.
Fault = tuple[str, str]


class _Untyped(sa.types.UserDefinedType[Any]):
    """A value that is sent with no cast. SQLAlchemy would guess one for its own `NullType`."""

    cache_ok = True


class OutputTable:
    """Where `table` is kept. `existing` has the types of the columns that are there already."""

    def __init__(
        self,
        dialect: sa.Dialect,
        schema: str | None,
        name: str,
        table: Table,
        columns: ColumnTypes,
        existing: Mapping[str, Any],
    ) -> None:
        self._dialect, self._table, self.existing = dialect, table, existing
        self._is_omop = isinstance(table, omop.NoteNlpTable)
        self._statuses = set[str]()
        if isinstance(table, StatusTable):
            self._statuses = columns.keys() - table.columns([]).keys()
        #: Each column by our name for it, however the database spells it.
        self.columns = {
            column: self._column(column, kind, f"c{place}")
            for place, (column, kind) in enumerate(columns.items())
        }
        self.missing = [column for column in columns if not spelled(column, existing)]
        options = dialects.table_options(dialect)
        self.sql = sa.Table(name, sa.MetaData(), *self.columns.values(), schema=schema, **options)

    def _column(self, name: str, kind: str, key: str) -> sa.Column[Any]:
        if found := spelled(name, self.existing):
            # Short text is sent with no type, so that the database can read an id as a number.
            is_untyped = kind == "string" and name not in _LONG_COLUMNS
            return sa.Column(found, None if is_untyped else self._type(name, kind), key=key)
        if not self._is_omop:
            return sa.Column(name, self._type(name, kind), key=key)
        return sa.Column(
            name,
            self._type(name, kind),
            key=key,
            nullable=name not in omop.REQUIRED,
            primary_key=name == omop.KEY,
            autoincrement=False,
            quote=True if name == "offset" else None,  # as OHDSI's own tables have it
        )

    def _type(self, name: str, kind: str) -> Any:
        if kind == "int64" and spelled(name, self.existing):
            return sa.BigInteger()  # the driver's cast must not be narrower than the column
        if kind != "string":
            return _TYPES[kind]()
        if name in self._statuses:
            return dialects.status_type(self._dialect)
        if self._is_omop and name in omop.LENGTHS:
            return sa.String(omop.LENGTHS[name])
        if name in _LONG_COLUMNS:
            return dialects.long_text_type(self._dialect)
        if name == "note_id":
            return dialects.id_type(self._dialect)
        return dialects.short_text_type(self._dialect)

    @property
    def must_be_altered(self) -> bool:
        """Whether it lacks a column other than a label's, which a new note can bring."""
        return bool(self.existing) and not self._statuses.issuperset(self.missing)

    def fault(self) -> Fault | None:
        """Why the database cannot have these columns."""
        count = len(self.existing) + len(self.missing)
        if (limit := dialects.most_columns(self._dialect)) and count > limit:
            return (
                f"it needs {count:,} columns, and this database allows {limit:,}",
                "Put the terms under fewer labels, or leave out --by for a row for each mention.",
            )
        for name in self.missing:
            if room := dialects.name_limit_passed(self._dialect, name):
                return (
                    f"the name of column {name!r} is over this database's limit of {room}",
                    "Give that term a shorter label, or that column a shorter name.",
                )
        return None

    def limit_passed(self, name: str, value: str) -> str | None:
        """What column `name` holds, if it cannot hold `value`."""
        return dialects.value_limit_passed(self._dialect, self._stored_type(name), value)

    @property
    def has_numbers_for_ids(self) -> bool:
        return isinstance(self._stored_type("note_id"), sa.Integer)

    def _stored_type(self, name: str) -> Any:
        column = self.columns[name]
        return self.existing.get(column.name, column.type)

    def make(self, connection: sa.Connection) -> None:
        """Create the table, or add the columns that it lacks."""
        if self.existing:
            dialects.add_columns(connection, [self.columns[name] for name in self.missing])
        else:
            self.sql.create(connection)

    def _is_ours(self) -> sa.ColumnElement[bool]:
        """NOTE_NLP is shared with other tools."""
        if self._is_omop:
            return self.columns["nlp_system"].startswith(omop.SYSTEM, autoescape=True)
        return sa.true()

    def has_rows(self, connection: sa.Connection, *, of_ours: bool = False) -> bool:
        if not self.existing:
            return False
        query: Any = sa.select(sa.literal_column("1")).select_from(self.sql).limit(1)
        return bool(connection.execute(query.where(self._is_ours()) if of_ours else query).all())

    def note_ids(self) -> sa.Subquery:
        return sa.select(self.columns["note_id"].label("note_id")).where(self._is_ours()).subquery()

    def highest(self, connection: sa.Connection, name: str) -> int:
        return int(connection.scalar(sa.select(sa.func.max(self.columns[name]))) or 0)

    def delete(self, connection: sa.Connection, note_ids: Iterable[str] | None = None) -> None:
        """Delete our rows: all of them, or those of some notes."""
        statement = self.sql.delete().where(self._is_ours())
        if note_ids is not None:
            # With no type, as in an insert, the database reads each id as its column's type.
            ids = [sa.literal(id_, _Untyped()) for id_ in note_ids]
            statement = statement.where(self.columns["note_id"].in_(ids))
        connection.execute(statement)

    def insert(self, connection: sa.Connection, records: TableRows) -> None:
        keys = [column.key for column in self.columns.values()]
        rows = (dict(zip(keys, map(storable, record), strict=True)) for record in records)
        while some := list(islice(rows, max(1, _CELLS_AT_ONCE // len(keys)))):
            connection.execute(self.sql.insert(), some)


def storable(value: Any) -> Any:
    """PostgreSQL's text cannot hold a NUL."""
    return value.replace("\0", " ") if isinstance(value, str) else value
