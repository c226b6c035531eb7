"""The corpus reader for `spacy train`. spaCy's own gives the classifier no mentions."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans

from ..errors import InputError, NegnapError
from ..extensions.mentions import MentionExtensions
from ..formats import read_rows
from ..formats.rows import gold_labels
from ..formats.spacy_docs import SPAN_KEY, row_to_doc
from ..types import NEGATED, Row


def create_mentions_reader(
    path: Path | None, gold_mentions: bool, shuffle: bool
) -> Callable[[Language], Iterator[Example]]:
    """Make the function that gives `spacy train` a corpus's Examples.

    path: Labelled mentions, in any format that the package reads.
    gold_mentions: Whether the predicted Docs get the gold spans, unlabelled, so that the score is
        the classifier's alone. Switch it off to train or score an entity recognizer too.
    shuffle: Whether to shuffle the rows each time that they are read.
    """
    if path is None:
        raise NegnapError("A corpus has no path. Pass --paths.train and --paths.dev.")
    return partial(_read_examples, Path(path), gold_mentions, shuffle)


def _read_examples(
    path: Path, gold_mentions: bool, shuffle: bool, nlp: Language
) -> Iterator[Example]:
    rows = list(read_rows(path))
    if not any(_has_label(row) for row in rows):
        fix = 'Give each span "negated": true or false; save a DocBin with store_user_data=True.'
        raise InputError(path, None, "no mention in it has a label", fix)
    if shuffle:
        random.shuffle(rows)
    for row in rows:
        if row["text"].strip():
            yield row_to_example(nlp, row, gold_mentions=gold_mentions)


def _has_label(row: Row) -> bool:
    return any(gold_labels(span) for span in row.get("spans", ()))


def row_to_example(nlp: Language, row: Row, *, gold_mentions: bool = True) -> Example:
    """Make an Example whose reference Doc has a row's mentions, labels and cues.

    nlp: The pipeline whose tokenizer and vocabulary the Docs get.
    row: A text with labelled `spans`.
    gold_mentions: Whether the predicted Doc has the mentions too, without their labels.
    """
    reference = row_to_doc(nlp, row)
    mentions = reference.spans[SPAN_KEY]
    reference.ents = filter_spans(mentions)
    # The predicted Doc is made before the labels are set, so that it has none.
    if gold_mentions:
        predicted = reference.copy()
    else:
        words = [token.text for token in reference]
        spaces = [bool(token.whitespace_) for token in reference]
        predicted = Doc(nlp.vocab, words=words, spaces=spaces)
    for mention, span in zip(mentions, row.get("spans", ()), strict=True):
        _set_labels(mention, span)
    return Example(predicted, reference)


def _set_labels(mention: Span, span: Row) -> None:
    # None marks a mention that has no label for negation.
    labels = {NEGATED: None, **gold_labels(span)}
    for attribute, label in labels.items():
        MentionExtensions({attribute: attribute}).ensure()
        mention._.set(attribute, label)
    cue = span.get("cue")
    if isinstance(cue, dict):
        mention._.negation_cue_offsets = (cue["start"], cue["end"])
