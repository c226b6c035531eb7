"""Where a note's mentions come from: its own spans, a term list, or an NER pipeline."""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import accumulate, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import NegnapError, NegnapWarning
from ..formats.limits import MAX_NOTE_CHARS
from ..formats.term_files import read_terms
from ..lexicon import Lexicon
from ..lexicon.terms import TermList
from ..text.term_finder import TermFinder
from ..types import Range, Row

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

_NER_BATCH = 32


class MentionFinder:
    """Adds mentions to rows. A row's own spans are kept, then terms, then entities.

    A mention that overlaps one from an earlier source is left out. With neither `terms` nor
    `ner`, rows pass through as they are.

    terms: A term list's file, or the terms themselves.
    ner: A pipeline that sets entities, or its name or folder.
    labels: The labels of the entities to keep. With none, all are kept.
    is_model: Whether `ner` is the classifier's own pipeline. Then it reads only the rows that have
        no `spans`, and its components that label mentions are not run.
    lexicon: Gives the terms their language and the headings of sections.
    """

    def __init__(
        self,
        terms: str | Path | TermList | None = None,
        ner: "str | Path | Language | None" = None,
        labels: Sequence[str] = (),
        *,
        is_model: bool = False,
        lexicon: Lexicon | None = None,
    ) -> None:
        if isinstance(terms, str | Path):
            terms = read_terms(terms)
        self.terms = TermFinder(terms, lexicon) if terms else None
        self.ner = _load_ner(ner) if isinstance(ner, str | Path) else ner
        self._labels = set(labels)
        self._is_model = is_model
        if self.ner:
            self.ner.max_length = max(self.ner.max_length, MAX_NOTE_CHARS)
            _warn_of_unknown_labels(self.ner, labels)

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Find the mentions of some rows.

        rows: Rows with a `text`, and perhaps `spans` of their own. They are not changed.
        YIELDS: Each row again, in order, with its mentions in `spans`.
        """
        remaining = iter(rows)
        while batch := list(islice(remaining, _NER_BATCH)):
            if self.terms:
                batch = [_with_spans(row, self.terms(row["text"])) for row in batch]
            if self.ner:
                entities = self._entities(self.ner, batch)
                batch = list(map(_with_spans, batch, entities))
            yield from batch

    def _entities(self, ner: "Language", rows: list[Row]) -> list[list[Row]]:
        """The chosen entities of each row, as spans."""
        if self._is_model:
            texts = ["" if "spans" in row else row["text"] for row in rows]
            unneeded = _our_labelling_components(ner)
        else:
            texts = [row["text"] for row in rows]
            unneeded = []
        # Outside a memory zone, the vocabulary keeps every word that it has ever seen. Memory zones
        # came with spaCy 3.8.
        with ner.memory_zone() if hasattr(ner, "memory_zone") else nullcontext():
            docs = ner.pipe(texts, batch_size=_NER_BATCH, disable=unneeded)
            found = [_entity_spans(doc, ner) for doc in docs]
        if not self._labels:
            return found
        return [[span for span in spans if span["label"] in self._labels] for spans in found]


def sets_entities(nlp: "Language") -> bool:
    """Whether a pipeline finds mentions by itself.

    nlp: The pipeline. One of its components must set `doc.ents`.
    """
    for name, pipe in nlp.pipeline:
        # A span ruler does not declare it, and sets entities only if it is asked to.
        if "doc.ents" in nlp.get_pipe_meta(name).assigns or getattr(pipe, "annotate_ents", False):
            return True
    return False


def _entity_spans(doc: "Doc", ner: "Language") -> list[Row]:
    """A Doc's entities. One that `clinical_terms` set comes with all its labels and concepts."""
    terms_by_range = _clinical_terms(doc, ner)
    spans = []
    for entity in doc.ents:
        terms = terms_by_range.get((entity.start_char, entity.end_char), [])
        if any(term["label"] == entity.label_ for term in terms):
            spans.extend(terms)
        else:
            spans.append(_as_span(entity))
    return spans


def _clinical_terms(doc: "Doc", ner: "Language") -> dict[Range, list[Row]]:
    """The spans that the pipeline's `clinical_terms` components found, by their offsets."""
    terms_by_range: dict[Range, list[Row]] = {}
    for name in ner.pipe_names:
        if ner.get_pipe_meta(name).factory != "clinical_terms":
            continue
        for term in doc.spans.get(ner.get_pipe_config(name)["spans_key"], ()):
            span = _as_span(term)
            if term.kb_id_:
                span["concept_id"] = term.kb_id_
            span["term"] = term.id_
            terms_by_range.setdefault((term.start_char, term.end_char), []).append(span)
    return terms_by_range


def _as_span(entity: "Span") -> Row:
    span: Row = {"start": entity.start_char, "end": entity.end_char, "label": entity.label_}
    if entity_id := entity.id_ or entity[0].ent_id_:
        span["ent_id"] = entity_id
    if entity.kb_id_:
        span["kb_id"] = entity.kb_id_
    return span


def _our_labelling_components(nlp: "Language") -> list[str]:
    """The names of the pipeline's components that are from this package and set no entities."""
    names = []
    for name, pipe in nlp.pipeline:
        is_ours = type(pipe).__module__.startswith("spacy_negnap.")
        if is_ours and "doc.ents" not in nlp.get_pipe_meta(name).assigns:
            names.append(name)
    return names


def _warn_of_unknown_labels(ner: "Language", chosen: Sequence[str]) -> None:
    known = {label for labels in ner.pipe_labels.values() for label in labels}
    unknown = [label for label in chosen if label not in known]
    if known and unknown:
        message = f"No component of the pipeline lists the label {', '.join(unknown)}."
        warnings.warn(f"{message} Check its spelling and case.", NegnapWarning, stacklevel=1)


def _load_ner(name: str | Path) -> "Language":
    import spacy

    try:
        return spacy.load(name)
    except (OSError, ValueError) as error:
        raise NegnapError(
            f"--ner {name} could not be loaded. Give an installed spaCy pipeline or its folder. "
            f"spaCy says: {error}"
        ) from None


def _with_spans(row: Row, found: Sequence[Row]) -> Row:
    """A copy of the row, with those of the `found` spans that overlap none of the row's own."""
    given = row.get("spans", [])
    taken = sorted((span["start"], span["end"]) for span in given)
    # `furthest_end[n]` is how far the first n of the taken ranges reach.
    furthest_end = list(accumulate((end for _, end in taken), max, initial=0))
    free = []
    for span in found:
        count_starting_before_its_end = bisect_left(taken, (span["end"],))
        if furthest_end[count_starting_before_its_end] <= span["start"]:
            free.append(span)
    if not free:
        return {**row, "spans": given}
    return {**row, "spans": sorted([*given, *free], key=lambda span: span["start"])}
