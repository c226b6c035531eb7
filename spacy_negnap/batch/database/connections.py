"""Reaching a database, and finding its tables and columns."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ...errors import NegnapError, without_passwords
from ...formats.whole_files import OWNER_ONLY
from . import PASSWORD
from .dialects import MYSQL
from .messages import first_line, without_notes

_EXAMPLE = "Write it like postgresql://user@host/database or sqlite:///notes.db."
_IN_PROCESS = ("sqlite", "duckdb")
# The drivers of the `sql` extra. SQLAlchemy would look for older ones.
_DRIVERS = {"postgresql": "psycopg", **dict.fromkeys(MYSQL, "pymysql")}
_SESSION_SETTINGS = {
    # It would download whatever extension a query seems to want.
    "duckdb": "SET autoinstall_known_extensions = false",
    # It would cut a value that does not fit, and hang up on a reader that is busy labelling.
    **dict.fromkeys(
        MYSQL,
        "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES'), "
        "net_write_timeout = 86400",
    ),
}
_DUCKDB_INTEGERS = {"SMALLINT": sa.SmallInteger, "INTEGER": sa.Integer, "BIGINT": sa.BigInteger}


class Database:
    """A URL that has no password takes it from the first of `password_variables` that is set."""

    def __init__(self, address: str, password_variables: Sequence[str]) -> None:
        url = parse_url(address)
        # Options after the ? can hold a password too.
        public = sa.URL.create(url.drivername, url.username, None, url.host, url.port, url.database)
        self.name = str(public)
        self.backend = url.get_backend_name()
        self.file = file_of(url)
        self.is_in_memory = self.backend == "duckdb" and _is_in_memory(url)
        #: Equal for two URLs that are known to reach the same tables.
        self.identity = self.file or (self.name, url.query)
        if url.password is None and self.backend not in _IN_PROCESS:
            url = url.set(password=next(filter(None, map(os.getenv, password_variables)), None))
        try:
            self.engine = _sqlite_engine(url) if self.backend == "sqlite" else _engine(url)
        except (ImportError, sa.exc.ArgumentError) as error:
            driver = "duckdb-engine" if self.backend == "duckdb" else "the driver for this database"
            fix = f"Install {driver}. {_EXAMPLE}"
            raise NegnapError(without_passwords(f"{self.name}: {error}. {fix}")) from None

    def close(self) -> None:
        self.engine.dispose()

    def make_file(self) -> None:
        """Make the database's file, if it needs one, for its owner alone."""
        if self.file and not self.file.exists():
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.engine.connect().close()
            self.file.chmod(OWNER_ONLY)

    @contextmanager
    def explained(self, fix: str, *, holds_notes: bool = False, typed: str = "") -> Iterator[None]:
        """Turn the driver's errors into ours.

        With `holds_notes`, a message is shown only if it adds nothing to what the user `typed`.
        """
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            if getattr(error, "connection_invalidated", False):
                reason, fix = "the connection was lost", "Run again with --resume."
            elif holds_notes:
                reason = without_notes(error, f"{self.name} {typed}")
            else:
                reason = first_line(error)
            raise NegnapError(without_passwords(f"{self.name}: {reason}. {fix}")) from None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.backend == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def parse_url(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise NegnapError(f"The database URL cannot be read. {_EXAMPLE}") from None
    if url.get_backend_name() == "sqlite":
        if _is_in_memory(url) or url.host:
            raise NegnapError(f"The SQLite URL names no file. {_EXAMPLE}")
    elif url.password is not None and address.count("@") > 1 + (url.username or "").count("@"):
        # The rest of the password would be taken for a host, and looked up.
        raise NegnapError(f"Write an @ in the password as %40, or put it in {PASSWORD}.")
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _is_in_memory(url: sa.URL) -> bool:
    return not url.database or url.database.startswith(":memory:")


def file_of(url: sa.URL) -> Path | None:
    if url.get_backend_name() not in _IN_PROCESS or _is_in_memory(url):
        return None
    return Path(url.database or "").resolve()


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # One connection does all, since a reader on a second one would block every commit.
    engine = sa.create_engine(
        url,
        poolclass=sa.StaticPool,
        hide_parameters=True,
        connect_args={"isolation_level": None, "timeout": 60},
    )

    @sa.event.listens_for(engine, "connect")
    def decode_leniently(connection: Any, _: Any) -> None:
        # The driver's own error would quote the note. This makes it a bad row.
        connection.text_factory = lambda data: data.decode("utf-8", "surrogateescape")

    return engine


def _engine(url: sa.URL) -> sa.Engine:
    if (driver := _DRIVERS.get(url.drivername)) and find_spec(driver):
        url = url.set(drivername=f"{url.drivername}+{driver}")
    engine = sa.create_engine(url, hide_parameters=True, pool_logging_name="negnap")
    # On a lost connection it would log a traceback, with the driver's messages in it.
    if isinstance(logger := engine.pool.logger, logging.Logger):
        logger.disabled = True
    if settings := _SESSION_SETTINGS.get(url.get_backend_name()):

        @sa.event.listens_for(engine, "connect")
        def set_up(connection: Any, _: Any) -> None:
            with closing(connection.cursor()) as cursor:
                cursor.execute(settings)

    return engine


def locate(connection: sa.Connection, name: str) -> tuple[str | None, str, bool]:
    """The schema and table that `[schema.]table` means, in any letter case, and if it exists."""
    inspector = sa.inspect(connection)
    schema_name, _, table = name.rpartition(".")
    schema = spelled(schema_name, inspector.get_schema_names()) if schema_name else None
    schema = schema or schema_name or None
    found = spelled(table, inspector.get_table_names(schema) + inspector.get_view_names(schema))
    return schema, found or table, has_table(connection, schema, found or table)


def has_table(connection: sa.Connection, schema: str | None, table: str) -> bool:
    """Whether there is such a table or view."""
    if connection.dialect.name != "duckdb":
        return sa.inspect(connection).has_table(table, schema)
    # Its driver finds the tables of every schema, and knows only one letter case.
    query = sa.text(
        "SELECT 1 FROM information_schema.tables WHERE lower(table_name) = lower(:table) "
        "AND lower(coalesce(:schema, current_schema())) "
        "IN (lower(table_schema), lower(table_catalog || '.' || table_schema))"
    )
    return connection.scalar(query, {"table": table, "schema": schema}) is not None


def column_types(connection: sa.Connection, schema: str | None, table: str) -> dict[str, Any]:
    """A table's columns, each with its SQLAlchemy type."""
    if connection.dialect.name != "duckdb":
        columns = sa.inspect(connection).get_columns(table, schema)
        return {column["name"]: column["type"] for column in columns}
    # Its driver asks for a catalogue of PostgreSQL's that DuckDB lacks.
    name = connection.dialect.identifier_preparer.format_table(sa.table(table, schema=schema))
    described = connection.exec_driver_sql(f"DESCRIBE {name}")
    return {row[0]: _DUCKDB_INTEGERS.get(row[1], sa.types.NullType)() for row in described}


def spelled(name: str, existing: Iterable[str]) -> str | None:
    """A name as the database gave it. That object also knows if it needs quotes, as in Oracle."""
    alike = [other for other in existing if other.casefold() == name.casefold()]
    return min(alike, key=lambda other: other != name, default=None)
