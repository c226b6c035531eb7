"""From a mention row to a Doc."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from ..types import DEFAULT_LABEL, Row

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

SPAN_KEY = "mentions"


def row_to_doc(nlp: "Language", row: Row, *, also_align: Iterable[Row] = ()) -> "Doc":
    """Tokenize a row, with its spans in order in `doc.spans["mentions"]`.

    A token is split wherever a span starts or ends inside it, so every offset is exact.

    nlp: The pipeline whose tokenizer is used. None of its components is run.
    row: A row with `text`, and perhaps `spans`.
    also_align: Further spans, such as cues, at whose `start` and `end` tokens are split too.
    """
    spans = row.get("spans", [])
    doc = _split_tokens_at_spans(nlp.make_doc(row["text"]), [*spans, *also_align])
    mentions = [
        doc.char_span(span["start"], span["end"], label=span.get("label") or DEFAULT_LABEL)
        for span in spans
    ]
    # `char_span` never gives None here, since every offset is now at the edge of a token.
    doc.spans[SPAN_KEY] = cast("list[Span]", mentions)
    return doc


def _split_tokens_at_spans(doc: "Doc", spans: list[Row]) -> "Doc":
    from spacy.tokens import Doc

    if all(doc.char_span(span["start"], span["end"]) is not None for span in spans):
        return doc
    span_starts = {span["start"] for span in spans}
    span_ends = {span["end"] for span in spans}
    span_edges = span_starts | span_ends
    text = doc.text
    words: list[str] = []
    spaces: list[bool] = []
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        has_space = bool(token.whitespace_)
        cuts = [start, *(offset for offset in range(start + 1, end) if offset in span_edges), end]
        if has_space and (end in span_starts or end + 1 in span_ends):
            # A span can begin or end with a space only if that space is a token.
            cuts.append(end + 1)
            has_space = False
        for left, right in pairwise(cuts):
            words.append(text[left:right])
            spaces.append(False)
        spaces[-1] = has_space
    return Doc(doc.vocab, words=words, spaces=spaces)
