"""The review page: one HTML file that holds its notes, style and scripts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from ..lang import DEFAULT_LANGUAGE
from ..types import NEGATED, Row
from .assembly import asset, review_scripts, write_page
from .content import note_json, settings_json
from .origin import Origin

_SCRIPTS = "storage search sample estimates filters place saved_sample csv loading".split()
_MENTION_SCRIPTS = ("mention_table", "mention_files", "mention_unit")


def write_review(
    rows: Iterable[Row], file: IO[bytes], threshold: float = 0.5, origin: Origin | None = None
) -> None:
    """Write the page that has a row for each mention.

    rows: Labelled rows. Those with no mention are left out.
    file: Where the page goes.
    threshold: The score from which an attribute holds.
    origin: The run that labelled the rows, for the page's downloads to record.
    """
    origin = origin or Origin()
    language = origin.language or DEFAULT_LANGUAGE
    notes = [note_json(row, language) for row in rows if row["spans"]]
    settings = settings_json(_attributes_of_every_mention(notes), threshold)
    data = {"settings": settings, "origin": origin.to_json(), "notes": notes}
    write_unit_page(file, _MENTION_SCRIPTS, data)


def write_unit_page(file: IO[bytes], unit: Sequence[str], data: Mapping[str, Any]) -> None:
    """Write a review page of either kind. Its unit is what one row shows: a mention or a cell.

    file: Where the page goes.
    unit: The names of the scripts that make the rows from the data.
    data: JSON values by name, for the scripts to read.
    """
    scripts = review_scripts([*_SCRIPTS, *unit, "main"])
    write_page(file, asset("page.html"), scripts=scripts, data=data, style=asset("page.css"))


def _attributes_of_every_mention(notes: list[Row]) -> list[str]:
    """The attributes that the model has scored on all the mentions."""
    scored = [span["model"] for note in notes for span in note["spans"]]
    if not scored:
        return [NEGATED]
    return [name for name in scored[0] if all(name in attributes for attributes in scored)]
