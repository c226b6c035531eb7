"""Scopes on clinical text: as labels for mentions, beside the classifier, and against our own."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Span

from ...datasets.corpora import is_reserved, read_notes
from ...extensions.negations import with_json_negations
from ...formats.docs import SPAN_KEY, row_to_doc
from ...formats.rows import ranges_of
from ...lexicon import NEGATING_LABELS
from ...lexicon.terms import TermMatcher
from ...pipeline.scope import aligned_sentences
from ...scoring.mentions import score_labels
from ...scoring.starsem import score_sentences
from ...types import Range, Row


class _Mention(NamedTuple):
    gold: bool
    by_scope: bool
    by_classifier: bool
    holds_cue: bool


def score_mentions_by_scope(nlp: Language, rows: Iterable[Row]) -> dict[str, float]:
    """A mention counts as negated when its last word is in a scope, or is a cue.

    `own_negation` counts the false alarms that hold a cue themselves, such as "afebrile".
    `plain_f1` and `classifier_f1` are on the mentions that hold none of the lexicon's cues.
    """
    classifier: Any = spacy.blank(nlp.vocab.lang).add_pipe("negation_classifier")
    mentions = []
    for doc, row in nlp.pipe(((row_to_doc(nlp, row), row) for row in rows), as_tuples=True):
        cues = {token.i for negation in doc._.negations for span in negation.cue for token in span}
        (verdicts,) = classifier.assess([(row["text"], ranges_of(row))])
        for span, gold, verdict in zip(doc.spans[SPAN_KEY], row["spans"], verdicts, strict=True):
            last = next((token for token in reversed(list(span)) if not token.is_punct), span[-1])
            matches = classifier.lexicon.find(row["text"], gold["start"], gold["end"])
            mention = _Mention(
                gold=gold["negated"],
                by_scope=last._.in_negation_scope or last.i in cues,
                by_classifier=verdict.negated,
                holds_cue=any(match.label in NEGATING_LABELS for match in matches),
            )
            mentions.append(mention)
    plain = [mention for mention in mentions if not mention.holds_cue]
    plain_gold = [mention.gold for mention in plain]
    return {
        **score_labels([m.gold for m in mentions], [m.by_scope for m in mentions]).to_dict(),
        "own_negation": sum(m.by_scope and m.holds_cue and not m.gold for m in mentions),
        "plain_f1": score_labels(plain_gold, [mention.by_scope for mention in plain]).f1,
        "classifier_f1": score_labels(plain_gold, [mention.by_classifier for mention in plain]).f1,
    }


def score_rows(nlp: Language, rows: Sequence[Row]) -> dict[str, dict[str, Any]]:
    """The *SEM measures on rows that have `negations`."""
    gold = (with_json_negations(nlp.make_doc(row["text"]), row["negations"]) for row in rows)
    found = nlp.pipe(row["text"] for row in rows)
    return score_sentences(*aligned_sentences(zip(gold, found, strict=True)))


def agreement(nlp: Language, data: Path, terms: Path) -> dict[str, tuple[int, int]]:
    """How often each component bears the other out, on the terms in the reserved notes."""
    corpora = (read_notes(data, name, with_reserved=True) for name in ("mtsamples", "aci-bench"))
    texts = [row["text"] for rows in corpora for row in rows if is_reserved(row["text"])]
    classifier: Any = spacy.blank(nlp.vocab.lang).add_pipe("negation_classifier")
    matcher = TermMatcher.from_file(terms)
    same_cue, also_negated = [], []
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        negations, mentions = doc._.negations, [(m["start"], m["end"]) for m in matcher(text)]
        for (_, end), verdict in zip(mentions, *classifier.assess([(text, mentions)]), strict=True):
            over = [n for n in negations if _touches((*n.scope, *n.cue), (end - 1, end))]
            if verdict.negated:
                same_cue.append(any(_touches(n.cue, verdict.cue or (0, len(text))) for n in over))
            if over:
                also_negated.append(verdict.negated)
    return {
        "Negated mentions in a scope of the same cue": (sum(same_cue), len(same_cue)),
        "Mentions in a scope that are negated": (sum(also_negated), len(also_negated)),
    }


def _touches(spans: Iterable[Span], part: Range) -> bool:
    return any(span.start_char < part[1] and part[0] < span.end_char for span in spans)
