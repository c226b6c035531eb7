"""The ledger: a table beside the output, with a line for each note that has been labelled.

A note without mentions leaves no row in the output, so only the ledger shows that it is done. One
more line, the head, holds the output's settings and names the one run that may write.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ... import __version__
from ...digests import digest_of
from ...errors import NegnapError
from .catalog import column_types, has_table, stored_name
from .dialects import add_columns, long_text_type, table_options
from .settings import SettingDigests

#: What is added to the output table's name to name its ledger.
LEDGER_SUFFIX = "_negnap"
#: The same for the ledger in which --overwrite's results wait. It is no longer than the first.
WAITING_SUFFIX = "_negnew"
ID_TYPE = sa.Unicode(255)
_FORMAT = 2
# The `note_id` of the head.
_HEAD_ID = " run"
_LINES_AT_ONCE = 256


class LedgerHead(NamedTuple):
    """What an output table was made with.

    settings: The settings of its rows. None is for format 1, whose settings cannot be compared.
    columns: The columns that we wrote, as opposed to any that the user has added.
    """

    settings: SettingDigests | None
    columns: Sequence[str] = ()


class LedgerLine(NamedTuple):
    """The part of a note's line that tells whether the note has changed.

    note_id: The note's id in the ledger, where each id is unique.
    run: The id of the run that labelled the note.
    digest: A digest of the note. None is for rows that were added to the output by hand.
    content_key: What the note is known by, if it has no id of its own. Format 1 has None.
    version: The release that labelled the note. Format 1 has None.
    """

    note_id: str
    run: str | None
    digest: str | None
    content_key: str | None
    version: str | None


class Ledger:
    """A ledger is written in the same transaction as the results, so the two never disagree.

    dialect: The kind of database.
    schema: The ledger's schema, or None for the connection's default schema.
    name: The name of the ledger's table, which need not exist yet.
    run: A unique id for this run.
    """

    def __init__(self, dialect: sa.Dialect, schema: str | None, name: str, run: str) -> None:
        self.run = run
        self.table = sa.Table(
            name,
            sa.MetaData(),
            sa.Column("note_id", ID_TYPE, primary_key=True),
            sa.Column("run", sa.String(32)),
            sa.Column("digest", sa.String(64)),
            # How many rows the note gave.
            sa.Column("records", sa.Integer),
            # As JSON, the note's items that wait to be made into rows. The head has its own here.
            sa.Column("statuses", long_text_type(dialect)),
            # The text that the note's offsets index, if the input does not hold that text.
            sa.Column("note_text", long_text_type(dialect)),
            # The rest are new in format 2. This is the id in the output, if it is not `note_id`.
            sa.Column("shared_id", ID_TYPE),
            sa.Column("content_key", sa.String(64), index=True),
            sa.Column("version", sa.String(32)),
            schema=schema,
            **table_options(dialect),
        )
        self._is_head = self.table.c.note_id == _HEAD_ID

    def _exists(self, connection: sa.Connection) -> bool:
        return has_table(connection, self.table.schema, self.table.name)

    def migrate(self, connection: sa.Connection) -> None:
        """Give a ledger of format 1 the columns that it lacks.

        connection: A connection within a transaction.
        """
        if not self._exists(connection):
            return
        existing = column_types(connection, self.table.schema, self.table.name)
        missing = [column for column in self.table.c if not stored_name(column.name, existing)]
        is_a_ledger = stored_name("digest", existing) is not None
        if missing and is_a_ledger:
            add_columns(connection, missing)
            for index in self.table.indexes:
                index.create(connection)

    def create(self, connection: sa.Connection) -> None:
        """Create the ledger's table, unless it exists.

        connection: A connection within a transaction, which MySQL will commit.
        """
        if not self._exists(connection):
            self.table.create(connection)

    def drop(self, connection: sa.Connection) -> None:
        """Drop the ledger's table, if it exists.

        connection: A connection within a transaction, which MySQL will commit.
        """
        if self._exists(connection):
            self.table.drop(connection)

    def erase(self, connection: sa.Connection) -> None:
        """Delete every line, even the head. Unlike `drop`, this can be rolled back.

        connection: A connection within a transaction.
        """
        if self._exists(connection):
            connection.execute(self.table.delete())

    # The head.

    def head(self, connection: sa.Connection) -> LedgerHead | None:
        """What the output table was made with, or None if no run has written to this ledger.

        connection: An open connection to the database.
        """
        if not self._exists(connection):
            return None
        line = connection.execute(sa.select(self.table.c.statuses).where(self._is_head)).first()
        if line is None:
            return None
        if line.statuses is None:
            return LedgerHead(settings=None)  # Format 1.
        stored = json.loads(line.statuses)
        if stored["format"] > _FORMAT:
            raise NegnapError(f"A later release wrote {self.table.name}. Upgrade spacy_negnap.")
        return LedgerHead(stored["settings"], stored["columns"])

    def set_head(self, connection: sa.Connection, head: LedgerHead) -> None:
        """Record what the output table is made with. Call `take_over` first.

        connection: A connection within a transaction.
        head: This run's settings and columns.
        """
        stored = json.dumps({"format": _FORMAT, "settings": head.settings, "columns": head.columns})
        update = self.table.update().where(self._is_head)
        connection.execute(update.values(statuses=stored, digest=digest_of(head.settings)))

    def take_over(self, connection: sa.Connection) -> None:
        """Make this the one run that may write. An earlier run stops at its next `lock`.

        connection: A connection within a transaction.
        """
        connection.execute(self.table.update().where(self._is_head).values(run=self.run))
        if self._run_that_may_write(connection) is None:
            connection.execute(self.table.insert().values(note_id=_HEAD_ID, run=self.run))

    def lock(self, connection: sa.Connection) -> None:
        """Keep other runs out until the transaction ends, or stop if a later run has taken over.

        connection: A connection within a transaction.
        """
        # The update changes nothing, but it locks the head.
        update = self.table.update().where(self._is_head, self.table.c.run == self.run)
        connection.execute(update.values(run=self.run))
        # The head is read back, because not every driver counts the rows that it has updated.
        if self._run_that_may_write(connection) != self.run:
            raise NegnapError("A later run has taken over the output table, so this one stopped.")

    def _run_that_may_write(self, connection: sa.Connection) -> str | None:
        return connection.scalar(sa.select(self.table.c.run).where(self._is_head))

    # Reading the notes' lines.

    def lines_by_id(self, connection: sa.Connection, ids: list[str]) -> dict[str, LedgerLine]:
        """Look up notes by their ids in the ledger.

        connection: An open connection to the database.
        ids: The ids to look for. An id that has no line is left out of the result.
        """
        lines = self._lines_with(connection, self.table.c.note_id, ids)
        return {line.note_id: line for line in lines}

    def lines_by_key(self, connection: sa.Connection, keys: list[str]) -> dict[str, LedgerLine]:
        """Look up notes that have no id of their own.

        connection: An open connection to the database.
        keys: The content keys to look for. A key that has no line is left out of the result.
        """
        lines = self._lines_with(connection, self.table.c.content_key, keys)
        return {line.content_key: line for line in lines if line.content_key}

    def _lines_with(
        self, connection: sa.Connection, column: sa.ColumnElement[Any], values: list[str]
    ) -> list[LedgerLine]:
        if not values:
            return []
        columns = [self.table.c[name] for name in LedgerLine._fields]
        query = sa.select(*columns).where(column.in_(values))
        return [LedgerLine(*cells) for cells in connection.execute(query)]

    def waiting_results(self, connection: sa.Connection) -> Iterator[Any]:
        """Read the results that wait to be made into rows, in the order of the notes' ids.

        connection: An open connection. It may be written on meanwhile: the lines are read in
            pages, since few drivers can write on a connection that is streaming.
        YIELDS: For each note, its one item for a table of statuses, or else a list of its items.
        """
        ledger = self.table.c
        lines_of_notes = sa.select(ledger.note_id, ledger.statuses).where(~self._is_head)
        first_page = lines_of_notes.order_by(ledger.note_id).limit(_LINES_AT_ONCE)
        page = first_page
        while lines := connection.execute(page).all():
            yield from (json.loads(line.statuses) for line in lines if line.statuses)
            page = first_page.where(ledger.note_id > lines[-1].note_id)

    def count_from_other_releases(self, connection: sa.Connection) -> int:
        """How many notes were not labelled by this release.

        connection: An open connection to the database.
        """
        version = self.table.c.version
        is_other = sa.or_(version.is_(None), version != __version__)
        query = sa.select(sa.func.count()).select_from(self.table).where(~self._is_head, is_other)
        return connection.scalar(query) or 0

    # Writing the notes' lines.

    def add(self, connection: sa.Connection, lines: list[dict[str, Any]]) -> None:
        """Add lines for notes that this run has labelled.

        connection: A connection within a transaction.
        lines: Each line's cells by column, without `run` and `version`.
        """
        if lines:
            run_cells = {"run": self.run, "version": __version__}
            connection.execute(self.table.insert(), [line | run_cells for line in lines])

    def remove(self, connection: sa.Connection, ids: list[str]) -> None:
        """Delete the lines of some notes.

        connection: A connection within a transaction.
        ids: The notes' ids in the ledger.
        """
        connection.execute(self.table.delete().where(self.table.c.note_id.in_(ids)))

    def clear(self, connection: sa.Connection) -> None:
        """Delete the line of every note, and keep the head.

        connection: A connection within a transaction.
        """
        connection.execute(self.table.delete().where(~self._is_head))

    def amend(self, connection: sa.Connection, cells_by_id: dict[str, dict[str, Any]]) -> None:
        """Change some cells in the lines of some notes.

        connection: A connection within a transaction.
        cells_by_id: For each note's id in the ledger, its new cells. All name the same columns.
        """
        update = self.table.update().where(self.table.c.note_id == sa.bindparam("amended"))
        parameters = [{"amended": note_id, **cells} for note_id, cells in cells_by_id.items()]
        connection.execute(update, parameters)

    def replace_with(self, connection: sa.Connection, other: "Ledger", *, statuses: bool) -> None:
        """Replace the notes' lines with those of another ledger. The head stays.

        connection: A connection within a transaction.
        other: The ledger to copy from.
        statuses: Whether the column `statuses` is copied too.
        """
        self.clear(connection)
        names = [column.name for column in self.table.c]
        if not statuses:
            names.remove("statuses")
        lines = sa.select(*(other.table.c[name] for name in names)).where(~other._is_head)
        connection.execute(self.table.insert().from_select(names, lines))

    def reconcile(self, connection: sa.Connection, output_ids: sa.Subquery) -> None:
        """Make the ledger agree with an output table whose rows were added or deleted by hand.

        connection: A connection within a transaction.
        output_ids: The `note_id` of each of our rows in the output table.
        """
        recorded_rows = connection.scalar(sa.select(sa.func.sum(self.table.c.records))) or 0
        if recorded_rows and connection.execute(sa.select(output_ids).limit(1)).first() is None:
            self.clear(connection)  # The output was emptied, so no note counts as done.
        for statement in self.reconciling_statements(output_ids):
            connection.execute(statement)

    def reconciling_statements(self, output_ids: sa.Subquery) -> list[sa.Executable]:
        """The statements that `reconcile` runs.

        output_ids: The `note_id` of each of our rows in the output table.
        RETURNS: A DELETE of the lines whose rows are gone, and an INSERT of a line for each id
            that only the output has.
        """
        ledger = self.table.c
        one = sa.literal_column("1", sa.Integer)
        zero = sa.literal_column("0", sa.Integer)
        output_id = sa.func.coalesce(ledger.shared_id, ledger.note_id)

        # `known` is 1 for an id from the ledger, and `held` is 1 for an id from the output.
        from_ledger = sa.select(output_id.label("note_id"), one.label("known"), zero.label("held"))
        from_output = sa.select(sa.cast(output_ids.c.note_id, ID_TYPE), zero, one)
        from_output = from_output.where(output_ids.c.note_id.is_not(None))
        both = sa.union_all(from_ledger, from_output).subquery()

        # The ids are grouped, because MySQL refuses a plain subquery of the table that it changes.
        ids = sa.select(both.c.note_id).group_by(both.c.note_id)
        gone = ids.having(sa.func.max(both.c.held) == zero).subquery()
        unknown = ids.having(sa.func.max(both.c.known) == zero).add_columns(one)
        return [
            self.table.delete().where(ledger.records > 0, output_id.in_(sa.select(gone))),
            self.table.insert().from_select(["note_id", "records"], unknown),
        ]
