"""The requests and replies of cnlp_transformers, whose interface changed in its version 0.8."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, Field, ValidationError

from ..batch.tables.base import is_counted
from ..types import NEGATED, Row, patient_has_or_had
from .bodies import note_rows

#: How its 0.8 feeds its own model. They are accepted, and mean nothing to ours.
IGNORED_OPTIONS = ("max_seq_length", "chunk_len", "num_chunks", "prepend_empty_chunk")
# The characters on each side of a mention that its replies repeat.
_MARGIN = 100
_MARKED = re.compile("(.*?)<e>(.+?)</e>(.*)", re.DOTALL)
_Body = TypeVar("_Body", bound=BaseModel)


class EntityDocument(BaseModel):
    """A request as cnlp_transformers took it before 0.8."""

    doc_text: str
    entities: list[tuple[int, int]] = Field(description="A start and an end for each mention.")


class Statuses(BaseModel):
    """The reply to an `EntityDocument`."""

    statuses: list[Literal[1, -1]]


class InputDocument(BaseModel):
    """A request as cnlp_transformers takes it since 0.8."""

    text: str
    entity_spans: list[tuple[int, int]] | None = Field(
        None, description="A start and an end for each mention, unless <e> and </e> mark one."
    )


class Classification(BaseModel):
    prediction: Literal["1", "-1"]
    probs: dict[str, float]


class Prediction(BaseModel):
    """One mention of the reply to an `InputDocument`."""

    text: str = Field(description="The mention between <e> and </e>, in its context.")
    Negation: Classification


class Question(NamedTuple):
    """A request of either version as a row, and what makes the reply from the labelled row."""

    row: Row
    reply: Callable[[Row], Any]


def negation_question(body: Any, *, finds_mentions: bool) -> Question:
    """`finds_mentions` says whether the service can label a text that names no mention."""
    if isinstance(body, dict) and body.keys() & EntityDocument.model_fields:
        return Question(_entity_row(body), lambda row: _statuses(row, lambda s: s[NEGATED]))
    example = '{"text": "No fever.", "entity_spans": [[3, 8]]}'
    document = _validated(InputDocument, body, example)
    if document.entity_spans is not None:
        return Question(_row(document.text, document.entity_spans), _predictions)
    if marked := _MARKED.fullmatch(document.text):
        before, mention, after = marked.groups()
        if "<e>" in mention + after:
            raise HTTPException(422, "The text marks several mentions. Send `entity_spans`.")
        row = _row(before + mention + after, [(len(before), len(before + mention))])
        return Question(row, lambda row: [_prediction(document.text, row["spans"][0])])
    if not finds_mentions:
        raise HTTPException(422, f"The request names no mentions to label. Send {example}.")
    return Question(note_rows({"text": document.text}, finds_mentions=True)[0], _predictions)


def existence_question(body: Any) -> Question:
    return Question(_entity_row(body), lambda row: _statuses(row, _exists))


def _exists(span: Row) -> bool:
    return is_counted(span) and patient_has_or_had(span)


def _validated(shape: type[_Body], body: Any, example: str) -> _Body:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "The body"
        raise HTTPException(422, f"{place}: {first['msg']}. Send {example}.") from None


def _entity_row(body: Any) -> Row:
    document = _validated(EntityDocument, body, '{"doc_text": "No fever.", "entities": [[3, 8]]}')
    return _row(document.doc_text, document.entities)


def _row(text: str, ranges: list[tuple[int, int]]) -> Row:
    spans = [{"start": start, "end": end} for start, end in ranges]
    return note_rows({"text": text, "spans": spans}, finds_mentions=False)[0]


def _statuses(row: Row, holds: Callable[[Row], bool]) -> Statuses:
    return Statuses(statuses=[1 if holds(span) else -1 for span in row["spans"]])


def _predictions(row: Row) -> list[Prediction]:
    return [_prediction(_in_context(row["text"], span), span) for span in row["spans"]]


def _in_context(text: str, span: Row) -> str:
    start, end = span["start"], span["end"]
    before, after = text[max(0, start - _MARGIN) : start], text[end : end + _MARGIN]
    return f"{before}<e>{text[start:end]}</e>{after}"


def _prediction(text: str, span: Row) -> Prediction:
    probs = {"-1": round(1 - span["score"], 4), "1": span["score"]}
    negation = Classification(prediction="1" if span[NEGATED] else "-1", probs=probs)
    return Prediction(text=text, Negation=negation)
