"""The measures of the *SEM 2012 shared task, counted as its scorer (version 2.2) counts them.

As in that scorer, "system" means the predictions.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy
from wasabi import MarkdownRenderer

from ..errors import NegnapError
from ..types import Cells, NegationCells, Sentence
from .rates import precision_recall_f1

#: Each measure's key in the scores, and its name in a table.
MEASURES = {
    "cue": "Cues",
    "scope_match": "Scopes (cue match)",
    "scope_match_any_cue": "Scopes (no cue match)",
    "scope_tokens": "Scope tokens",
    "event": "Events",
    "full": "Full negation",
}
#: What is counted for each measure.
COUNTS = ("gold", "system", "tp", "fp", "fn")
_RATE_HEADERS = {"p": "P", "r": "R", "f": "F1", "f_b": "F1 B"}

_WORD_CHARACTER = re.compile(r"\w")
# "Mr.", of which the group is "Mr".
_ABBREVIATION = re.compile(r"(\w+)\.")
# The Penn Treebank's tags for brackets, which are punctuation although they have letters.
_BRACKET_TAGS = ("-LRB-", "-RRB-")


def score_sentences(
    gold: Sequence[Sentence], system: Sequence[Sentence], *, resamples: int = 0
) -> dict[str, dict[str, Any]]:
    """Score predicted cues, scopes and events.

    gold: The sentences with their right negations.
    system: The same sentences, in the same order, with their predicted negations.
    resamples: How many bootstrap samples of the sentences to draw. 0 gives no intervals.
    RETURNS: For each of `MEASURES`, the `COUNTS` and the fractions `p`, `r`, `f` and `f_b`. For
        `f`, a partly right answer is only a miss. For `f_b`, which is the scorer's "B" row, it
        also counts against precision. Resampling adds the 95% `f_interval` and `f_b_interval`.
    """
    _check_same_words(gold, system)
    rows = [_count_sentence(*pair) for pair in zip(gold, system, strict=True)]
    counts = numpy.array(rows, dtype=int).reshape(len(rows), len(MEASURES), len(COUNTS))
    totals = counts.sum(axis=0)
    rates = _rates(totals)
    intervals = _bootstrap_intervals(counts, resamples) if resamples and rows else {}

    scores = {}
    for index, measure in enumerate(MEASURES):
        score: dict[str, Any] = dict(zip(COUNTS, totals[index].tolist(), strict=True))
        for rate, values in rates.items():
            score[rate] = float(values[index])
        for rate, bounds in intervals.items():
            score[f"{rate}_interval"] = bounds[:, index].tolist()
        scores[measure] = score
    return scores


def format_scores(scores: dict[str, dict[str, Any]]) -> str:
    """Write scores as a Markdown table, with the rates in per cent.

    scores: What `score_sentences` returned.
    """
    rows = []
    for measure, score in scores.items():
        row = [MEASURES[measure], *(str(score[count]) for count in COUNTS)]
        for rate in _RATE_HEADERS:
            cell = f"{100 * score[rate]:.2f}"
            if interval := score.get(f"{rate}_interval"):
                lower, upper = interval
                cell += f" ({100 * lower:.1f} to {100 * upper:.1f})"
            row.append(cell)
        rows.append(row)
    return MarkdownRenderer().table(rows, ["Measure", *COUNTS, *_RATE_HEADERS.values()])


def _check_same_words(gold: Sequence[Sentence], system: Sequence[Sentence]) -> None:
    fix = "Score predictions made for the same file."
    if len(gold) != len(system):
        problem = f"The gold data has {len(gold)} sentences and the predictions have {len(system)}"
        raise NegnapError(f"{problem}. {fix}")
    for number, (gold_sentence, system_sentence) in enumerate(zip(gold, system, strict=True), 1):
        if gold_sentence.words != system_sentence.words:
            raise NegnapError(f"Sentence {number} has other words in the predictions. {fix}")


def _rates(counts: numpy.ndarray) -> dict[str, numpy.ndarray]:
    """Compute the rates from an array whose last axis is `COUNTS`. The other axes are kept."""
    _gold, system, tp, fp, fn = numpy.moveaxis(counts, -1, 0)
    elementwise_rates = numpy.vectorize(precision_recall_f1)
    precision, recall, f1 = elementwise_rates(tp, fp, fn)
    # In the "B" row, every prediction that is not wholly right is a false positive.
    _, _, f1_b = elementwise_rates(tp, system - tp, fn)
    return {"p": precision, "r": recall, "f": f1, "f_b": f1_b}


def _bootstrap_intervals(counts: numpy.ndarray, resamples: int) -> dict[str, numpy.ndarray]:
    """Compute 95% intervals for `f` and `f_b`, by drawing sentences with replacement.

    counts: An array of shape (sentences, measures, counts).
    resamples: How many samples to draw.
    RETURNS: For each rate, the lower and upper bounds in an array of shape (2, measures).
    """
    random = numpy.random.default_rng(0)
    sample_totals = []
    for _ in range(resamples):
        drawn = random.integers(len(counts), size=len(counts))
        sample_totals.append(counts[drawn].sum(axis=0))
    rates = _rates(numpy.stack(sample_totals))
    return {rate: numpy.quantile(rates[rate], [0.025, 0.975], axis=0) for rate in ("f", "f_b")}


def _count_sentence(gold_sentence: Sentence, system_sentence: Sentence) -> list[list[int]]:
    """Give one sentence's `COUNTS` for each of the `MEASURES`."""
    # With no tags, punctuation is told by the words themselves.
    tags = gold_sentence.tags or gold_sentence.words
    gold_negations = [_without_punctuation(found, tags) for found in gold_sentence.negations]
    system_negations = [_without_punctuation(found, tags) for found in system_sentence.negations]
    counts = {measure: Counter[str]() for measure in MEASURES}

    for gold, system in _pair_up(gold_negations, system_negations, lambda negation: negation.cue):
        same_cue = gold.cue == system.cue
        same_scope = gold.scope == system.scope
        _count_pair(counts["cue"], gold.cue, system.cue, is_right=same_cue)
        _count_pair(counts["full"], gold.cue, system.cue, is_right=gold == system)
        _count_pair(
            counts["scope_match"],
            gold.scope,
            system.scope,
            is_right=same_cue and same_scope,
            # Under a partly right cue, the scorer does not count a needless scope as false.
            may_be_false_positive=same_cue or not gold.cue,
        )
        _count_pair(counts["scope_match_any_cue"], gold.scope, system.scope, is_right=same_scope)
        _count_words(counts["scope_tokens"], gold.scope, system.scope)
    for gold, system in _pair_up(gold_negations, system_negations, lambda negation: negation.event):
        _count_pair(counts["event"], gold.event, system.event, is_right=gold.event == system.event)

    return [[counts[measure][name] for name in COUNTS] for measure in MEASURES]


