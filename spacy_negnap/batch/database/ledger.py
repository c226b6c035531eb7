"""A table beside the output that records which notes it holds, those without mentions too."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ... import __version__
from ...digests import digest_of
from ...errors import NegnapError
from .connections import column_types, has_table, spelled
from .dialects import add_columns, long_text_type, table_options
from .settings import Settings

SUFFIX = "_negnap"
#: For the ledger in which --overwrite's results wait. It is no longer than `SUFFIX`.
WAITING_SUFFIX = "_negnew"
ID_TYPE = sa.Unicode(255)
_FORMAT = 2
# The row with this id names the run that may write, and holds the table's settings.
_HEAD = " run"
_LINES_AT_ONCE = 256


class Head(NamedTuple):
    """What a table was made with. Format 1 kept no `settings` that can still be compared."""

    settings: Settings | None
    #: The columns that were written, as opposed to any that the user has added.
    columns: Sequence[str] = ()


class Ledger:
    """It is written in the same transaction as the results, so the two never disagree."""

    def __init__(self, dialect: sa.Dialect, schema: str | None, name: str, run: str) -> None:
        self.run = run
        self.table = sa.Table(
            name,
            sa.MetaData(),
            sa.Column("note_id", ID_TYPE, primary_key=True),
            sa.Column("run", sa.String(32)),
            sa.Column("digest", sa.String(64)),
            # How many rows the note gave, and as JSON what is still to be made into rows.
            sa.Column("records", sa.Integer),
            sa.Column("statuses", long_text_type(dialect)),
            sa.Column("note_text", long_text_type(dialect)),
            # The rest are new in format 2. This is the id in the output, if it is not `note_id`.
            sa.Column("shared_id", ID_TYPE),
            # What a note with no id of its own is known by.
            sa.Column("content_key", sa.String(64), index=True),
            sa.Column("version", sa.String(32)),
            schema=schema,
            **table_options(dialect),
        )
        self._is_head = self.table.c.note_id == _HEAD

    def exists(self, connection: sa.Connection) -> bool:
        return has_table(connection, self.table.schema, self.table.name)

    def migrate(self, connection: sa.Connection) -> None:
        """Give a ledger of format 1 the columns that it lacks."""
        if not self.exists(connection):
            return
        existing = column_types(connection, self.table.schema, self.table.name)
        missing = [column for column in self.table.c if not spelled(column.name, existing)]
        if missing and spelled("digest", existing):
            add_columns(connection, missing)
            for index in self.table.indexes:
                index.create(connection)

    def create(self, connection: sa.Connection) -> None:
        if not self.exists(connection):
            self.table.create(connection)

    def drop(self, connection: sa.Connection) -> None:
        if self.exists(connection):
            self.table.drop(connection)

    def head(self, connection: sa.Connection) -> Head | None:
        """None if no run has written here."""
        if not self.exists(connection):
            return None
        row = connection.execute(sa.select(self.table.c.statuses).where(self._is_head)).first()
        if row is None:
            return None
        if row.statuses is None:
            return Head(None)
        stored = json.loads(row.statuses)
        if stored["format"] > _FORMAT:
            raise NegnapError(f"A later release wrote {self.table.name}. Upgrade spacy_negnap.")
        return Head(stored["settings"], stored["columns"])

    def set_head(self, connection: sa.Connection, head: Head) -> None:
        stored = json.dumps({"format": _FORMAT, **head._asdict()})
        values = {"statuses": stored, "digest": digest_of(head.settings)}
        connection.execute(self.table.update().where(self._is_head).values(values))

    def take_over(self, connection: sa.Connection) -> None:
        """Make this the one run that may write."""
        connection.execute(self.table.update().where(self._is_head).values(run=self.run))
        if self._holder(connection) is None:
            connection.execute(self.table.insert().values(note_id=_HEAD, run=self.run))

    def hold(self, connection: sa.Connection) -> None:
        """Keep other runs out until this transaction ends."""
        mine = self.table.update().where(self._is_head, self.table.c.run == self.run)
        connection.execute(mine.values(run=self.run))
        # Not every driver counts the rows that it has updated.
        if self._holder(connection) != self.run:
            raise NegnapError("A later run has taken over the output table, so this one stopped.")

    def _holder(self, connection: sa.Connection) -> str | None:
        return connection.scalar(sa.select(self.table.c.run).where(self._is_head))

    def clear(self, connection: sa.Connection) -> None:
        connection.execute(self.table.delete().where(~self._is_head))

    def erase(self, connection: sa.Connection) -> None:
        """Leave it as if no run had written here. Unlike `drop`, this can be rolled back."""
        if self.exists(connection):
            connection.execute(self.table.delete())

    def reconcile(self, connection: sa.Connection, output: sa.Subquery) -> None:
        """Follow rows that were added or deleted by hand. `output` has each row's `note_id`."""
        ledger = self.table.c
        recorded = connection.scalar(sa.select(sa.func.sum(ledger.records))) or 0
        if recorded and connection.execute(sa.select(output).limit(1)).first() is None:
            self.clear(connection)
        for statement in self.reconciling(output):
            connection.execute(statement)

    def reconciling(self, output: sa.Subquery) -> list[sa.Executable]:
        """These group the ids: MySQL refuses a plain subquery of the table that it changes."""
        ledger = self.table.c
        one, zero = (sa.literal_column(digit, sa.Integer) for digit in "10")
        shown_id = sa.func.coalesce(ledger.shared_id, ledger.note_id)
        both = sa.union_all(
            sa.select(shown_id.label("note_id"), one.label("known"), zero.label("held")),
            sa.select(sa.cast(output.c.note_id, ID_TYPE), zero, one).where(
                output.c.note_id.is_not(None)
            ),
        ).subquery()
        ids = sa.select(both.c.note_id).group_by(both.c.note_id)
        gone = ids.having(sa.func.max(both.c.held) == zero).subquery()
        unknown = ids.having(sa.func.max(both.c.known) == zero).add_columns(one)
        return [
            self.table.delete().where(ledger.records > 0, shown_id.in_(sa.select(gone))),
            self.table.insert().from_select(["note_id", "records"], unknown),
        ]

    def look_up(self, connection: sa.Connection, column: str, values: list[str]) -> dict[str, Any]:
        """The lines whose `column` has one of `values`, by that value."""
        if not values:
            return {}
        ledger = self.table.c
        names = ("note_id", "run", "digest", "content_key", "version")
        query = sa.select(*(ledger[name] for name in names))
        lines = connection.execute(query.where(ledger[column].in_(values)))
        return {getattr(line, column): line for line in lines}

    def add(self, connection: sa.Connection, lines: list[dict[str, Any]]) -> None:
        if lines:
            ours = {"run": self.run, "version": __version__}
            connection.execute(self.table.insert(), [line | ours for line in lines])

    def remove(self, connection: sa.Connection, ids: list[str]) -> None:
        connection.execute(self.table.delete().where(self.table.c.note_id.in_(ids)))

    def amend(self, connection: sa.Connection, changes: dict[str, dict[str, Any]]) -> None:
        """Set some columns in the line of each id."""
        update = self.table.update().where(self.table.c.note_id == sa.bindparam("amended"))
        connection.execute(update, [{"amended": id_, **new} for id_, new in changes.items()])

    def replace_with(self, connection: sa.Connection, other: "Ledger", *, statuses: bool) -> None:
        """Take the lines of another ledger, with or without their `statuses`."""
        self.clear(connection)
        names = [column.name for column in self.table.c if statuses or column.name != "statuses"]
        lines = sa.select(*(other.table.c[name] for name in names)).where(~other._is_head)
        connection.execute(self.table.insert().from_select(names, lines))

    def statuses(self, connection: sa.Connection) -> Iterator[Any]:
        """Read in pages, since few drivers can write on a connection that is streaming."""
        ledger = self.table.c
        query = sa.select(ledger.note_id, ledger.statuses).where(~self._is_head)
        page = query = query.order_by(ledger.note_id).limit(_LINES_AT_ONCE)
        while lines := connection.execute(page).all():
            yield from (json.loads(line.statuses) for line in lines if line.statuses)
            page = query.where(ledger.note_id > lines[-1].note_id)

    def count_from_other_releases(self, connection: sa.Connection) -> int:
        version = self.table.c.version
        others = sa.or_(version.is_(None), version != __version__)
        query = sa.select(sa.func.count()).select_from(self.table).where(~self._is_head, others)
        return connection.scalar(query) or 0
