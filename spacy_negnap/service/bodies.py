"""What requests and replies hold. No message here quotes a value, since any may be note text.

Users read the docstrings of the pydantic models in the OpenAPI description.
"""

from typing import Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field

from ..formats.notes import with_plain_text
from ..formats.rows import BadRow, check_row
from ..types import Row


class CueBody(BaseModel):
    """The words of the note that gave a mention its label, such as "Denies"."""

    model_config = ConfigDict(title="Cue")
    start: int
    end: int
    text: str


class MentionBody(BaseModel):
    """A request needs only `start` and `end`: code points from 0, with the end exclusive.

    With `assertion=true`, each of the four further attributes also has `NAME_score` and `NAME_cue`.
    A taught model always adds those three fields for each attribute of its own.
    """

    model_config = ConfigDict(extra="allow", title="Mention")
    start: int
    end: int
    label: str | None = None
    negated: bool | None = None
    score: float | None = None
    cue: CueBody | None = None
    uncertain: bool | None = None
    hypothetical: bool | None = None
    historical: bool | None = None
    family: bool | None = None
    assertion: str | None = None
    section: str | None = None


class NoteBody(BaseModel):
    """One row of mention JSONL. Other fields, such as `id`, come back as they were sent."""

    model_config = ConfigDict(extra="allow", title="Note")
    text: str
    spans: list[MentionBody] | None = None
    converted: bool | None = Field(
        None, description="In a reply: markup was removed, and offsets index the reply's `text`."
    )
    read_as: str | None = Field(
        None, description="In a reply: the note's language, if it is not the service's."
    )


class Health(BaseModel):
    """The service's version, and what its model can decide."""

    status: Literal["ok"] = "ok"
    version: str
    assertion: bool = Field(description="Whether the model has all five attributes.")
    own_attributes: list[str] = Field(description="Those that the model was taught beside them.")


class Problem(BaseModel):
    """An error, whose `detail` names the problem and its fix."""

    detail: str


def note_rows(body: Any, *, finds_mentions: bool) -> list[Row]:
    """Check a request's notes as a file's rows are checked. A bad note gives a 422.

    body: The request's JSON, which should be one note or a list of notes.
    finds_mentions: Whether the service can find mentions. If not, some note must have `spans`.
    RETURNS: A row for each note.
    """
    notes = body if isinstance(body, list) else [body]
    for number, note in enumerate(notes, 1):
        if not isinstance(note, dict) or not isinstance(note.get("text"), str):
            example = '{"text": "No fever.", "spans": [{"start": 3, "end": 8}]}'
            raise HTTPException(422, f"Note {number} has no `text` string. Write it as {example}.")
        if "spans" in note and note["spans"] is None:
            del note["spans"]
        result = check_row(note, f"Note {number}", None)
        if isinstance(result, BadRow):
            raise HTTPException(422, str(result.error))
    if notes and not finds_mentions and not any("spans" in note for note in notes):
        fix = "Send `spans`, or start the service with --terms."
        raise HTTPException(422, f"The request names no mentions to label. {fix}")
    return notes


def plain_rows(rows: list[Row]) -> list[Row]:
    """Convert the markup in some notes to plain text, as for a file.

    rows: Checked rows. A row with spans is left as it is, because its offsets index that text.
    """
    plain = []
    for number, row in enumerate(rows, 1):
        result = row if row.get("spans") else with_plain_text(row, f"Note {number}", None)
        if isinstance(result, BadRow):
            fix = "Send it as plain text, or add ?as_is=true."
            raise HTTPException(422, f"Note {number}: {result.error.problem}. {fix}")
        plain.append(result)
    return plain
