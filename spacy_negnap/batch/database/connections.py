"""Reaching a database from its URL."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ...errors import NegnapError, without_passwords
from ...formats.whole_files import OWNER_ONLY
from . import PASSWORD_VARIABLE
from .dialects import EMBEDDED, MYSQL
from .messages import first_line, message_without_notes

_EXAMPLE = "Write it like postgresql://user@host/database or sqlite:///notes.db."
# The drivers of the `sql` extra. SQLAlchemy would look for older ones.
_DRIVERS = {"postgresql": "psycopg", **dict.fromkeys(MYSQL, "pymysql")}
# By default, DuckDB downloads whatever extension a query seems to need.
_DUCKDB_SETUP = "SET autoinstall_known_extensions = false"
# By default, MySQL may cut a value that does not fit, and hangs up on a reader that is labelling.
_MYSQL_SETUP = (
    "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES'), "
    "net_write_timeout = 86400"
)
_SESSION_SETUP = {"duckdb": _DUCKDB_SETUP, **dict.fromkeys(MYSQL, _MYSQL_SETUP)}


class Database:
    """A database's engine, and a name for the database that is safe to show. Nothing connects yet.

    address: The database's URL.
    password_variables: Environment variables. A URL that has no password takes it from the first
        of them that is set.
    """

    def __init__(self, address: str, password_variables: Sequence[str]) -> None:
        url = parse_url(address)
        # The options after the ? are left out, because they can hold a password too.
        public = sa.URL.create(url.drivername, url.username, None, url.host, url.port, url.database)
        self.name = str(public)
        self.backend = url.get_backend_name()
        self.file = file_of(url)
        self.is_in_memory = self.backend == "duckdb" and _is_in_memory(url)
        #: Equal for two URLs that are known to reach the same tables.
        self.identity = self.file or (self.name, url.query)
        if url.password is None and self.backend not in EMBEDDED:
            url = url.set(password=_password_from(password_variables))
        try:
            self.engine = _sqlite_engine(url) if self.backend == "sqlite" else _engine(url)
        except (ImportError, sa.exc.ArgumentError) as error:
            driver = "duckdb-engine" if self.backend == "duckdb" else "the driver for this database"
            fix = f"Install {driver}. {_EXAMPLE}"
            raise NegnapError(without_passwords(f"{self.name}: {error}. {fix}")) from None

    def close(self) -> None:
        """Close the connections that the engine keeps."""
        self.engine.dispose()

    @property
    def lacks_file(self) -> bool:
        """Whether the database is kept in a file, and that file does not exist yet."""
        return self.file is not None and not self.file.exists()

    def make_file(self) -> None:
        """Make the database's file if it lacks one. Only the file's owner may read it."""
        if self.file and self.lacks_file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.engine.connect().close()
            self.file.chmod(OWNER_ONLY)

    @contextmanager
    def explaining_errors(
        self, fix: str, *, may_quote_notes: bool = False, typed: str = ""
    ) -> Iterator[None]:
        """Turn a database's error in the `with` block into a `NegnapError` that has no password.

        fix: The advice that ends the message.
        may_quote_notes: Whether the block's statements touch notes. The database's own message is
            then shown only if its words cannot have come from a note.
        typed: What the user typed, such as a query. Its words are safe to show.
        """
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            if isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated:
                reason = "the connection was lost"
                fix = "Run again with --resume."
            elif may_quote_notes:
                reason = message_without_notes(error, f"{self.name} {typed}")
            else:
                reason = first_line(error)
            raise NegnapError(without_passwords(f"{self.name}: {reason}. {fix}")) from None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Open a transaction for writing, which is committed if the `with` block succeeds."""
        with self.engine.begin() as connection:
            if self.backend == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def parse_url(address: str) -> sa.URL:
    """Read and check a database's URL. No error quotes the URL, which may hold a password.

    address: The URL as the user typed it.
    """
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        raise NegnapError(f"The database URL cannot be read. {_EXAMPLE}") from None
    if url.get_backend_name() == "sqlite":
        if _is_in_memory(url) or url.host:
            raise NegnapError(f"The SQLite URL names no file. {_EXAMPLE}")
    elif _has_at_sign_in_password(address, url):
        # The rest of the password would be taken for a host, and looked up.
        raise NegnapError(f"Write an @ in the password as %40, or put it in {PASSWORD_VARIABLE}.")
    if url.drivername == "postgres":
        return url.set(drivername="postgresql")
    return url


def file_of(url: sa.URL) -> Path | None:
    """The file that a URL of SQLite or DuckDB names.

    url: Any database's URL.
    RETURNS: The file's absolute path, or None for a server or a database in memory.
    """
    if url.get_backend_name() not in EMBEDDED or _is_in_memory(url):
        return None
    return Path(url.database or "").resolve()


def _is_in_memory(url: sa.URL) -> bool:
    return not url.database or url.database.startswith(":memory:")


def _has_at_sign_in_password(address: str, url: sa.URL) -> bool:
    # One @ comes before the host, and the user's name may have more.
    expected = 1 + (url.username or "").count("@")
    return url.password is not None and address.count("@") > expected


def _password_from(variables: Sequence[str]) -> str | None:
    for variable in variables:
        if password := os.getenv(variable):
            return password
    return None


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # One connection both reads and writes, since a reader on a second one would block every commit.
    engine = sa.create_engine(
        url,
        poolclass=sa.StaticPool,
        hide_parameters=True,
        connect_args={"isolation_level": None, "timeout": 60},
    )

    @sa.event.listens_for(engine, "connect")
    def decode_leniently(driver_connection: Any, _: Any) -> None:
        # The driver's error for bad UTF-8 would quote the note. This way the note is a bad row.
        driver_connection.text_factory = lambda data: data.decode("utf-8", "surrogateescape")

    return engine


def _engine(url: sa.URL) -> sa.Engine:
    """An engine for any database but SQLite."""
    driver = _DRIVERS.get(url.drivername)
    if driver and find_spec(driver):
        url = url.set(drivername=f"{url.drivername}+{driver}")
    engine = sa.create_engine(url, hide_parameters=True, pool_logging_name="negnap")

    # On a lost connection the pool would log a traceback, with the driver's messages in it.
    pool_logger = engine.pool.logger
    if isinstance(pool_logger, logging.Logger):
        pool_logger.disabled = True

    if setup := _SESSION_SETUP.get(url.get_backend_name()):

        @sa.event.listens_for(engine, "connect")
        def set_up(driver_connection: Any, _: Any) -> None:
            with closing(driver_connection.cursor()) as cursor:
                cursor.execute(setup)

    return engine
