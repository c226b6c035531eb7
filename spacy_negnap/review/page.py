"""The review page: one HTML file that holds its notes, style and scripts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from ..batch.labeller import LabelSettings
from ..lang import DEFAULT_LANGUAGE
from ..types import NEGATED, Row
from .assembly import asset, review_scripts, write_page
from .content import note_json, settings_json
from .origin import origin_json

_SCRIPTS = "storage search sample estimates filters place saved_sample csv loading".split()
_MENTION_SCRIPTS = ("mention_table", "mention_files", "mention_unit")


def write_review(
    rows: Iterable[Row],
    file: IO[bytes],
    threshold: float = 0.5,
    labelling: LabelSettings | None = None,
) -> None:
    """Write the page of mentions.

    Args:
        rows: Labelled rows.
        file: Where the page goes.
        threshold: The score from which an attribute holds.
        labelling: The settings that labelled the rows, for the page's downloads to record.
    """
    language = (labelling and labelling.language) or DEFAULT_LANGUAGE
    notes = [note_json(row, language) for row in rows if row["spans"]]
    settings = settings_json(_scored_on_all(notes), threshold)
    data = {"settings": settings, "origin": origin_json(labelling), "notes": notes}
    write_unit_page(file, _MENTION_SCRIPTS, data)


def write_unit_page(file: IO[bytes], unit: Sequence[str], data: Mapping[str, Any]) -> None:
    """Write the page to a `file`. `unit` names the scripts that say what a row is of the `data`."""
    scripts = review_scripts([*_SCRIPTS, *unit, "main"])
    write_page(file, asset("page.html"), scripts=scripts, data=data, style=asset("page.css"))


def _scored_on_all(notes: list[Row]) -> list[str]:
    models = [span["model"] for note in notes for span in note["spans"]]
    if not models:
        return [NEGATED]
    return [name for name in models[0] if all(name in model for model in models)]
