"""Notes from a database, and results into one. The other modules here need the `sql` extra.

`source.py` reads the notes. `target.py` writes the results, and shows how the rest fits together.
"""

import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from ...errors import NegnapError

PASSWORD_VARIABLE = "NEGNAP_DB_PASSWORD"
OUTPUT_PASSWORD_VARIABLE = "NEGNAP_OUTPUT_DB_PASSWORD"


@dataclass(frozen=True)
class SourceTable:
    """Where in a database the notes are.

    url: The database's URL, as SQLAlchemy takes it. It may hold a password.
    table: The table or view, as `TABLE` or `SCHEMA.TABLE`.
    query: The user's SQL, which is run if there is no `table`.
    """

    url: str = field(repr=False)
    table: str | None = None
    query: str | None = None


@dataclass(frozen=True)
class TargetTable:
    """Where in a database the results go.

    url: The database's URL, as SQLAlchemy takes it. It may hold a password.
    table: The table, as `TABLE` or `SCHEMA.TABLE`. It is created if it does not exist.
    if_filled: What to do if the table has rows. With None, such a table is refused.
    """

    url: str = field(repr=False)
    table: str
    if_filled: Literal["resume", "append", "overwrite"] | None = None


def is_url(name: str | None) -> bool:
    """Whether an input or an output is a database's URL, and not a path.

    name: The input or output as the user typed it, or None if none was given.
    """
    return bool(re.match(r"[\w+]{2,}://", name or ""))


def database_file(url: str) -> Path | None:
    """The file that a URL of SQLite or DuckDB names.

    url: Any database's URL.
    RETURNS: The file's absolute path, or None for a server or a database in memory.
    """
    if not find_spec("sqlalchemy"):
        raise NegnapError('Databases need SQLAlchemy. Run `pip install "spacy_negnap[sql]"`.')
    from .connections import file_of, parse_url

    return file_of(parse_url(url))
