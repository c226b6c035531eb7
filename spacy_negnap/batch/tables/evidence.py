"""The cells of a table of statuses with the mentions behind them, for the review page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...review.cells import Cell, Evidence, NoteGroup
from ...types import STATUSES, status_of
from ..notes import Note
from .base import counted_mentions
from .priority import Priority, keep_winners, priority_of
from .statuses import BY_NOTE, StatusTable


def note_groups(table: StatusTable, notes: Sequence[Note]) -> Iterator[NoteGroup]:
    """Group notes as the table does.

    table: Says which notes share a row, and which status takes each cell.
    notes: Every labelled note, with or without mentions.
    YIELDS: The notes and cells of each of the table's rows, in the table's order.
    """
    table = table.with_dates(map(table.date, notes))
    groups: dict[int | str, list[Note]] = defaultdict(list)
    for number, note in enumerate(notes):
        # As in the table, two notes with one id stay apart.
        groups[number if table.by == BY_NOTE else table.key(note)].append(note)
    for group in groups.values():
        rows = [row for note in group for row in note]
        yield NoteGroup(table.key(group[0]), rows, cells_with_evidence(table, group))


def cells_with_evidence(table: StatusTable, notes: Sequence[Note]) -> dict[str, Cell]:
    """The cell of each label that one row's notes mention.

    table: Says which status takes each cell. With `latest`, it must know the order of its dates.
    notes: The labelled notes that share one key.
    """
    winners: dict[str, Priority] = {}
    for item in table.items_of_all(notes):
        keep_winners(winners, table.priorities(item))

    evidence = defaultdict(list)
    for note in notes:
        moment = table.moment(table.date(note)) if table.latest else None
        date = moment.isoformat().removesuffix("T00:00:00") if moment else None
        for row, span in counted_mentions(note):
            label = table.label_of(span)
            status = status_of(span)
            decides = priority_of(STATUSES.index(status), moment) == winners[label]
            evidence[label].append(Evidence(row, span, status, decides, date))
    return {label: Cell(winner.status, evidence[label]) for label, winner in winners.items()}
