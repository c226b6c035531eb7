"""The NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import datetime
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...lang import languages, load_language
from ...lang.spelling import plain
from ...types import DEFAULT_LABEL, ENDED, Row, patient_has_or_had, scored_attributes, status_of
from ..batches import Note
from .base import ColumnTypes, Records, Table, is_counted, with_text_columns

COLUMNS = {
    "note_nlp_id": "int64",
    "note_id": "int64",
    "section_concept_id": "int64",
    "snippet": "string",
    "offset": "string",
    "lexical_variant": "string",
    "note_nlp_concept_id": "int64",
    "note_nlp_source_concept_id": "int64",
    "nlp_system": "string",
    "nlp_date": "date32",
    "nlp_datetime": "timestamp[us]",
    "term_exists": "string",
    "term_temporal": "string",
    "term_modifiers": "string",
}
LENGTHS = {
    "snippet": 250,
    "offset": 50,
    "lexical_variant": 250,
    "nlp_system": 250,
    "term_exists": 1,
    "term_temporal": 50,
    "term_modifiers": 2000,
}
KEY = "note_nlp_id"
REQUIRED = (KEY, "note_id", "lexical_variant", "nlp_date")
#: How `nlp_system` starts, which tells our rows from those of other tools.
SYSTEM = "spacy_negnap "
#: The vocabulary's own id for "No matching concept".
NO_CONCEPT = 0

_LARGEST_CONCEPT_ID = 2**31 - 1
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")
_SNIPPET_MARGIN = 100
_WORD_START = re.compile(r"\b\w")
_RULING_OUT = "|".join(load_language(code).any_of("ruling_out") for code in languages())
_RULE_OUT = re.compile(rf"\b(?:{_RULING_OUT})\b")


@dataclass(frozen=True)
class NoteNlpTable(Table):
    #: The version and the model.
    system: str = ""
    first_id: int = 1

    def fault(self, note: Note) -> tuple[str, str] | None:
        if _WHOLE_NUMBER.fullmatch(str(note[0].get("id"))):
            return None
        problem = "its id is not a whole number, as OMOP's note_id must be"
        return problem, "Name a column of such numbers with --id-column."

    def note_id(self, note: Note) -> Any:
        return int(note[0]["id"])

    def items(self, note: Note) -> list[Any]:
        note_id, kept = self.note_id(note), self.kept_cells(note)
        mentions = ((row, span) for row in note for span in row["spans"] if is_counted(span))
        return [[note_id, _fields(row, span), kept] for row, span in mentions]

    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, Records]:
        return with_text_columns(COLUMNS, self.keep, "input_"), self._records(items)

    def _records(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        now = datetime.datetime.now().replace(microsecond=0)
        system = (SYSTEM + self.system)[: LENGTHS["nlp_system"]]
        run = {"nlp_system": system, "nlp_date": now.date(), "nlp_datetime": now}
        for number, (note_id, fields, kept) in enumerate(items, self.first_id):
            cells = {KEY: number, "note_id": note_id, **fields, **run}
            yield [*map(cells.get, COLUMNS), *kept]


def concept_number(code: Any) -> int:
    """A code such as R50.9 or C0015967 is no OMOP concept id."""
    is_id = _WHOLE_NUMBER.fullmatch(str(code)) and 0 <= int(code) <= _LARGEST_CONCEPT_ID
    return int(code) if is_id else NO_CONCEPT


def _fields(row: Row, span: Row) -> dict[str, Any]:
    text, start, end = row["text"], span["start"], span["end"]
    return {
        "snippet": _snippet(text, start, end),
        "offset": str(start),
        "lexical_variant": text[start:end][: LENGTHS["lexical_variant"]],
        "note_nlp_concept_id": concept_number(span.get("concept_id")),
        "term_exists": "Y" if patient_has_or_had(span) else "N",
        "term_temporal": "past"
        if span["historical"] or status_of(span) == "historical"
        else "present",
        "term_modifiers": _modifiers(row, span)[: LENGTHS["term_modifiers"]],
    }


def _snippet(text: str, start: int, end: int) -> str:
    margin = min(_SNIPPET_MARGIN, max(0, LENGTHS["snippet"] - (end - start)) // 2)
    # It starts at a word: a leading dash would get an apostrophe in a CSV, and outgrow its column.
    word = _WORD_START.search(text, max(0, start - margin), start)
    return text[word.start() if word else start : end + margin][: LENGTHS["snippet"]].rstrip()


def _cdm_modifiers(span: Row) -> dict[str, str]:
    """The specification's names. Its `uncertain` is among the attributes already."""
    cue = span["uncertain_cue"] or {}
    flags = {
        # By its rule a negation means that the term does not exist, and what has ended did exist.
        "negation": span["negated"] and not span.get(ENDED),
        "conditional": span["hypothetical"],
        "rule_out": span["uncertain"] and _RULE_OUT.search(plain(cue.get("text", "")).text),
    }
    words = {name: "true" if holds else "false" for name, holds in flags.items()}
    return words | {"subject": "family" if span["family"] else "patient"}


def _modifiers(row: Row, span: Row) -> str:
    code, label = span.get("concept_id"), span.get("label")
    values = {
        "assertion": span["assertion"],
        **{name: str(span[name]).lower() for name in scored_attributes(span)},
        **_cdm_modifiers(span),
        "section": span["section"],
        "column": row.get("column"),
        "label": None if label == DEFAULT_LABEL else label,
        "code": None if concept_number(code) else code,
        "ent_id": span.get("ent_id"),
        "kb_id": span.get("kb_id"),
    }
    return ",".join(f"{name}={re.sub('[,=]', ' ', str(v))}" for name, v in values.items() if v)
