"""The table with a row for each note, patient or encounter, and its status for each label."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ...errors import NegnapWarning
from ...formats.rows import is_placeholder_id
from ...types import DEFAULT_LABEL, STATUSES, Row, status_of
from ..batches import Note
from ..dates import find_date_order, read_date, readings
from .base import ColumnTypes, Records, Table, counted_label, is_counted, with_text_columns
from .groups import Groups

BY_NOTE = "note"
# These do not say whether the patient has it, so they never overrule an earlier note that does.
_SILENT_STATUSES = ("hypothetical", "family")


class Standing(NamedTuple):
    """A status's claim to a cell. The least of them decides."""

    is_silent: bool
    #: Seconds before the end of time. It is 0 where dates play no part.
    age: int
    #: The status's place in `STATUSES`.
    rank: int

    @property
    def status(self) -> str:
        return STATUSES[self.rank]

    @property
    def sortable(self) -> str:
        """For an engine that can only take the least of some strings."""
        return f"{self.is_silent:d}{self.age:012}{self.rank}:{self.status}"


class Evidence(NamedTuple):
    """A mention that counts in a cell. `date` is in ISO form, and is None without `latest`."""

    row: Row
    span: Row
    status: str
    decides: bool
    date: str | None


class Cell(NamedTuple):
    status: str
    evidence: list[Evidence]


