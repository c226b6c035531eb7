"""Where databases differ: their types of text, their limits, and how a table is altered."""

import re
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

MYSQL = ("mysql", "mariadb")
#: Those whose TEXT has no limit, and can be compared and joined on.
_PLAIN_TEXT = ("postgresql", "sqlite", "duckdb")
_ID_LENGTH = 255
# In Oracle, this many characters fill a VARCHAR2.
_SHORT_LENGTH = 1000
_STATUS_LENGTH = 12
# InnoDB allows 1,017 columns, but its rows cannot hold that many statuses.
_MOST_COLUMNS = {
    "postgresql": 1600,
    "sqlite": 2000,
    "oracle": 1000,
    "mssql": 1024,
    **dict.fromkeys(MYSQL, 500),
}
_MYSQL_NAME_LENGTH = 64
_WHOLE_NUMBER = re.compile(r" *[-+]?[0-9]{1,40} *")


def id_type(dialect: sa.Dialect) -> Any:
    return sa.UnicodeText() if dialect.name in _PLAIN_TEXT else sa.Unicode(_ID_LENGTH)


def short_text_type(dialect: sa.Dialect) -> Any:
    """For labels and kept cells. A CLOB could not be joined on or grouped by."""
    if dialect.name in (*_PLAIN_TEXT, *MYSQL):
        return long_text_type(dialect)
    return sa.Unicode(_SHORT_LENGTH)


def long_text_type(dialect: sa.Dialect) -> Any:
    return mysql.LONGTEXT() if dialect.name in MYSQL else sa.UnicodeText()


def status_type(dialect: sa.Dialect) -> Any:
    if dialect.name in MYSQL:
        return mysql.VARCHAR(_STATUS_LENGTH, charset="ascii")
    return sa.UnicodeText() if dialect.name in _PLAIN_TEXT else sa.String(_STATUS_LENGTH)


def table_options(dialect: sa.Dialect) -> dict[str, Any]:
    """MySQL's defaults may lack transactions or Unicode, and take `a` and `A` for one id."""
    if dialect.name not in MYSQL:
        return {}
    options = {"engine": "InnoDB", "charset": "utf8mb4", "collate": "utf8mb4_bin"}
    return {f"{dialect.name}_{name}": value for name, value in options.items()}


def most_columns(dialect: sa.Dialect) -> int | None:
    return _MOST_COLUMNS.get(dialect.name)


def name_limit_passed(dialect: sa.Dialect, name: str, suffix: str = "") -> str | None:
    """The limit, such as "63 bytes", if `name` is too long to take `suffix`."""
    if dialect.name in ("sqlite", "duckdb"):
        return None
    if dialect.name in MYSQL:
        length, limit, unit = len(name), _MYSQL_NAME_LENGTH, "characters"
    else:
        length, limit, unit = len(name.encode()), dialect.max_identifier_length, "bytes"
    room = limit - len(suffix)
    return f"{room} {unit}" if length > room else None


def value_limit_passed(dialect: sa.Dialect, kind: Any, value: str) -> str | None:
    """What a column of type `kind` holds, if it cannot hold `value`."""
    if isinstance(kind, sa.Integer):
        bits = _bits(dialect, kind)
        lowest = 0 if getattr(kind, "unsigned", False) else -(2 ** (bits - 1))
        fits = _WHOLE_NUMBER.fullmatch(value) and lowest <= int(value) < lowest + 2**bits
        return None if fits else f"whole numbers of {bits} bits"
    length = None if dialect.name in ("sqlite", "duckdb") else getattr(kind, "length", None)
    return f"at most {length:,} characters" if length and len(value) > length else None


def _bits(dialect: sa.Dialect, kind: sa.Integer) -> int:
    if isinstance(kind, sa.BigInteger) or dialect.name in ("sqlite", "oracle", "snowflake"):
        return 64
    return 16 if isinstance(kind, sa.SmallInteger) else 32


def add_columns(connection: sa.Connection, columns: Iterable[sa.Column[Any]]) -> None:
    """Add each column to the table that it is declared in."""
    for column in columns:
        table = connection.dialect.identifier_preparer.format_table(column.table)
        definition = sa.schema.CreateColumn(column).compile(dialect=connection.dialect)
        connection.exec_driver_sql(f"ALTER TABLE {table} ADD {definition}")


def drop_columns(connection: sa.Connection, table: sa.Table, names: Iterable[str]) -> None:
    quoting = connection.dialect.identifier_preparer
    for name in names:
        altered = quoting.format_table(table)
        connection.exec_driver_sql(f"ALTER TABLE {altered} DROP COLUMN {quoting.quote(name)}")
