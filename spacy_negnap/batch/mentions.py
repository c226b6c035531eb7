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
    `ner`, rows pass through as they are. `labels` chooses among the entities. With `is_model`,
    `ner` is the classifier's own pipeline, and reads only the rows that have no `spans`.
    `lexicon` gives the terms their language and the headings of sections.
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
        self._labels, self._is_model = set(labels), is_model
        if self.ner:
            self.ner.max_length = max(self.ner.max_length, MAX_NOTE_CHARS)
            _check_labels(self.ner, labels)

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Each row again, in order, with its mentions in `spans`. The input is not changed."""
        remaining = iter(rows)
        while batch := list(islice(remaining, _NER_BATCH)):
            if self.terms:
                batch = [_with_spans(row, self.terms(row["text"])) for row in batch]
            if self.ner:
                texts = ["" if self._is_model and "spans" in row else row["text"] for row in batch]
                entities = self._entities(self.ner, texts)
                batch = [_with_spans(*pair) for pair in zip(batch, entities, strict=True)]
            yield from batch

    def _entities(self, ner: "Language", texts: list[str]) -> list[list[Row]]:
        unneeded = _own_assessors(ner) if self._is_model else []
        # Outside a memory zone (spaCy 3.8), the vocabulary keeps every word that it has ever seen.
        with getattr(ner, "memory_zone", nullcontext)():
            docs = ner.pipe(texts, batch_size=_NER_BATCH, disable=unneeded)
            found = [_mentions(doc, ner) for doc in docs]
        return [[s for s in row if not self._labels or s["label"] in self._labels] for row in found]


def _mentions(doc: "Doc", ner: "Language") -> list[Row]:
    """The entities. One that `clinical_terms` set comes with all its labels and concepts."""
    listed: dict[Range, list[Row]] = {}
    for name in ner.pipe_names:
        if ner.get_pipe_meta(name).factory == "clinical_terms":
            for span in doc.spans.get(ner.get_pipe_config(name)["spans_key"], ()):
                listed.setdefault((span.start_char, span.end_char), []).append(_as_term_span(span))
    mentions = []
    for entity in doc.ents:
        terms = listed.get((entity.start_char, entity.end_char), [])
        is_term = any(term["label"] == entity.label_ for term in terms)
        mentions += terms if is_term else [_as_span(entity)]
    return mentions


def _as_term_span(span: "Span") -> Row:
    concept = {"concept_id": span.kb_id_} if span.kb_id_ else {}
    return {**_as_span(span), **concept, "term": span.id_}


def _as_span(entity: "Span") -> Row:
    ids = {"ent_id": entity.id_ or entity[0].ent_id_, "kb_id": entity.kb_id_}
    place = {"start": entity.start_char, "end": entity.end_char, "label": entity.label_}
    return place | {name: value for name, value in ids.items() if value}


def sets_entities(nlp: "Language") -> bool:
    return any(
        "doc.ents" in nlp.get_pipe_meta(name).assigns or getattr(pipe, "annotate_ents", False)
        for name, pipe in nlp.pipeline
    )


def _own_assessors(nlp: "Language") -> list[str]:
    ours = f"{__name__.partition('.')[0]}."
    names = [name for name, pipe in nlp.pipeline if type(pipe).__module__.startswith(ours)]
    return [name for name in names if "doc.ents" not in nlp.get_pipe_meta(name).assigns]


def _check_labels(ner: "Language", chosen: Sequence[str]) -> None:
    known = {label for labels in ner.pipe_labels.values() for label in labels}
    if known and (unknown := [label for label in chosen if label not in known]):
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
    given = row.get("spans", [])
    taken = sorted((span["start"], span["end"]) for span in given)
    reach = list(accumulate((end for _, end in taken), max, initial=0))
    free = [span for span in found if reach[bisect_left(taken, (span["end"],))] <= span["start"]]
    spans = sorted([*given, *free], key=lambda span: span["start"]) if free else given
    return {**row, "spans": spans}