@dataclass(frozen=True)
class StatusTable(Table):
    """A note's item holds its key, each kept column's values, and each label's rank.

    With `latest`, the note's date follows as it was typed.
    """

    by: str = BY_NOTE
    #: The labels that get a column even if they have no mention.
    labels: Sequence[str] = ()
    #: The column of dates, if a cell is to hold the latest status and not the strongest.
    latest: str | None = None
    #: The order of day and month that the user gave, and the one that the column shows. Items
    #: depend on neither, so they stay out of the fingerprint and a run can resume with one.
    date_order: str | None = field(default=None, repr=False)
    found_order: str | None = field(default=None, repr=False)

    @property
    def needs_texts(self) -> bool:
        return False

    def label_of(self, span: Row) -> str:
        """A term with neither a label nor a code has a column of its own."""
        label = counted_label(span)
        return str(span.get("term") or label) if label == DEFAULT_LABEL else label

    def status_of(self, span: Row) -> str:
        return status_of(span)

    def key(self, note: Note) -> str:
        """What the notes of one row have in common."""
        if self.by == BY_NOTE:
            return self.note_id(note)
        return (note[0]["kept"][self.by] or "").strip()

    def date(self, note: Note) -> str:
        """The note's cell in the column `latest`."""
        return (note[0]["kept"][self.latest] or "") if self.latest else ""

    def fault(self, note: Note) -> tuple[str, str] | None:
        return self._key_fault(self.key(note)) or self._date_fault(self.date(note))

    def _key_fault(self, key: str) -> tuple[str, str] | None:
        # Notes with no true key would all land in one row, whoever they are about.
        if not key:
            missing = "no id" if self.by == BY_NOTE else f"nothing in column {self.by!r}"
            return f"it has {missing}", "Fill that in."
        if self.by != BY_NOTE and is_placeholder_id(key):
            problem = f"column {self.by!r} holds a mark for no value, or a number that lost digits"
            return problem, "Export that column again as text, with every id in full."
        return None

    def _date_fault(self, date: str) -> tuple[str, str] | None:
        if not self.latest:
            return None
        if not (found := readings(date)):
            return f"column {self.latest!r} holds no date", "Write one such as 2024-01-31."
        if self.date_order and self.date_order not in found:
            problem = f"its date in column {self.latest!r} is not in the order {self.date_order}"
            return problem, "Check the date, and --date-order."
        return None

    def with_dates(self, dates: Iterable[str]) -> "StatusTable":
        """This table, knowing the order of day and month from all the cells of `latest`."""
        if not self.latest or self.date_order or self.found_order:
            return self
        return replace(self, found_order=find_date_order(dates, self.latest))

    def items(self, note: Note) -> list[Any]:
        ranks: dict[str, int] = {}
        for _, span in _counted_mentions(note):
            label, rank = self.label_of(span), STATUSES.index(status_of(span))
            ranks[label] = min(rank, ranks.get(label, rank))
        kept = [[cell] if cell else [] for cell in self.kept_cells(note)]
        item = [self.key(note), kept, ranks]
        return [[*item, self.date(note)] if self.latest else item]

    def standings(self, item: Sequence[Any]) -> dict[str, Standing]:
        """Each label's standing in one note. With `latest`, call `with_dates` first."""
        moment = self._moment(item[3]) if self.latest else None
        return {label: _standing(rank, moment) for label, rank in item[2].items()}

    def _moment(self, date: str) -> datetime:
        order = self.date_order or self.found_order
        assert order
        return read_date(date, order)

    def cells(self, notes: Sequence[Note]) -> dict[str, Cell]:
        """The row of the notes that share one key, with the mentions behind each status."""
        best: dict[str, Standing] = {}
        for note in notes:
            self._contend(best, self.items(note)[0])
        evidence = defaultdict(list)
        for note in notes:
            moment = self._moment(self.date(note)) if self.latest else None
            date = moment.isoformat().removesuffix("T00:00:00") if moment else None
            for row, span in _counted_mentions(note):
                label = self.label_of(span)
                standing = _standing(STATUSES.index(status_of(span)), moment)
                decides = standing == best[label]
                evidence[label].append(Evidence(row, span, standing.status, decides, date))
        return {label: Cell(standing.status, evidence[label]) for label, standing in best.items()}

    def _contend(self, best: dict[str, Standing], item: Sequence[Any]) -> None:
        """Let one note's standings take the cells in which they come first."""
        for label, standing in self.standings(item).items():
            best[label] = min(standing, best.get(label, standing))

    def columns(self, labels: Iterable[str]) -> ColumnTypes:
        columns = {"note_id" if self.by == BY_NOTE else self.by: "string"}
        return with_text_columns(with_text_columns(columns, self.keep, "input_"), labels, "label_")

    def with_found(self, found: Iterable[str]) -> list[str]:
        return [*self.labels, *sorted(set(found) - set(self.labels))]

    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, Records]:
        found: set[str] = set()

        def keyed() -> Iterator[tuple[Any, Any]]:
            for number, item in enumerate(items):
                found.update(item[2])
                # Two notes with one id stay two rows.
                yield number if self.by == BY_NOTE else item[0], item

        groups = Groups(keyed())
        try:
            table = self.with_dates(item[3] for item in groups.items())
        except BaseException:
            groups.close()
            raise
        labels = self.with_found(found)
        return self.columns(labels), table._records(groups, labels)

    def _records(self, groups: Groups, labels: list[str]) -> Iterator[list[Any]]:
        unsettled: set[str] = set()
        with closing(groups):
            for items in groups:
                best: dict[str, Standing] = {}
                kept: dict[str, set[str]] = {name: set() for name in self.keep}
                for item in items:
                    self._contend(best, item)
                    for values, more in zip(kept.values(), item[1], strict=True):
                        if len(values) < 2:  # two are enough to show that the notes differ
                            values.update(more)
                unsettled.update(name for name, values in kept.items() if len(values) > 1)
                cells = [min(values) if len(values) == 1 else None for values in kept.values()]
                statuses = [best[label].status if label in best else None for label in labels]
                yield [item[0], *cells, *statuses]
        for name in sorted(unsettled):
            message = f"Column {name!r} is left empty where the notes of one {self.by!r} differ."
            warnings.warn(message, NegnapWarning, stacklevel=1)


def _counted_mentions(note: Note) -> Iterator[tuple[Row, Row]]:
    return ((row, span) for row in note for span in row["spans"] if is_counted(span))


def _standing(rank: int, moment: datetime | None) -> Standing:
    is_silent = STATUSES[rank] in _SILENT_STATUSES
    if moment is None or is_silent:
        return Standing(is_silent, 0, rank)
    return Standing(is_silent, (datetime.max - moment) // timedelta(seconds=1), rank)
