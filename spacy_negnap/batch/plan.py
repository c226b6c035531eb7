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
from .label_settings import LabelSettings
from .tables.base import Table, label_or_code
from .tables.mentions import ASSERTION_COLUMNS, ENTITY_COLUMNS, MentionTable
from .tables.omop import NO_CONCEPT, NoteNlpTable, concept_number
from .tables.statuses import BY_NOTE, StatusTable

#: A term list's file, the terms themselves, or a label for each term.
TermsOption = str | Path | Iterable[str | tuple[str, str] | Term] | Mapping[str, str]


@dataclass(frozen=True)
class Plan:
    """The settings of the three steps, wherever the notes come from and the results go.

    reading: How the input is read.
    labelling: How mentions are found and labelled.
    table: The table that the labelled notes give.
    """

    reading: ReadOptions
    labelling: LabelSettings
    table: Table

    def fingerprint(self) -> str:
        """A digest of the settings, with which a journal tells whether a run can be resumed."""
        state = [self.reading.text_columns, self.labelling.fingerprint(), self.table]
        return hashlib.sha256(ascii(state).encode()).hexdigest()


def make_plan(
    *,
    terms: TermsOption | None = None,
    ner: str | Path | None = None,
    ner_labels: str | Sequence[str] = (),
    model: str | Path | None = None,
    language: str | None = None,
    assertion: bool = False,
    keep: str | Sequence[str] = (),
    by: str | None = None,
    latest: str | None = None,
    date_order: str | None = None,
    omop: bool = False,
    sentence: bool = False,
    note_text: bool = False,
    entity_ids: bool = False,
    **others: Any,
) -> Plan:
    """Check a user's options, and sort them into a plan. No model is loaded.

    terms: A term list's file, the terms themselves, or a label for each term.
    ner: The name or folder of a pipeline whose entities are mentions.
    ner_labels: The labels of the entities to keep. With none, all are kept.
    model: A pipeline's name or folder, or a checkpoint. None is the bundled model.
    language: The code of the notes' language. None is the model's, or else each note's own.
    assertion: Whether to decide all five attributes. `by` and `omop` always do.
    keep: The input's columns to carry into the table.
    by: For a table of statuses: "note", or the column that names a patient or an encounter.
    latest: With `by`, the column of dates, if a cell is to hold the latest status.
    date_order: With `latest`, one of `DATE_ORDERS`. None finds the order from the column.
    omop: Whether the table is OMOP's NOTE_NLP.
    sentence: Whether the table of mentions has each mention's sentence.
    note_text: Whether the table of mentions has the text that its offsets index.
    entity_ids: Whether the table of mentions has `ent_id` and `kb_id` even if they are empty.
    **others: Fields of `ReadOptions`. Any other name is a setting of the classifier.
    """
    if by and omop:
        raise NegnapError("--by and --omop give different tables. Choose one of them.")
    if (by or omop) and (sentence or note_text or entity_ids):
        problem = "--sentence, --note-text and --entity-ids add to the table of mentions"
        raise NegnapError(f"{problem}. Leave them out with --by or --omop.")
    may_have_entities = bool(ner or (model and terms is None))
    if ner_labels and not may_have_entities:
        raise NegnapError("--ner-label chooses among a pipeline's entities. Name it with --ner.")
    _check_date_options(by, latest, date_order)

    read_options, overrides = _split_off_read_options(others)
    key_columns = [by] if by and by != BY_NOTE else []
    kept = [name for name in as_names(keep) if name not in key_columns]
    reading = ReadOptions(**read_options, keep=(*key_columns, *kept, *as_names(latest)))

    if isinstance(terms, str | Path):
        terms = read_terms(terms)
    labelling = LabelSettings(
        model=str(model) if model else None,
        terms=() if terms is None else as_terms(terms),
        ner=str(ner) if ner else None,
        overrides=overrides,
        assertion=bool(assertion or by or omop),
        language=language,
        ner_labels=as_names(ner_labels),
        sentences=sentence,
    )

    table: Table
    if by:
        table = StatusTable(kept, by, _status_labels(labelling), latest or None, date_order)
    elif omop:
        table = _note_nlp_table(labelling, kept)
    else:
        own_attributes = labelling.own_attributes()
        added = _added_columns(reading, labelling, own_attributes)
        if note_text:
            added.append("note_text")
        if entity_ids or may_have_entities:
            added.extend(ENTITY_COLUMNS)
        hidden = () if entity_ids else ENTITY_COLUMNS
        table = MentionTable(kept, added, hidden, own_attributes)
    return Plan(reading, labelling, table)


def known_labels(labelling: LabelSettings) -> list[str]:
    """The labels that are known before any note is read, in the user's order.

    labelling: Has the term list, and the chosen labels of entities.
    """
    labels = [label_or_code(term.label, term.concept_id) for term in labelling.sought_terms]
    return list(dict.fromkeys([*labels, *labelling.ner_labels]))


def _check_date_options(by: str | None, latest: str | None, date_order: str | None) -> None:
    if latest and (not by or by == BY_NOTE):
        raise NegnapError("--latest chooses among a patient's notes. Name their column with --by.")
    if date_order and not latest:
        raise NegnapError("--date-order is for the dates of --latest. Name their column with that.")
    if date_order not in (None, *DATE_ORDERS):
        raise NegnapError(f"--date-order is {date_order!r}. Choose from {', '.join(DATE_ORDERS)}.")


def _split_off_read_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that are fields of `ReadOptions`, and the rest."""
    read_names = {field.name for field in fields(ReadOptions)}
    read_options = {name: value for name, value in options.items() if name in read_names}
    rest = {name: value for name, value in options.items() if name not in read_names}
    return read_options, rest


def _added_columns(
    reading: ReadOptions, labelling: LabelSettings, own_attributes: list[str]
) -> list[str]:
    """The columns that reading and labelling add to a table of mentions, in their order."""
    columns: list[str] = []
    if labelling.assertion:
        columns.extend(ASSERTION_COLUMNS)
    columns.extend(own_attributes)
    if any(term.concept_id for term in labelling.terms):
        columns.append("concept_id")
    if len(reading.text_columns) > 1:
        columns.append("column")
    if labelling.sentences:
        columns.append("sentence")
    return columns


def _status_labels(labelling: LabelSettings) -> list[str]:
    """As `known_labels`, but a term with neither a label nor a code is its own label."""
    labels = []
    first_spellings: dict[str, str] = {}
    for term in labelling.sought_terms:
        label = label_or_code(term.label, term.concept_id)
        if label == DEFAULT_LABEL:
            # Where the list spells one term in two ways, its mentions carry the first spelling.
            label = first_spellings.setdefault(term_key(term.text), term.text)
        labels.append(label)
    return list(dict.fromkeys([*labels, *labelling.ner_labels]))


def _note_nlp_table(labelling: LabelSettings, kept: list[str]) -> NoteNlpTable:
    concepts = [concept_number(term.concept_id) for term in labelling.sought_terms]
    if count := concepts.count(NO_CONCEPT):
        message = (
            f"{count:,} of the terms have no OMOP concept id, so their note_nlp_concept_id is 0. "
            "Give the term table a column `concept_id` of whole numbers."
        )
        warnings.warn(message, NegnapWarning, stacklevel=4)
    return NoteNlpTable(kept, f"{__version__}, model {labelling.model_name()}")
