"""The table with a row for each note, patient or encounter, and its status for each label.

A status is one of `STATUSES`, such as "present". A key is what the notes of one row share, such as
a patient's number. Where those notes give a label several statuses, `priority.py` chooses one.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from ...errors import NegnapWarning
from ...formats.rows import ProblemAndFix, is_placeholder_id
from ...types import DEFAULT_LABEL, STATUSES, Row, status_of
from ..dates import date_readings, find_date_order, read_date
from ..notes import Note
from .base import ColumnTypes, Table, TableRows, counted_mentions, with_text_columns
from .groups import ItemGroups
from .priority import Priority, keep_winners, priority_of

#: The value of `by` for a table with a row for each note.
BY_NOTE = "note"
# The positions in a note's item. Journals and ledgers store it as a list.
_KEY, _KEPT, _RANKS, _DATE = range(4)


@dataclass(frozen=True)
class StatusTable(Table):
    """A row for each key, and a column of statuses for each label.

    Each note has one item, which is a list of: its key; for each kept column, a list with its cell
    or an empty list; for each label, the position in `STATUSES` of its strongest status; and, only
    with `latest`, its date as it was typed.

    by: `BY_NOTE`, or the column whose cells are the keys, such as patients' numbers.
    labels: The labels that get a column even if they have no mention.
    latest: The column of dates, if a cell is to hold the latest status and not the strongest.
    date_order: The order of day and month that the user gave.
    found_order: The order of day and month that the column of dates shows.
    """

    by: str = BY_NOTE
    labels: Sequence[str] = ()
    latest: str | None = None
    # Items depend on neither order. So the orders stay out of the `repr`, which is in a journal's
    # fingerprint, and a run that stopped for lack of an order can be resumed with one.
    date_order: str | None = field(default=None, repr=False)
    found_order: str | None = field(default=None, repr=False)

    @property
    def needs_texts(self) -> bool:
        return False

    @property
    def key_column(self) -> str:
        """The name of the table's first column."""
        return "note_id" if self.by == BY_NOTE else self.by

    def label_of(self, span: Row) -> str:
        # A term with neither a label nor a code has a column of its own.
        label = super().label_of(span)
        if label == DEFAULT_LABEL and span.get("term"):
            return str(span["term"])
        return label

    def status_of(self, span: Row) -> str:
        return status_of(span)

    def key(self, note: Note) -> str:
        """What the notes of one row have in common: their id, or their cell in the column `by`.

        note: A note, labelled or not.
        """
        if self.by == BY_NOTE:
            return self.note_id(note)
        return (note[0]["kept"][self.by] or "").strip()

    def date(self, note: Note) -> str:
        """A note's cell in the column `latest`, as it was typed. It is empty if there is none.

        note: A note, labelled or not.
        """
        if not self.latest:
            return ""
        return note[0]["kept"][self.latest] or ""

    def fault(self, note: Note) -> ProblemAndFix | None:
        return self._key_fault(self.key(note)) or self._date_fault(self.date(note))

    def _key_fault(self, key: str) -> ProblemAndFix | None:
        # Notes with no true key would all land in one row, whoever they are about.
        if not key:
            missing = "no id" if self.by == BY_NOTE else f"nothing in column {self.by!r}"
            return ProblemAndFix(f"it has {missing}", "Fill that in.")
        if self.by != BY_NOTE and is_placeholder_id(key):
            problem = f"column {self.by!r} holds a mark for no value, or a number that lost digits"
            fix = "Export that column again as text, with every id in full."
            return ProblemAndFix(problem, fix)
        return None

    def _date_fault(self, date: str) -> ProblemAndFix | None:
        if not self.latest:
            return None
        readings = date_readings(date)
        if not readings:
            problem = f"column {self.latest!r} holds no date"
            return ProblemAndFix(problem, "Write one such as 2024-01-31.")
        if self.date_order and self.date_order not in readings:
            problem = f"its date in column {self.latest!r} is not in the order {self.date_order}"
            return ProblemAndFix(problem, "Check the date, and --date-order.")
        return None

    def with_dates(self, dates: Iterable[str]) -> "StatusTable":
        """This table, knowing the order of day and month.

        dates: All the cells of the column `latest`. They are read only if the order is needed and
            is not known yet.
        """
        if not self.latest or self.date_order or self.found_order:
            return self
        return replace(self, found_order=find_date_order(dates, self.latest))

    def moment(self, date: str) -> datetime:
        """The time that a date stands for. Call `with_dates` first.

        date: A note's cell in the column `latest`.
        """
        order = self.date_order or self.found_order
        assert order
        return read_date(date, order)

    def items(self, note: Note) -> list[Any]:
        ranks: dict[str, int] = {}
        for _, span in counted_mentions(note):
            label = self.label_of(span)
            rank = STATUSES.index(status_of(span))
            ranks[label] = min(rank, ranks.get(label, rank))
        kept = [[cell] if cell else [] for cell in self.kept_cells(note)]
        item = [self.key(note), kept, ranks]
        if self.latest:
            item.append(self.date(note))
        return [item]

    def labels_in(self, item: Sequence[Any]) -> Iterable[str]:
        """The labels that one note gives a status.

        item: The note's item.
        """
        return item[_RANKS].keys()

    def mismatched_setting(self, item: Sequence[Any]) -> str | None:
        """Check whether a stored item has the shape that this table needs.

        item: A note's item from an earlier run.
        RETURNS: The setting that the earlier run did not share, "keep" or "latest", or else None.
        """
        if len(item[_KEPT]) != len(self.keep):
            return "keep"
        if self.latest and len(item) <= _DATE:
            return "latest"
        return None

    def priorities(self, item: Sequence[Any]) -> dict[str, Priority]:
        """The priority of each label's status in one note. With `latest`, call `with_dates` first.

        item: The note's item.
        """
        moment = self.moment(item[_DATE]) if self.latest else None
        return {label: priority_of(rank, moment) for label, rank in item[_RANKS].items()}

    def columns(self, labels: Iterable[str]) -> ColumnTypes:
        """The column of keys, the kept columns, and then a column for each label.

        labels: The labels, in the order of their columns.
        """
        columns = with_text_columns({self.key_column: "string"}, self.keep, "input_")
        return with_text_columns(columns, labels, "label_")

    def labels_including(self, found: Iterable[str]) -> list[str]:
        """The table's own `labels`, and then any others in alphabetical order.

        found: The labels that the notes' mentions have.
        """
        return [*self.labels, *sorted(set(found) - set(self.labels))]

    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, TableRows]:
        found_labels: set[str] = set()

        def keyed_items() -> Iterator[tuple[int | str, Any]]:
            for number, item in enumerate(items):
                found_labels.update(self.labels_in(item))
                # Two notes with one id stay two rows.
                key = number if self.by == BY_NOTE else item[_KEY]
                yield key, item

        groups = ItemGroups(keyed_items())
        try:
            dated_table = self.with_dates(item[_DATE] for item in groups.all_items())
        except BaseException:
            groups.close()
            raise
        labels = self.labels_including(found_labels)
        return self.columns(labels), dated_table._rows(groups, labels)

    def _rows(self, groups: ItemGroups, labels: list[str]) -> Iterator[list[Any]]:
        differing_columns: set[str] = set()
        with closing(groups):
            for items in groups:
                key, kept, winners = self._merged(items)
                kept_cells = []
                for name, values in kept.items():
                    if len(values) > 1:
                        differing_columns.add(name)
                    kept_cells.append(values.pop() if len(values) == 1 else None)
                statuses = [winners[label].status if label in winners else None for label in labels]
                yield [key, *kept_cells, *statuses]
        for name in sorted(differing_columns):
            message = f"Column {name!r} is left empty where the notes of one {self.by!r} differ."
            warnings.warn(message, NegnapWarning, stacklevel=1)

    def _merged(self, items: Iterable[Any]) -> tuple[str, dict[str, set[str]], dict[str, Priority]]:
        """For the items of one row: the key, each kept column's values, and each label's winner."""
        key = ""
        kept: dict[str, set[str]] = {name: set() for name in self.keep}
        winners: dict[str, Priority] = {}
        for item in items:
            key = item[_KEY]
            keep_winners(winners, self.priorities(item))
            for values, of_this_note in zip(kept.values(), item[_KEPT], strict=True):
                if len(values) < 2:  # Two are enough to show that the notes differ.
                    values.update(of_this_note)
        return key, kept, winners
