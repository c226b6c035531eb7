"""Which status takes a cell, where the notes of one row give a label several."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from ...types import STATUSES

# These do not say whether the patient has the condition, so they never overrule a status that
# does, even one from an earlier note.
_UNINFORMATIVE_STATUSES = ("hypothetical", "family")


class Priority(NamedTuple):
    """A status in one note. Priorities compare as tuples do, and the lowest takes the cell.

    is_uninformative: Whether the status leaves open if the patient has the condition.
    age: The seconds from the note's date to `datetime.max`. It is 0 where dates play no part.
    rank: The status's position in `STATUSES`, which has the strongest first.
    """

    is_uninformative: bool
    age: int
    rank: int

    @property
    def status(self) -> str:
        """The word for the cell, such as "present"."""
        return STATUSES[self.rank]

    @property
    def sortable(self) -> str:
        """A string that sorts as the priority does, and ends in ":" and the status.

        Spark finds the winner of a cell as the least of these strings.
        """
        return f"{self.is_uninformative:d}{self.age:012}{self.rank}:{self.status}"


def priority_of(rank: int, moment: datetime | None) -> Priority:
    """The priority of a status in a note.

    rank: The status's position in `STATUSES`.
    moment: When the note was written, or None if the table does not go by dates.
    """
    is_uninformative = STATUSES[rank] in _UNINFORMATIVE_STATUSES
    if moment is None or is_uninformative:
        return Priority(is_uninformative, 0, rank)
    return Priority(is_uninformative, (datetime.max - moment) // timedelta(seconds=1), rank)


def keep_winners(winners: dict[str, Priority], of_note: Mapping[str, Priority]) -> None:
    """Let one more note's statuses take the cells in which they come first.

    winners: Each label's lowest priority so far. It is changed in place.
    of_note: Each label's priority in the note.
    """
    for label, priority in of_note.items():
        winners[label] = min(priority, winners.get(label, priority))
