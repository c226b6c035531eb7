"""Where databases differ: their types of text, their limits, and how a table is altered."""

import re
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

#: A column's type in SQLAlchemy.
SqlType = sa.types.TypeEngine[Any]
MYSQL = ("mysql", "mariadb")
#: The databases that run inside this process. They limit the length of neither names nor text.
EMBEDDED = ("sqlite", "duckdb")
# The databases whose TEXT has no limit, and can be compared and joined on.
_WITH_PLAIN_TEXT = ("postgresql", "sqlite", "duckdb")
_WITH_64_BIT_INTEGERS = ("sqlite", "oracle", "snowflake")

_ID_LENGTH = 255
# In Oracle, this many characters fill a VARCHAR2.
_SHORT_LENGTH = 1000
_STATUS_LENGTH = 12
_MOST_COLUMNS = {
    "postgresql": 1600,
    "sqlite": 2000,
    "oracle": 1000,
    "mssql": 1024,
    # InnoDB allows 1,017 columns, but its rows cannot hold that many statuses.
    **dict.fromkeys(MYSQL, 500),
}
_MYSQL_NAME_LENGTH = 64
_WHOLE_NUMBER = re.compile(r" *[-+]?[0-9]{1,40} *")


def id_type(dialect: sa.Dialect) -> SqlType:
    """The type for a column of notes' ids.

    dialect: The kind of database.
    """
    if dialect.name in _WITH_PLAIN_TEXT:
        return sa.UnicodeText()
    return sa.Unicode(_ID_LENGTH)


def short_text_type(dialect: sa.Dialect) -> SqlType:
    """The type for labels and kept cells. It is never a CLOB, which cannot be joined or grouped.

    dialect: The kind of database.
    """
    if dialect.name in (*_WITH_PLAIN_TEXT, *MYSQL):
        return long_text_type(dialect)
    return sa.Unicode(_SHORT_LENGTH)


def long_text_type(dialect: sa.Dialect) -> SqlType:
    """The type for text of any length, such as a whole note.

    dialect: The kind of database.
    """
    if dialect.name in MYSQL:
        return mysql.LONGTEXT()
    return sa.UnicodeText()


def status_type(dialect: sa.Dialect) -> SqlType:
    """The type for a label's column of statuses. It is small, as a table may have hundreds.

    dialect: The kind of database.
    """
    if dialect.name in MYSQL:
        return mysql.VARCHAR(_STATUS_LENGTH, charset="ascii")
    if dialect.name in _WITH_PLAIN_TEXT:
        return sa.UnicodeText()
    return sa.String(_STATUS_LENGTH)


def table_options(dialect: sa.Dialect) -> dict[str, Any]:
    """The keyword arguments that `sa.Table` needs for a table that we create.

    dialect: The kind of database.
    """
    if dialect.name not in MYSQL:
        return {}
    # MySQL's defaults may lack transactions or Unicode, and take `a` and `A` for one id.
    options = {"engine": "InnoDB", "charset": "utf8mb4", "collate": "utf8mb4_bin"}
    return {f"{dialect.name}_{name}": value for name, value in options.items()}


def most_columns(dialect: sa.Dialect) -> int | None:
    """How many columns a table may have, or None if no limit is known.

    dialect: The kind of database.
    """
    return _MOST_COLUMNS.get(dialect.name)


def exceeded_name_limit(dialect: sa.Dialect, name: str, suffix: str = "") -> str | None:
    """Check the length of a table's or a column's name.

    dialect: The kind of database.
    name: The name to measure.
    suffix: An ending that the name must leave room for.
    RETURNS: The limit in words, such as "63 bytes", or None if the name fits.
    """
    if dialect.name in EMBEDDED:
        return None
    if dialect.name in MYSQL:
        room = _MYSQL_NAME_LENGTH - len(suffix)
        return f"{room} characters" if len(name) > room else None
    room = dialect.max_identifier_length - len(suffix)
    return f"{room} bytes" if len(name.encode()) > room else None


def exceeded_value_limit(dialect: sa.Dialect, sql_type: SqlType, value: str) -> str | None:
    """Check whether a column can hold a value.

    dialect: The kind of database.
    sql_type: The column's type.
    value: The value, as text even where the column holds numbers.
    RETURNS: What the column holds, such as "at most 255 characters", or None if the value fits.
    """
    if isinstance(sql_type, sa.Integer):
        return _exceeded_integer_limit(dialect, sql_type, value)
    if dialect.name in EMBEDDED:
        return None
    length = getattr(sql_type, "length", None)  # Not every type has a length.
    if length and len(value) > length:
        return f"at most {length:,} characters"
    return None


def _exceeded_integer_limit(dialect: sa.Dialect, sql_type: sa.Integer, value: str) -> str | None:
    bits = _bits(dialect, sql_type)
    is_unsigned = getattr(sql_type, "unsigned", False)  # Only MySQL's types say so.
    lowest = 0 if is_unsigned else -(2 ** (bits - 1))
    if _WHOLE_NUMBER.fullmatch(value) and lowest <= int(value) < lowest + 2**bits:
        return None
    return f"whole numbers of {bits} bits"


def _bits(dialect: sa.Dialect, sql_type: sa.Integer) -> int:
    if isinstance(sql_type, sa.BigInteger) or dialect.name in _WITH_64_BIT_INTEGERS:
        return 64
    return 16 if isinstance(sql_type, sa.SmallInteger) else 32


def add_columns(connection: sa.Connection, columns: Iterable[sa.Column[Any]]) -> None:
    """Add columns to tables that exist.

    connection: A connection within a transaction.
    columns: The new columns. Each is added to the table that it is declared in.
    """
    for column in columns:
        table = connection.dialect.identifier_preparer.format_table(column.table)
        definition = sa.schema.CreateColumn(column).compile(dialect=connection.dialect)
        connection.exec_driver_sql(f"ALTER TABLE {table} ADD {definition}")


def drop_columns(connection: sa.Connection, table: sa.Table, names: Iterable[str]) -> None:
    """Drop some of a table's columns.

    connection: A connection within a transaction.
    table: The table to alter.
    names: The columns' names, as the database spells them.
    """
    preparer = connection.dialect.identifier_preparer
    quoted_table = preparer.format_table(table)
    for name in names:
        connection.exec_driver_sql(f"ALTER TABLE {quoted_table} DROP COLUMN {preparer.quote(name)}")
