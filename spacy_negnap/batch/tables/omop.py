"""The NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import datetime
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...formats.rows import ProblemAndFix
from ...lang import languages, load_language
from ...lang.spelling import plain
from ...types import DEFAULT_LABEL, ENDED, Row, patient_has_or_had, scored_attributes, status_of
from ..notes import Note
from .base import ColumnTypes, Table, TableRows, counted_mentions, with_text_columns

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
#: The most characters that each column of text holds.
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
    """A row for each mention. An item is the note's id, the mention's cells, and the kept cells.

    system: The version and the model, which follow `SYSTEM` in `nlp_system`.
    first_id: The `note_nlp_id` of the first row that `build` makes.
    """

    system: str = ""
    first_id: int = 1

    def fault(self, note: Note) -> ProblemAndFix | None:
        if _WHOLE_NUMBER.fullmatch(str(note[0].get("id"))):
            return None
        problem = "its id is not a whole number, as OMOP's note_id must be"
        return ProblemAndFix(problem, "Name a column of such numbers with --id-column.")

    def note_id(self, note: Note) -> int:
        return int(note[0]["id"])

    def items(self, note: Note) -> list[Any]:
        note_id = self.note_id(note)
        kept = self.kept_cells(note)
        return [[note_id, _mention_cells(row, span), kept] for row, span in counted_mentions(note)]

    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, TableRows]:
        return with_text_columns(COLUMNS, self.keep, "input_"), self._rows(items)

    def _rows(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        now = datetime.datetime.now().replace(microsecond=0)
        system = (SYSTEM + self.system)[: LENGTHS["nlp_system"]]
        run_cells = {"nlp_system": system, "nlp_date": now.date(), "nlp_datetime": now}
        for number, (note_id, mention_cells, kept) in enumerate(items, self.first_id):
            cells = {KEY: number, "note_id": note_id, **mention_cells, **run_cells}
            yield [*map(cells.get, COLUMNS), *kept]


def concept_number(code: str | int | None) -> int:
    """A term's code as an OMOP concept id, or else `NO_CONCEPT`.

    code: The term's `concept_id`. A code such as R50.9 or C0015967 is no OMOP concept id.
    """
    text = str(code)
    if _WHOLE_NUMBER.fullmatch(text) and 0 <= int(text) <= _LARGEST_CONCEPT_ID:
        return int(text)
    return NO_CONCEPT


def _mention_cells(row: Row, span: Row) -> dict[str, str | int]:
    text = row["text"]
    start, end = span["start"], span["end"]
    is_past = span["historical"] or status_of(span) == "historical"
    return {
        "snippet": _snippet(text, start, end),
        "offset": str(start),
        "lexical_variant": text[start:end][: LENGTHS["lexical_variant"]],
        "note_nlp_concept_id": concept_number(span.get("concept_id")),
        "term_exists": "Y" if patient_has_or_had(span) else "N",
        "term_temporal": "past" if is_past else "present",
        "term_modifiers": _modifiers(row, span)[: LENGTHS["term_modifiers"]],
    }


def _snippet(text: str, start: int, end: int) -> str:
    room = max(0, LENGTHS["snippet"] - (end - start))
    margin = min(_SNIPPET_MARGIN, room // 2)
    # It starts at a word: a leading dash would get an apostrophe in a CSV, and outgrow its column.
    first_word = _WORD_START.search(text, max(0, start - margin), start)
    snippet_start = first_word.start() if first_word else start
    return text[snippet_start : end + margin][: LENGTHS["snippet"]].rstrip()


def _modifiers(row: Row, span: Row) -> str:
    """Pairs of `name=value` with commas between them. A name that has no value is left out."""
    code = span.get("concept_id")
    label = span.get("label")
    values = {
        "assertion": span["assertion"],
        **{name: str(span[name]).lower() for name in scored_attributes(span)},
        **_standard_modifiers(span),
        "section": span["section"],
        "column": row.get("column"),
        "label": None if label == DEFAULT_LABEL else label,
        "code": None if concept_number(code) else code,
        "ent_id": span.get("ent_id"),
        "kb_id": span.get("kb_id"),
    }
    pairs = [f"{name}={re.sub('[,=]', ' ', str(value))}" for name, value in values.items() if value]
    return ",".join(pairs)


def _standard_modifiers(span: Row) -> dict[str, str]:
    """The modifiers that OMOP's specification names, but for `uncertain`, which is an attribute."""
    cue = span["uncertain_cue"] or {}
    flags = {
        # To OMOP a negation means that the term does not exist, and what has ended did exist.
        "negation": span["negated"] and not span.get(ENDED),
        "conditional": span["hypothetical"],
        "rule_out": span["uncertain"] and _RULE_OUT.search(plain(cue.get("text", "")).text),
    }
    modifiers = {name: "true" if holds else "false" for name, holds in flags.items()}
    modifiers["subject"] = "family" if span["family"] else "patient"
    return modifiers
