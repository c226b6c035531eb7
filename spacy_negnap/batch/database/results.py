"""Storing labelled notes in the output table and its ledger.

Most results become rows at once, in the same transaction as their lines in the ledger. Two kinds
wait in a ledger until all the notes are read. Statuses wait because a row is made from many notes.
The results of --overwrite wait so that a run which fails leaves the table as it was.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import sqlalchemy as sa

from ...types import DEFAULT_LABEL
from ..notes import Note, indexes_converted_text
from ..tables import omop
from ..tables.base import ColumnTypes, Table, TableRows
from ..tables.statuses import StatusTable
from .catalog import stored_name
from .changes import IncomingNote
from .destination import Destination
from .dialects import drop_columns
from .ledger import LedgerHead
from .output import storable
from .start import START_AGAIN, Start

_ITEMS_AT_ONCE = 2000


class ResultStore:
    """Stores one run's results. Call `prepare`, then `add` for each batch, and then `finish`.

    destination: The output table and its ledgers, which the run has taken over.
    table: The table that the labelled notes give.
    start: How the run began.
    """

    def __init__(self, destination: Destination, table: Table, start: Start) -> None:
        self._destination = destination
        self._table = table
        self._start = start
        self._output = start.output
        self._is_status_table = isinstance(table, StatusTable)
        self._results_wait = self._is_status_table or start.is_replacing
        #: The labels that this run's mentions have, and that no term list names.
        self._new_labels = set[str]()

    def prepare(self) -> None:
        """Take account of what others have done to the output table since the last run."""
        if self._results_wait:
            return
        with self._destination.locked_transaction() as connection:
            self._destination.ledger.reconcile(connection, self._output.note_ids())
            self._continue_omop_numbers(connection)

    def add(self, incoming_notes: Sequence[IncomingNote], labelled: Sequence[Note]) -> None:
        """Store a batch of notes in one transaction. A changed note replaces its old results.

        incoming_notes: How each note compares with the ledger.
        labelled: The same notes in the same order, now labelled.
        """
        lines = []
        items = []
        for incoming, note in zip(incoming_notes, labelled, strict=True):
            items_of_note = self._table.items(note)
            lines.append(self._ledger_line(incoming, note, items_of_note))
            items.extend(items_of_note)
        changed_ids = [incoming.ledger_id for incoming in incoming_notes if incoming.is_known]

        with self._destination.locked_transaction() as connection:
            self._check_new_labels(connection, items)
            if changed_ids:
                self._start.run_ledger.remove(connection, changed_ids)
                if not self._results_wait:
                    self._output.delete(connection, changed_ids)
            self._start.run_ledger.add(connection, lines)
            if not self._results_wait:
                self._insert_items(connection, items)

    def finish(self) -> None:
        """Put any results that have waited in place of the table's rows, and tidy up."""
        if self._results_wait:
            self._replace_rows()
            self._drop_unused_columns()
        with self._destination.locked_transaction() as connection:
            self._destination.waiting_ledger.drop(connection)

    def _ledger_line(self, incoming: IncomingNote, note: Note, items: list[Any]) -> dict[str, Any]:
        if self._is_status_table:
            waiting = json.dumps(items[0])  # Such a table has one item for each note.
        elif self._start.is_replacing:
            waiting = json.dumps(items)
        else:
            waiting = None
        return {
            "note_id": incoming.ledger_id,
            "digest": incoming.digest,
            "shared_id": None if incoming.output_id == incoming.ledger_id else incoming.output_id,
            "content_key": incoming.content_key,
            "records": len(items),
            "statuses": waiting,
            "note_text": storable(_converted_text(note)) if self._table.needs_texts else None,
        }

    def _check_new_labels(self, connection: sa.Connection, items: list[Any]) -> None:
        """Each new label will need a column. Stop now if the database cannot give it one."""
        table = self._table
        if not isinstance(table, StatusTable):
            return
        labels = set[str]()
        for item in items:
            labels.update(table.labels_in(item))
        if unseen := labels.difference(table.labels, self._new_labels):
            self._new_labels |= unseen
            columns = table.columns(table.labels_including(self._new_labels))
            self._destination.checked_output(connection, table, columns)

    def _insert_items(self, connection: sa.Connection, items: list[Any]) -> None:
        _, rows = self._table.build(items)
        if isinstance(self._table, omop.NoteNlpTable):
            next_number = self._table.first_id + len(items)
            self._check_omop_number(next_number - 1)
            self._table = replace(self._table, first_id=next_number)
        self._output.insert(connection, rows)

    def _continue_omop_numbers(self, connection: sa.Connection) -> None:
        """In NOTE_NLP, number our rows on from the highest `note_nlp_id` of any tool."""
        if isinstance(self._table, omop.NoteNlpTable):
            next_number = self._output.highest(connection, omop.KEY) + 1
            self._table = replace(self._table, first_id=next_number)
            self._check_omop_number(next_number)

    def _check_omop_number(self, number: int) -> None:
        if limit := self._output.exceeded_limit(omop.KEY, str(number)):
            problem = f"column {omop.KEY!r} holds {limit}, and those have run out"
            raise self._destination.error(problem, "Make it a bigint.")

    def _replace_rows(self) -> None:
        destination = self._destination
        # MySQL commits whenever a table is altered, so that has a transaction of its own.
        with destination.locked_transaction() as connection:
            if isinstance(self._table, StatusTable):
                columns, status_rows = self._build_statuses(connection, self._table)
            else:
                columns, status_rows = self._table.build([])  # The columns alone.
            self._output = destination.checked_output(connection, self._table, columns)
            self._output.create_or_extend(connection)

        with destination.locked_transaction() as connection:
            self._output.delete(connection)
            if self._is_status_table:
                self._output.insert(connection, status_rows)
            else:
                self._insert_waiting_items(connection)
            if self._start.is_replacing:
                # Statuses stay in the ledger, because the next run builds the rows anew from them.
                destination.ledger.replace_with(
                    connection, destination.waiting_ledger, statuses=self._is_status_table
                )
                destination.waiting_ledger.erase(connection)
            destination.ledger.set_head(connection, LedgerHead(self._start.settings, list(columns)))

    def _build_statuses(
        self, connection: sa.Connection, table: StatusTable
    ) -> tuple[ColumnTypes, TableRows]:
        """Make the table from the statuses of all the ledger's notes, from any run."""
        ledger = self._start.run_ledger
        # The order of day and month is found again, as it must suit the dates of earlier runs too.
        table = replace(table, found_order=None)
        columns, rows = table.build(ledger.waiting_results(connection))

        has_unexpected_default = DEFAULT_LABEL in columns and DEFAULT_LABEL not in table.labels
        if table.labels and has_unexpected_default and ledger.count_from_other_releases(connection):
            problem = (
                f"an earlier release counted its terms together, as {DEFAULT_LABEL}, and the input "
                "lacks some of those notes"
            )
            raise self._destination.error(problem, f"Give all the notes, {START_AGAIN}")
        return columns, rows

    def _insert_waiting_items(self, connection: sa.Connection) -> None:
        self._continue_omop_numbers(connection)
        items_of_notes = self._destination.waiting_ledger.waiting_results(connection)
        for items in _in_lists(chain.from_iterable(items_of_notes)):
            self._insert_items(connection, items)

    def _drop_unused_columns(self) -> None:
        """Drop the columns that earlier runs wrote and this run does not.

        Left empty, the column of a label that is gone would say that no note mentions the label.
        """
        if isinstance(self._table, omop.NoteNlpTable):
            return
        output = self._output
        unused = []
        for name in self._start.earlier_columns:
            existing_name = stored_name(name, output.existing_columns)
            if existing_name and not stored_name(name, output.columns):
                unused.append(existing_name)
        if not unused:
            return
        try:
            with self._destination.database.transaction() as connection:
                drop_columns(connection, output.sql, unused)
        except sa.exc.DBAPIError:
            message = f"columns {', '.join(unused)} are now empty, and could not be dropped."
            self._destination.warn(message)


def _in_lists(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    while some := list(islice(remaining, _ITEMS_AT_ONCE)):
        yield some


def _converted_text(note: Note) -> str | None:
    """The text that a note's offsets index, if the input does not hold that text.

    A note with several text columns gives a JSON object, with a text for each column.
    """
    if not any(map(indexes_converted_text, note)):
        return None
    if len(note) == 1:
        return note[0]["text"]
    return json.dumps({row["column"]: row["text"] for row in note})
