"""The one set of options that the command, `spacy_negnap.annotate` and Spark all take."""

import hashlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import NegnapError, NegnapWarning
from ..formats.rows import ReadOptions, as_names
from ..formats.term_files import Term, read_terms
from ..lexicon.terms import as_terms, term_key
from ..types import DEFAULT_LABEL
from .dates import DATE_ORDERS
from .labeller import LabelSettings
from .tables.base import Table, counted_label
from .tables.mentions import ASSERTION_COLUMNS, ENTITY_COLUMNS, MentionTable
from .tables.omop import NoteNlpTable, concept_number
from .tables.statuses import BY_NOTE, StatusTable

Terms = str | Path | Iterable[str | tuple[str, str] | Term] | Mapping[str, str]
Names = str | Sequence[str]


@dataclass(frozen=True)
class Plan:
    """How notes are read and labelled, and the table that they give."""

    reading: ReadOptions
    labelling: LabelSettings
    table: Table

    def fingerprint(self) -> str:
        state = [self.reading.text_columns, self.labelling.fingerprint(), self.table]
        return hashlib.sha256(ascii(state).encode()).hexdigest()


def make_plan(
    *,
    terms: Terms | None = None,
    ner: str | Path | None = None,
    ner_labels: Names = (),
    model: str | Path | None = None,
    language: str | None = None,
    assertion: bool = False,
    keep: Names = (),
    by: str | None = None,
    latest: str | None = None,
    date_order: str | None = None,
    omop: bool = False,
    sentence: bool = False,
    note_text: bool = False,
    entity_ids: bool = False,
    **others: Any,
) -> Plan:
    """`others` are the fields of `ReadOptions`, and then settings of the classifier."""
    if by and omop:
        raise NegnapError("--by and --omop give different tables. Choose one of them.")
    if (by or omop) and (sentence or note_text or entity_ids):
        problem = "--sentence, --note-text and --entity-ids add to the table of mentions"
        raise NegnapError(f"{problem}. Leave them out with --by or --omop.")
    if ner_labels and not ner and (terms is not None or not model):
        raise NegnapError("--ner-label chooses among a pipeline's entities. Name it with --ner.")
    _check_dates(by, latest, date_order)
    read = {f.name: others.pop(f.name) for f in fields(ReadOptions) if f.name in others}
    grouped_by = [by] if by and by != BY_NOTE else []
    kept = [name for name in as_names(keep) if name not in grouped_by]
    reading = ReadOptions(**read, keep=(*grouped_by, *kept, *as_names(latest)))
    if isinstance(terms, str | Path):
        terms = read_terms(terms)
    labelling = LabelSettings(
        model=str(model) if model else None,
        terms=() if terms is None else as_terms(terms),
        ner=str(ner) if ner else None,
        overrides=others,
        assertion=bool(assertion or by or omop),
        language=language,
        ner_labels=as_names(ner_labels),
        sentences=sentence,
    )
    if by:
        table = StatusTable(kept, by, _status_labels(labelling), latest or None, date_order)
        return Plan(reading, labelling, table)
    if omop:
        return Plan(reading, labelling, _note_nlp_table(labelling, kept))
    own = labelling.own_attributes()
    wanted = {
        **dict.fromkeys(ASSERTION_COLUMNS, assertion),
        **dict.fromkeys(own, True),
        "concept_id": any(term.concept_id for term in labelling.terms),
        "column": len(reading.text_columns) > 1,
        "sentence": sentence,
        "note_text": note_text,
        **dict.fromkeys(ENTITY_COLUMNS, entity_ids or ner or (model and terms is None)),
    }
    added = [name for name, is_wanted in wanted.items() if is_wanted]
    hidden = () if entity_ids else ENTITY_COLUMNS
    return Plan(reading, labelling, MentionTable(kept, added, hidden, own))


def _check_dates(by: str | None, latest: str | None, date_order: str | None) -> None:
    if latest and (not by or by == BY_NOTE):
        raise NegnapError("--latest chooses among a patient's notes. Name their column with --by.")
    if date_order and not latest:
        raise NegnapError("--date-order is for the dates of --latest. Name their column with that.")
    if date_order not in (None, *DATE_ORDERS):
        raise NegnapError(f"--date-order is {date_order!r}. Choose from {', '.join(DATE_ORDERS)}.")


def known_labels(labelling: LabelSettings) -> list[str]:
    """The labels of the term list and the chosen entities, in the user's order."""
    labels = [counted_label(vars(term)) for term in labelling.sought_terms]
    return list(dict.fromkeys([*labels, *labelling.ner_labels]))


def _status_labels(labelling: LabelSettings) -> list[str]:
    """`known_labels`, but a term with neither a label nor a code stands for itself."""
    labels, spellings = [], dict[str, str]()
    for term in labelling.sought_terms:
        label = counted_label(vars(term))
        if label == DEFAULT_LABEL:
            # Of two rows that are the same term, a mention names the first.
            label = spellings.setdefault(term_key(term.text), term.text)
        labels.append(label)
    return list(dict.fromkeys([*labels, *labelling.ner_labels]))


def _note_nlp_table(labelling: LabelSettings, kept: list[str]) -> NoteNlpTable:
    if count := sum(not concept_number(term.concept_id) for term in labelling.sought_terms):
        message = (
            f"{count:,} of the terms have no OMOP concept id, so their note_nlp_concept_id is 0. "
            "Give the term table a column `concept_id` of whole numbers."
        )
        warnings.warn(message, NegnapWarning, stacklevel=5)
    return NoteNlpTable(kept, f"{__version__}, model {labelling.model_name()}")
