"""The requests and replies of cnlp_transformers, whose interface changed in its version 0.8.

Users read the docstrings of the pydantic models in the OpenAPI description.
"""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, Field, ValidationError

from ..batch.tables.base import is_counted
from ..types import NEGATED, Range, Row, patient_has_or_had
from .bodies import note_rows

#: The options with which cnlp_transformers 0.8 feeds its model. We accept them, and ignore them.
IGNORED_OPTIONS = ("max_seq_length", "chunk_len", "num_chunks", "prepend_empty_chunk")
# How many characters a reply repeats on each side of a mention.
_MARGIN = 100
_MARKED_MENTION = re.compile("(.*?)<e>(.+?)</e>(.*)", re.DOTALL)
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
    """The prediction is "1" for a negated mention. `probs` has the probability of each answer."""

    prediction: Literal["1", "-1"]
    probs: dict[str, float]


class Prediction(BaseModel):
    """One mention of the reply to an `InputDocument`."""

    text: str = Field(description="The mention between <e> and </e>, in its context.")
    Negation: Classification


class CnlpRequest(NamedTuple):
    """A request of either version, once it has been read and checked.

    row: The note to label. It has no `spans` if the service is to find the mentions.
    make_reply: Makes the reply from the labelled row, in the request's version.
    """

    row: Row
    make_reply: Callable[[Row], Any]


def read_negation_request(body: Any, *, finds_mentions: bool) -> CnlpRequest:
    """Read a request that asks whether mentions are negated. A bad request gives a 422.

    body: The request's JSON, which should be an `EntityDocument` or an `InputDocument`.
    finds_mentions: Whether the service can label a text that names no mention.
    """
    if isinstance(body, dict) and any(name in body for name in EntityDocument.model_fields):
        return CnlpRequest(_row_of_entity_document(body), _negation_statuses)

    example = '{"text": "No fever.", "entity_spans": [[3, 8]]}'
    document = _validated(InputDocument, body, example)
    if document.entity_spans is not None:
        return CnlpRequest(_checked_row(document.text, document.entity_spans), _predictions)
    if marked := _MARKED_MENTION.fullmatch(document.text):
        return _request_with_marked_mention(marked)
    if not finds_mentions:
        raise HTTPException(422, f"The request names no mentions to label. Send {example}.")
    (row,) = note_rows({"text": document.text}, finds_mentions=True)
    return CnlpRequest(row, _predictions)


def read_existence_request(body: Any) -> CnlpRequest:
    """Read a request that asks whether the patient has or had each finding.

    body: The request's JSON, which should be an `EntityDocument`. Anything else gives a 422.
    """
    return CnlpRequest(_row_of_entity_document(body), _existence_statuses)


def _request_with_marked_mention(marked: re.Match[str]) -> CnlpRequest:
    before, mention, after = marked.groups()
    if "<e>" in mention + after:
        raise HTTPException(422, "The text marks several mentions. Send `entity_spans`.")
    start = len(before)
    row = _checked_row(before + mention + after, [(start, start + len(mention))])

    def make_reply(labelled: Row) -> list[Prediction]:
        # The reply repeats the whole text as it was sent, with its marks.
        return [_prediction(marked.string, labelled["spans"][0])]

    return CnlpRequest(row, make_reply)


def _validated(model: type[_Body], body: Any, example: str) -> _Body:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "The body"
        raise HTTPException(422, f"{place}: {first['msg']}. Send {example}.") from None


def _row_of_entity_document(body: Any) -> Row:
    document = _validated(EntityDocument, body, '{"doc_text": "No fever.", "entities": [[3, 8]]}')
    return _checked_row(document.doc_text, document.entities)


def _checked_row(text: str, ranges: list[Range]) -> Row:
    spans = [{"start": start, "end": end} for start, end in ranges]
    (row,) = note_rows({"text": text, "spans": spans}, finds_mentions=False)
    return row


def _negation_statuses(row: Row) -> Statuses:
    return Statuses(statuses=[1 if span[NEGATED] else -1 for span in row["spans"]])


def _existence_statuses(row: Row) -> Statuses:
    return Statuses(statuses=[1 if _exists(span) else -1 for span in row["spans"]])


def _exists(span: Row) -> bool:
    return is_counted(span) and patient_has_or_had(span)


def _predictions(row: Row) -> list[Prediction]:
    return [_prediction(_marked_in_context(row["text"], span), span) for span in row["spans"]]


def _marked_in_context(text: str, span: Row) -> str:
    start, end = span["start"], span["end"]
    before = text[max(0, start - _MARGIN) : start]
    after = text[end : end + _MARGIN]
    return f"{before}<e>{text[start:end]}</e>{after}"


def _prediction(text: str, span: Row) -> Prediction:
    probs = {"-1": round(1 - span["score"], 4), "1": span["score"]}
    negation = Classification(prediction="1" if span[NEGATED] else "-1", probs=probs)
    return Prediction(text=text, Negation=negation)
