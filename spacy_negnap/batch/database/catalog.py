"""Finding a database's tables and columns, in whatever letter case it has stored their names."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from .dialects import SqlType

_DUCKDB_INTEGERS = {"SMALLINT": sa.SmallInteger, "INTEGER": sa.Integer, "BIGINT": sa.BigInteger}


class TableLocation(NamedTuple):
    """The table that a user's `TABLE` or `SCHEMA.TABLE` means.

    schema: The schema's name, or None for the connection's default schema.
    name: The table's name as the database spells it, or else as the user did.
    exists: Whether there is such a table or view.
    """

    schema: str | None
    name: str
    exists: bool


def locate_table(connection: sa.Connection, full_name: str) -> TableLocation:
    """Find the table or view that a user has named.

    connection: An open connection to the database.
    full_name: `TABLE` or `SCHEMA.TABLE`, in any letter case.
    """
    inspector = sa.inspect(connection)
    typed_schema, _, typed_name = full_name.rpartition(".")
    schema = None
    if typed_schema:
        schema = stored_name(typed_schema, inspector.get_schema_names()) or typed_schema
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    name = stored_name(typed_name, names) or typed_name
    return TableLocation(schema, name, has_table(connection, schema, name))


def has_table(connection: sa.Connection, schema: str | None, table: str) -> bool:
    """Whether there is such a table or view.

    connection: An open connection to the database.
    schema: The schema's name, or None for the connection's default schema.
    table: The name of the table or view, as the database spells it.
    """
    if connection.dialect.name != "duckdb":
        return sa.inspect(connection).has_table(table, schema)
    # DuckDB's driver would find the tables of every schema, and in only one letter case.
    query = sa.text(
        "SELECT 1 FROM information_schema.tables WHERE lower(table_name) = lower(:table) "
        "AND lower(coalesce(:schema, current_schema())) "
        "IN (lower(table_schema), lower(table_catalog || '.' || table_schema))"
    )
    return connection.scalar(query, {"table": table, "schema": schema}) is not None


def column_types(connection: sa.Connection, schema: str | None, table: str) -> dict[str, SqlType]:
    """The name and type of each of a table's columns. In DuckDB, only integers get their type.

    connection: An open connection to the database.
    schema: The schema's name, or None for the connection's default schema.
    table: The name of a table or view that exists, as the database spells it.
    """
    if connection.dialect.name != "duckdb":
        columns = sa.inspect(connection).get_columns(table, schema)
        return {column["name"]: column["type"] for column in columns}
    # DuckDB's driver would ask for one of PostgreSQL's system tables, which DuckDB lacks.
    quoted = connection.dialect.identifier_preparer.format_table(sa.table(table, schema=schema))
    types: dict[str, SqlType] = {}
    for name, type_name, *_ in connection.exec_driver_sql(f"DESCRIBE {quoted}"):
        type_class = _DUCKDB_INTEGERS.get(type_name, sa.types.NullType)
        types[name] = type_class()
    return types


def stored_name(name: str, existing: Iterable[str]) -> str | None:
    """How the database spells a name. An exact match is preferred to one in another letter case.

    name: The name of a schema, table or column.
    existing: The names that the database gave.
    RETURNS: The matching item of `existing`, or None. It is that very object, because
        SQLAlchemy's names also know whether they need quotes, as in Oracle.
    """
    matches = [other for other in existing if other.casefold() == name.casefold()]
    for match in matches:
        if match == name:
            return match
    return matches[0] if matches else None
