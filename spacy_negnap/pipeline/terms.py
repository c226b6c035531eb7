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
from .doc_text import text_of
from .storage import StoredAsFiles
from .user_lexicon import UserLexicon

FORMAT_VERSION = 1
_TERMS_FILE = "terms.json"


class ClinicalTerms(StoredAsFiles, Pipe):
    """Finds a list's terms as `negnap annotate --terms` does, and sets them as entities.

    name: Its name in the pipeline.
    terms: A file's path, or the terms themselves.
    spans_key: The span group that gets every match, even a term's second label or a match that an
        earlier entity overlaps.
    lexicon: The user's own headings: a path, a dict of phrases by label, or a list.
    language: The pipeline's language code. None means English.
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
        self.name = name
        self.spans_key = spans_key
        self.user_lexicon = UserLexicon(lexicon, default_cues=True, language=language)
        self._terms_setting = terms
        # A file is not read until first use. A pipeline that is loaded on another machine may lack
        # the file, and uses the terms that were saved with it.
        self._terms = None if isinstance(terms, str | Path) else as_terms(terms or [])
        self._finder: TermFinder | None = None

    @property
    def terms(self) -> list[Term]:
        """The terms. Their file is read now if it has not been."""
        if self._terms is None:
            self._terms = as_terms(read_terms(str(self._terms_setting)))
        return self._terms

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that it can give, in alphabetical order."""
        # spaCy asks for these while it loads a pipeline, when the list's file may be gone.
        if self._terms is None and not Path(str(self._terms_setting)).is_file():
            return ()
        return tuple(sorted({term.label for term in self.terms if not term.excluded}))

    def add_terms(self, terms: str | Path | TermList) -> None:
        """Add more terms. They are saved with the pipeline.

        terms: A file's path, or the terms themselves.
        """
        added = as_terms(read_terms(terms) if isinstance(terms, str | Path) else terms)
        self._terms = self.terms + added
        self._finder = None

    def __call__(self, doc: Doc) -> Doc:
        """Find the terms in a Doc, and give the Doc back.

        doc: The Doc. Its earlier entities stay, and a token that holds a term may be split.
        """
        if self._finder is None:
            if not self.terms:
                fix = 'Add it with config={"terms": ["fever", "cough"]}, or with a file\'s path.'
                raise NegnapError(f"{self.name}: it has no terms. {fix}")
            self._finder = TermFinder(self.terms, self.user_lexicon.lexicon)
        matches = self._finder(text_of(doc))
        edges = {match["start"] for match in matches} | {match["end"] for match in matches}
        _split_tokens(doc, edges)
        spans = [_to_span(doc, match) for match in matches]
        doc.spans[self.spans_key] = spans
        in_entities = {token.i for entity in doc.ents for token in entity}
        outside = [span for span in spans if in_entities.isdisjoint(range(span.start, span.end))]
        doc.ents = [*doc.ents, *filter_spans(outside)]
        return doc

    def to_files(self, exclude: Collection[str]) -> dict[str, bytes]:
        files = super().to_files(exclude)
        if "terms" not in exclude:
            rows = [
                [term.text, term.label, term.concept_id, term.sections, term.excluded]
                for term in self.terms
            ]
            saved = {
                "format": FORMAT_VERSION,
                "setting": _digest(self._terms_setting),
                "sha256": _digest(rows),
                "terms": rows,
            }
            files[_TERMS_FILE] = json.dumps(saved).encode()
        return files

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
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
        # A setting that differs from the saved one is an override to `spacy.load`, and wins.
        if self._terms_setting is None or saved.get("setting") == _digest(self._terms_setting):
            self._terms = [
                Term(text, label, concept_id, tuple(sections), excluded)
                for text, label, concept_id, sections, excluded in saved["terms"]
            ]


def _to_span(doc: Doc, match: Row) -> Span:
    span = doc.char_span(
        match["start"],
        match["end"],
        match["label"],
        kb_id=match.get("concept_id", ""),
        alignment_mode="expand",
        span_id=match["term"],
    )
    assert span is not None
    return span


def _split_tokens(doc: Doc, edges: Iterable[int]) -> None:
    """Cut "-fever" and "2.cough", so that an entity is the term alone and leaves its cue outside.

    `edges` are the character offsets at which the matches start and end. In a Doc that has tags, a
    parse or span groups, tokens stay whole, since splitting would spoil that annotation.
    """
    cuts = _cuts_by_token(doc, edges)
    if not cuts or any(doc.spans.values()):
        return
    if any(doc.has_annotation(attribute) for attribute in ("TAG", "POS", "DEP")):
        return

    # Splitting resets the sentence starts, so they are put back afterwards.
    sentence_starts = {token.idx: token.is_sent_start for token in doc}
    new_token_is_start = False if doc.has_annotation("SENT_START") else None
    with doc.retokenize() as retokenizer:
        for index, offsets in cuts.items():
            token = doc[index]
            parts = [token.text[start:end] for start, end in pairwise([0, *offsets, len(token)])]
            own_heads = [(token, part_index) for part_index in range(len(parts))]
            retokenizer.split(token, parts, own_heads)  # type: ignore[arg-type]
    for token in doc:
        token.is_sent_start = sentence_starts.get(token.idx, new_token_is_start)


def _cuts_by_token(doc: Doc, edges: Iterable[int]) -> dict[int, list[int]]:
    """By a token's index, the offsets in its text to cut it at. An entity's tokens are not cut."""
    table: Any = doc.to_array(["IDX", "LENGTH"])
    starts, lengths = table.reshape(-1, 2).T.tolist()
    cuts: dict[int, list[int]] = {}
    for edge in sorted(edges):
        index = bisect_right(starts, edge) - 1
        offset = edge - starts[index]
        if 0 < offset < lengths[index] and not doc[index].ent_type:
            cuts.setdefault(index, []).append(offset)
    return cuts


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str, sort_keys=True).encode()).hexdigest()


def _damaged(source: str | Path) -> InputError:
    fix = "Copy or save the pipeline again. To change its terms, use the `terms` setting."
    return InputError(Path(source) / _TERMS_FILE, None, "this file is damaged or edited", fix)