def _count_pair(
    counts: Counter[str],
    gold: Cells,
    system: Cells,
    *,
    is_right: bool,
    may_be_false_positive: bool = True,
) -> None:
    """Count a gold cue, scope or event against the predicted one. Either may be empty.

    A wrong prediction is a false negative where there is a gold one, and only otherwise a false
    positive.
    """
    if system:
        counts["system"] += 1
    if gold:
        counts["gold"] += 1
        counts["tp" if is_right else "fn"] += 1
    elif system and may_be_false_positive:
        counts["fp"] += 1


def _count_words(counts: Counter[str], gold: Cells, system: Cells) -> None:
    """Count a gold scope against the predicted one, word by word."""
    shared = len(gold.items() & system.items())
    counts["gold"] += len(gold)
    counts["system"] += len(system)
    counts["tp"] += shared
    counts["fp"] += len(system) - shared
    counts["fn"] += len(gold) - shared


def _pair_up(
    gold_negations: list[NegationCells],
    system_negations: list[NegationCells],
    part_of: Callable[[NegationCells], Cells],
) -> Iterator[tuple[NegationCells, NegationCells]]:
    """Pair each gold negation with the first unpaired prediction that shares a word with it.

    part_of: Gives the part of a negation, its cue or its event, in which to look for the word.
    YIELDS: A gold and a predicted negation. One with no partner is paired with an empty negation.
    """
    empty = NegationCells({})
    unpaired = list(system_negations)
    for gold in gold_negations:
        partner = empty
        for index, system in enumerate(unpaired):
            if part_of(gold).keys() & part_of(system).keys():
                partner = unpaired.pop(index)
                break
        yield gold, partner
    for system in unpaired:
        yield empty, system


def _without_punctuation(negation: NegationCells, tags: list[str]) -> NegationCells:
    """Drop the punctuation from a negation's scope, and cut a word such as "Mr." to "Mr"."""
    scope = {}
    for position, word in negation.scope.items():
        tag = tags[position]
        if tag in _BRACKET_TAGS or not _WORD_CHARACTER.search(tag):
            continue
        abbreviation = _ABBREVIATION.match(word)
        scope[position] = abbreviation[1] if abbreviation else word
    return NegationCells(negation.cue, scope, negation.event)
