"""The corpus reader for `spacy train`. spaCy's own gives the classifier no mentions."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import filter_spans

from ..errors import InputError, NegnapError
from ..extensions.mentions import MentionExtensions
from ..formats import read_rows
from ..formats.docs import SPAN_KEY, row_to_doc
from ..formats.rows import gold_labels
from ..types import NEGATED, Row


def create_mentions_reader(
    path: Path | None, gold_mentions: bool, shuffle: bool
) -> Callable[[Language], Iterator[Example]]:
    """Read any labelled format.

    With `gold_mentions` the predicted Docs get the gold spans, unlabelled, so that the score is
    the classifier's alone. Switch it off to train or score an entity recognizer beside it.
    """
    if path is None:
        raise NegnapError("A corpus has no path. Pass --paths.train and --paths.dev.")
    return partial(_examples, Path(path), gold_mentions, shuffle)


def _examples(path: Path, gold_mentions: bool, shuffle: bool, nlp: Language) -> Iterator[Example]:
    rows = list(read_rows(path))
    if not any(gold_labels(span) for row in rows for span in row.get("spans", ())):
        fix = 'Give each span "negated": true or false; save a DocBin with store_user_data=True.'
        raise InputError(path, None, "no mention in it has a label", fix)
    if shuffle:
        random.shuffle(rows)
    for row in rows:
        if row["text"].strip():
            yield row_to_example(nlp, row, gold_mentions=gold_mentions)


def row_to_example(nlp: Language, row: Row, *, gold_mentions: bool = True) -> Example:
    reference = row_to_doc(nlp, row)
    spans = reference.spans[SPAN_KEY]
    reference.ents = filter_spans(spans)
    if gold_mentions:
        predicted = reference.copy()
    else:
        words, spaces = [t.text for t in reference], [bool(t.whitespace_) for t in reference]
        predicted = Doc(nlp.vocab, words=words, spaces=spaces)
    for span, given in zip(spans, row.get("spans", ()), strict=True):
        for attribute, label in {NEGATED: None, **gold_labels(given)}.items():
            MentionExtensions({attribute: attribute}).ensure()
            span._.set(attribute, label)
        if isinstance(cue := given.get("cue"), dict):
            span._.negation_cue_offsets = cue["start"], cue["end"]
    return Example(predicted, reference)
