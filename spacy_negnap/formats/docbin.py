"""spaCy's DocBin, whose entities and span groups are mentions.

spaCy stores the value of a span's extension in `doc.user_data`, under the key
`("._.", name, start, end)`. Labels are read from there, so no extension has to be registered.
"""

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
from .limits import MAX_UNPACKED_BYTES, over_limit
from .rows import ReadOptions, RowStream, check_row, gold_labels, ranges_of
from .sources import Source, as_input_error
from .spacy_docs import row_to_doc

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

#: A DocBin is built in memory, so the notes in one output are limited.
LIMITS = {"characters": 50_000_000}


def read_docbin(source: Source, options: ReadOptions) -> RowStream:
    """Read each Doc as a row, with the labels that its spans' extensions hold.

    source: The open file, which is read whole.
    options: The user's reading options. `span_key` and `attributes` apply here.
    """
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    errors = (zlib.error, ValueError, KeyError, TypeError)
    problem = "this is not a DocBin, or it is damaged"
    with (
        source.seekable() as stream,
        as_input_error(errors, source.name, problem, "Save it with DocBin.to_disk."),
    ):
        _check_size(stream, source.name)
        stream.seek(0)
        docs = DocBin(store_user_data=True).from_bytes(stream.read())
    for number, doc in enumerate(docs.get_docs(Vocab()), 1):
        yield check_row(_doc_to_row(doc, options), source.name, f"doc {number}")


def _check_size(stream: IO[bytes], source: str) -> None:
    """Measure the unpacked size block by block, before spaCy unpacks everything at once."""
    decompressor = zlib.decompressobj()
    size = 0
    while block := stream.read(1 << 16):
        size += len(decompressor.decompress(block))
        if size > MAX_UNPACKED_BYTES:
            raise over_limit(source, None, MAX_UNPACKED_BYTES, "bytes", "Split it up.")


def _doc_to_row(doc: "Doc", options: ReadOptions) -> Row:
    user_data: dict[Any, Any] = doc.user_data
    attributes = (*ATTRIBUTES, OTHER_SENSE, *options.attributes, *_scored_extensions(user_data))
    spans = []
    for start, end, label in _mentions(doc, options.span_key):
        span: Row = {"start": start, "end": end}
        if label:
            span["label"] = label
        values = {name: user_data.get(("._.", name, start, end)) for name in attributes}
        span.update(gold_labels(values, attributes))
        spans.append(span)
    row = {"id": user_data.get("id"), "text": doc.text}
    # A Doc that was searched and has no mentions gets empty `spans`. One never searched gets none.
    if spans or doc.spans or doc.has_annotation("ENT_IOB"):
        row["spans"] = spans
    return row


def _scored_extensions(user_data: dict[Any, Any]) -> list[str]:
    """The attributes for which a model has stored its decisions in a Doc."""
    extension_keys = [key for key in user_data if isinstance(key, tuple) and len(key) >= 4]
    return scored_attributes(dict.fromkeys(name for _, name, *_ in extension_keys))


def _mentions(doc: "Doc", span_key: str | None) -> list[tuple[int, int, str]]:
    """The start, end and label of each distinct mention, in order."""
    if span_key == "ents":
        spans = list(doc.ents)
    elif span_key:
        spans = list(doc.spans.get(span_key, ()))
    else:
        spans = list(doc.ents)
        for key, group in doc.spans.items():
            if key != "negation_cues":
                spans.extend(group)
    return sorted({(span.start_char, span.end_char, span.label_) for span in spans if len(span)})


def write(rows: Iterable[Row], file: IO[bytes], language: str = DEFAULT_LANGUAGE) -> None:
    """Write labelled rows as a DocBin, with the extensions that the pipeline component would set.

    rows: Rows whose spans have a model's decisions, scores and cues.
    file: An open binary file.
    language: The code of the language whose tokenizer is used.
    """
    import spacy
    from spacy.tokens import DocBin

    nlp = spacy.blank(language)
    docs = DocBin(store_user_data=True)
    for row in rows:
        docs.add(_labelled_doc(nlp, row))
    file.write(docs.to_bytes())


def _labelled_doc(nlp: "Language", row: Row) -> "Doc":
    from ..extensions.mentions import MentionExtensions

    spans = row["spans"]
    attributes = scored_attributes(spans[0]) if spans else [NEGATED]
    assertions = []
    cues = []
    for span in spans:
        decisions = {attribute: _decision(span, attribute) for attribute in attributes}
        assertions.append(Assertion(decisions, span.get("section")))
        cues += [decision.cue for decision in decisions.values() if decision.cue]
    doc = row_to_doc(nlp, row, also_align=[{"start": start, "end": end} for start, end in cues])
    extensions = MentionExtensions({attribute: attribute for attribute in attributes})
    extensions.write(doc, row["text"], ranges_of(row), assertions, "annotate")

    user_data: dict[Any, Any] = doc.user_data
    user_data["id"] = str(row["id"])
    for name in ("column", "kept"):
        if name in row:
            user_data[name] = row[name]
    # A span may also have come with labels for attributes that the model does not decide.
    for span in spans:
        for name, value in gold_labels(span).items():
            user_data["._.", name, span["start"], span["end"]] = value
    return doc


def _decision(span: Row, attribute: str) -> Decision:
    score = span[span_field(attribute, "score")]
    cue = span[span_field(attribute, "cue")]
    cue_range = (cue["start"], cue["end"]) if cue else None
    return Decision(span[attribute], score, cue_range)
