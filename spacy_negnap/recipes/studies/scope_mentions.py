"""Measure scopes on clinical text: as labels for mentions, by the classifier, and by our labels."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import spacy
from spacy.language import Language
from spacy.tokens import Span, Token

from ...datasets.corpora import is_reserved, read_notes
from ...extensions.negations import set_negations_from_json
from ...formats.rows import ranges_of
from ...formats.spacy_docs import SPAN_KEY, row_to_doc
from ...lexicon import NEGATING_LABELS
from ...lexicon.terms import TermMatcher
from ...pipeline.classifier import NegationClassifier
from ...pipeline.scope import aligned_sentences
from ...scoring.mentions import score_labels
from ...scoring.starsem import score_sentences
from ...types import Range, Row


class _NegatedLabels(NamedTuple):
    """Whether one mention is negated by each source, and whether its own words hold a cue."""

    gold: bool
    by_scope: bool
    by_classifier: bool
    holds_cue: bool


def score_mentions_by_scope(nlp: Language, rows: Iterable[Row]) -> dict[str, float]:
    """Score the rule that a mention is negated when its last word is in a scope, or is a cue.

    nlp: A pipeline with `negation_scope`.
    rows: Rows whose spans all say whether they are `negated`.
    RETURNS: What `score_labels` gives, and three more figures. `own_negation` counts the false
        alarms that hold a cue themselves, such as "afebrile". `plain_f1` and `classifier_f1` are
        the F1 of this rule and of the bundled classifier, on the mentions that hold no cue.
    """
    mentions = list(_label_mentions(nlp, rows))
    gold = [mention.gold for mention in mentions]
    scores = score_labels(gold, [mention.by_scope for mention in mentions]).to_dict()
    false_alarms = [mention for mention in mentions if mention.by_scope and not mention.gold]
    plain = [mention for mention in mentions if not mention.holds_cue]
    plain_gold = [mention.gold for mention in plain]
    return scores | {
        "own_negation": sum(1 for mention in false_alarms if mention.holds_cue),
        "plain_f1": score_labels(plain_gold, [mention.by_scope for mention in plain]).f1,
        "classifier_f1": score_labels(plain_gold, [mention.by_classifier for mention in plain]).f1,
    }


def _label_mentions(nlp: Language, rows: Iterable[Row]) -> Iterator[_NegatedLabels]:
    classifier = _bundled_classifier(nlp)
    docs_with_rows = ((row_to_doc(nlp, row), row) for row in rows)
    for doc, row in nlp.pipe(docs_with_rows, as_tuples=True):
        cue_tokens: set[int] = set()
        for negation in doc._.negations:
            cue_tokens.update(token.i for span in negation.cue for token in span)
        (assessments,) = classifier.assess([(row["text"], ranges_of(row))])
        spans = doc.spans[SPAN_KEY]
        for span, gold, assessment in zip(spans, row["spans"], assessments, strict=True):
            last_word = _last_word(span)
            matches = classifier.lexicon.find(row["text"], gold["start"], gold["end"])
            yield _NegatedLabels(
                gold=gold["negated"],
                by_scope=last_word._.in_negation_scope or last_word.i in cue_tokens,
                by_classifier=assessment.negated,
                holds_cue=any(match.label in NEGATING_LABELS for match in matches),
            )


def _last_word(span: Span) -> Token:
    """The last token that is not punctuation, or the last token if all are."""
    words = [token for token in span if not token.is_punct]
    return words[-1] if words else span[-1]


def score_scopes(nlp: Language, rows: Sequence[Row]) -> dict[str, dict[str, Any]]:
    """Score a pipeline's negations by the *SEM measures.

    nlp: A pipeline with `negation_scope`, which finds its own cues.
    rows: Rows with `text` and gold `negations`.
    """
    gold_docs = (
        set_negations_from_json(nlp.make_doc(row["text"]), row["negations"]) for row in rows
    )
    predicted_docs = nlp.pipe(row["text"] for row in rows)
    gold, system = aligned_sentences(zip(gold_docs, predicted_docs, strict=True))
    return score_sentences(gold, system)


def agreement(nlp: Language, data: Path, terms: Path) -> dict[str, tuple[int, int]]:
    """Count how often scopes and the bundled classifier agree on mentions in the reserved notes.

    nlp: A pipeline with `negation_scope`.
    data: The folder of public corpora.
    terms: A file of the terms whose mentions are compared.
    RETURNS: For each of the two directions, under a title to print: the mentions on which they
        agree, and the mentions that were compared.
    """
    texts = _reserved_notes(data)
    classifier = _bundled_classifier(nlp)
    find_terms = TermMatcher.from_file(terms)
    # One item for each negated mention, and one for each mention in a scope.
    has_same_cue = []
    is_also_negated = []
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        negations = doc._.negations
        mentions = [(span["start"], span["end"]) for span in find_terms(text)]
        (assessments,) = classifier.assess([(text, mentions)])
        for (_, end), assessment in zip(mentions, assessments, strict=True):
            last_character = (end - 1, end)
            covering = [
                negation
                for negation in negations
                if _touches(negation.scope + negation.cue, last_character)
            ]
            if assessment.negated:
                # Where the classifier names no cue, any cue counts as the same.
                cue = assessment.cue or (0, len(text))
                has_same_cue.append(any(_touches(negation.cue, cue) for negation in covering))
            if covering:
                is_also_negated.append(assessment.negated)
    return {
        "Negated mentions in a scope of the same cue": (sum(has_same_cue), len(has_same_cue)),
        "Mentions in a scope that are negated": (sum(is_also_negated), len(is_also_negated)),
    }


def _reserved_notes(data: Path) -> list[str]:
    texts = []
    for corpus in ("mtsamples", "aci-bench"):
        rows = read_notes(data, corpus, with_reserved=True)
        texts += [row["text"] for row in rows if is_reserved(row["text"])]
    return texts


def _bundled_classifier(nlp: Language) -> NegationClassifier:
    return cast(NegationClassifier, spacy.blank(nlp.vocab.lang).add_pipe("negation_classifier"))


def _touches(spans: Iterable[Span], characters: Range) -> bool:
    start, end = characters
    return any(span.start_char < end and start < span.end_char for span in spans)
