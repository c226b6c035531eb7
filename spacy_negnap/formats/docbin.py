"""spaCy's DocBin: entities and span groups become mentions."""

import zlib
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

from ..lang import DEFAULT_LANGUAGE
from ..types import (
    ATTRIBUTES,
    NEGATED,
    OTHER_SENSE,
    Assertion,
    Decision,
    Row,
    scored_attributes,
    span_field,
)
from .docs import row_to_doc
from .limits import MAX_UNPACKED_BYTES, over_limit
from .rows import ReadOptions, Records, checked, gold_labels
from .sources import Source, refusing

if TYPE_CHECKING:
    from spacy.tokens import Doc

LIMITS = {"characters": 50_000_000}


def read_docbin(source: Source, options: ReadOptions) -> Records:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    errors = (zlib.error, ValueError, KeyError, TypeError)
    problem, fix = "this is not a DocBin, or it is damaged", "Save it with DocBin.to_disk."
    with source.seekable() as stream, refusing(errors, source.name, problem, fix):
        unpacker, size = zlib.decompressobj(), 0
        while block := stream.read(1 << 16):
            size += len(unpacker.decompress(block))
            if size > MAX_UNPACKED_BYTES:
                raise over_limit(source.name, None, MAX_UNPACKED_BYTES, "bytes", "Split it up.")
        stream.seek(0)
        docs = DocBin(store_user_data=True).from_bytes(stream.read())
    for number, doc in enumerate(docs.get_docs(Vocab()), 1):
        yield checked(_to_row(doc, options), source.name, f"doc {number}")


def _to_row(doc: "Doc", options: ReadOptions) -> Row:
    if span_key := options.span_key:
        groups = [doc.ents if span_key == "ents" else doc.spans.get(span_key, ())]
    else:
        groups = [doc.ents, *(doc.spans[key] for key in doc.spans if key != "negation_cues")]
    found = {(s.start_char, s.end_char, s.label_) for group in groups for s in group if len(s)}
    spans = []
    stored: dict[Any, Any] = doc.user_data
    extensions = dict.fromkeys(key[1] for key in stored if isinstance(key, tuple) and len(key) > 3)
    attributes = (*ATTRIBUTES, OTHER_SENSE, *options.attributes, *scored_attributes(extensions))
    for start, end, label in sorted(found):
        span: Row = {"start": start, "end": end, **({"label": label} if label else {})}
        # Read from user_data, so that no extension has to be registered.
        values = {name: stored.get(("._.", name, start, end)) for name in attributes}
        span |= gold_labels(values, attributes)
        spans.append(span)
    row = {"id": stored.get("id"), "text": doc.text}
    has_mentions = spans or doc.spans or doc.has_annotation("ENT_IOB")
    return {**row, "spans": spans} if has_mentions else row


def write(rows: Iterable[Row], file: IO[bytes], language: str = DEFAULT_LANGUAGE) -> None:
    import spacy
    from spacy.tokens import DocBin

    from ..extensions.mentions import MentionExtensions

    nlp, docs = spacy.blank(language), DocBin(store_user_data=True)
    for row in rows:
        spans = row["spans"]
        names = scored_attributes(spans[0]) if spans else [NEGATED]
        found = [Assertion({n: _decision(s, n) for n in names}, s.get("section")) for s in spans]
        cues = [d.cue for assertion in found for d in assertion.decisions.values() if d.cue]
        doc = row_to_doc(nlp, row, also_align=[{"start": cue[0], "end": cue[1]} for cue in cues])
        ranges = [(span["start"], span["end"]) for span in spans]
        MentionExtensions({n: n for n in names}).write(doc, row["text"], ranges, found, "annotate")
        stored: dict[Any, Any] = doc.user_data
        stored["id"] = str(row["id"])
        stored.update({name: row[name] for name in ("column", "kept") if name in row})
        for span in spans:
            for name, value in gold_labels(span).items():
                stored["._.", name, span["start"], span["end"]] = value
        docs.add(doc)
    file.write(docs.to_bytes())


def _decision(span: Row, attribute: str) -> Decision:
    score, cue = span[span_field(attribute, "score")], span[span_field(attribute, "cue")]
    return Decision(span[attribute], score, cue and (cue["start"], cue["end"]))
