"""Notes from a database, and results into one. Its modules need the `sql` extra."""

import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from ...errors import NegnapError

PASSWORD = "NEGNAP_DB_PASSWORD"
OUTPUT_PASSWORD = "NEGNAP_OUTPUT_DB_PASSWORD"


@dataclass(frozen=True)
class SourceTable:
    """Where the notes are: in `table`, or else in the result of `query`."""

    url: str = field(repr=False)
    table: str | None = None
    query: str | None = None


@dataclass(frozen=True)
class TargetTable:
    """Where results go. A table that has rows is refused, unless `if_filled` says what to do."""

    url: str = field(repr=False)
    table: str
    if_filled: Literal["resume", "append", "overwrite"] | None = None


def is_url(name: str | None) -> bool:
    return bool(re.match(r"[\w+]{2,}://", name or ""))


def database_file(url: str) -> Path | None:
    """The file that a URL of SQLite or DuckDB names."""
    if not find_spec("sqlalchemy"):
        raise NegnapError('Databases need SQLAlchemy. Run `pip install "spacy_negnap[sql]"`.')
    from .connections import file_of, parse_url

    return file_of(parse_url(url))
