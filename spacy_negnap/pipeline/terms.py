"""The `clinical_terms` component."""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Collection, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..errors import InputError, NegnapError
from ..formats.term_files import Term, read_terms
from ..lexicon.terms import TermList, as_terms
from ..ml.network_files import Files, check_format
from ..text.term_finder import TermFinder
from ..types import LexiconSetting, Row
from .base import StoredAsFiles
from .doc_text import text_of
from .user_lexicon import UserLexicon

FORMAT_VERSION = 1
_TERMS_FILE = "terms.json"


class ClinicalTerms(StoredAsFiles, Pipe):
    """Finds a list's terms as `negnap annotate --terms` does, and sets them as entities.

    `terms` is a file's path, or the terms themselves. `doc.spans[spans_key]` gets every match, also
    a term's second label and one that an earlier entity overlaps. `lexicon` adds headings.
    """

    def __init__(
        self,
        name: str = "clinical_terms",
        *,
        terms: str | Path | TermList | None = None,
        spans_key: str = "clinical_terms",
        lexicon: LexiconSetting = None,
        language: str | None = None,
    ) -> None:
        self.name, self.spans_key, self._setting = name, spans_key, terms
        self.user_lexicon = UserLexicon(lexicon, True, language)
        # A file is read at first use: on another machine the saved terms stand in for it.
        self._terms = None if isinstance(terms, str | Path) else as_terms(terms or [])
        self._finder: TermFinder | None = None

    @property
    def terms(self) -> list[Term]:
        if self._terms is None:
            self._terms = as_terms(read_terms(str(self._setting)))
        return self._terms

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy asks for these while it loads a pipeline, when the list's file may be gone."""
        is_at_hand = self._terms is not None or Path(str(self._setting)).is_file()
        terms = self.terms if is_at_hand else []
        return tuple(sorted({term.label for term in terms if not term.excluded}))

    def add_terms(self, terms: str | Path | TermList) -> None:
        """Add a file's terms, or a list of them. They are saved with the pipeline."""
        added = as_terms(read_terms(terms) if isinstance(terms, str | Path) else terms)
        self._terms, self._finder = self.terms + added, None

    def __call__(self, doc: Doc) -> Doc:
        if self._finder is None:
            if not self.terms:
                fix = 'Add it with config={"terms": ["fever", "cough"]}, or with a file\'s path.'
                raise NegnapError(f"{self.name}: it has no terms. {fix}")
            self._finder = TermFinder(self.terms, self.user_lexicon.lexicon)
        found = self._finder(text_of(doc))
        _split_tokens(doc, {row[edge] for row in found for edge in ("start", "end")})
        spans = [_span(doc, row) for row in found]
        doc.spans[self.spans_key] = spans
        taken = {token.i for entity in doc.ents for token in entity}
        free = [span for span in spans if taken.isdisjoint(range(span.start, span.end))]
        doc.ents = [*doc.ents, *filter_spans(free)]
        return doc

    def to_files(self, exclude: Collection[str]) -> dict[str, bytes]:
        files = super().to_files(exclude)
        if "terms" not in exclude:
            rows = [[t.text, t.label, t.concept_id, t.sections, t.excluded] for t in self.terms]
            saved = {"format": FORMAT_VERSION, "setting": _digest(self._setting)}
            content = {**saved, "sha256": _digest(rows), "terms": rows}
            files[_TERMS_FILE] = json.dumps(content).encode()
        return files

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        """Use the saved terms, unless the setting names others, as an override to `spacy.load`."""
        super().from_files(files, source, exclude)
        self._finder = None
        if "terms" in exclude or _TERMS_FILE not in files:
            return
        try:
            saved = json.loads(files[_TERMS_FILE])
            version = int(saved["format"])
        except (KeyError, TypeError, ValueError):
            raise _damaged(source) from None
        check_format(version, FORMAT_VERSION, source)
        if saved.get("sha256") != _digest(saved.get("terms")):
            raise _damaged(source)
        if self._setting is None or saved.get("setting") == _digest(self._setting):
            self._terms = [
                Term(text, label, concept_id, tuple(sections), excluded)
                for text, label, concept_id, sections, excluded in saved["terms"]
            ]


def _span(doc: Doc, row: Row) -> Span:
    ids = {"kb_id": row.get("concept_id", ""), "span_id": row["term"]}
    span = doc.char_span(row["start"], row["end"], row["label"], alignment_mode="expand", **ids)
    assert span is not None
    return span


def _split_tokens(doc: Doc, edges: Iterable[int]) -> None:
    """Cut "-fever" and "2.cough", so that an entity is the term alone and leaves its cue outside.

    Tokens that already have tags, a parse or span groups stay whole, since those would be spoiled.
    """
    places: Any = doc.to_array(["IDX", "LENGTH"])
    starts, lengths = places.reshape(-1, 2).T.tolist()
    cuts: dict[int, list[int]] = {}
    for edge in sorted(edges):
        index = bisect_right(starts, edge) - 1
        if 0 < edge - starts[index] < lengths[index] and not doc[index].ent_type:
            cuts.setdefault(index, []).append(edge - starts[index])
    if not cuts or any(map(doc.has_annotation, ("TAG", "POS", "DEP"))) or any(doc.spans.values()):
        return
    sentence_starts = {token.idx: token.is_sent_start for token in doc}
    inside = False if doc.has_annotation("SENT_START") else None
    with doc.retokenize() as retokenizer:
        for index, offsets in cuts.items():
            token = doc[index]
            parts = [token.text[a:b] for a, b in pairwise([0, *offsets, len(token)])]
            retokenizer.split(token, parts, [(token, place) for place in range(len(parts))])
    for token in doc:  # Splitting resets them.
        token.is_sent_start = sentence_starts.get(token.idx, inside)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str, sort_keys=True).encode()).hexdigest()


def _damaged(source: str | Path) -> InputError:
    fix = "Copy or save the pipeline again. To change its terms, use the `terms` setting."
    return InputError(Path(source) / _TERMS_FILE, None, "this file is damaged or edited", fix)
