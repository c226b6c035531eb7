"""The Markdown tables of the comparison of methods."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from wasabi import MarkdownRenderer

from ...formats.rows import ranges_of
from ...pipeline.classifier import MentionClassifier
from ...types import NEGATED, Row

#: The fields of a `MentionScore` for each labelled set, by the set's name.
ScoresBySet = dict[str, dict[str, float]]
#: The title of the row that the others are compared with.
SOURCE_ROW = "Source"
_FIXED_THRESHOLDS = (0.5, 0.9, 0.975, 0.985, 0.999)


def stage_table(results: Mapping[str, Sequence[ScoresBySet]], set_name: str) -> str:
    """Tabulate each stage's mean scores on one set, and the share of the source's error it removes.

    results: For each row's title, the scores of each seed. `SOURCE_ROW` must be among them.
    set_name: The labelled set.
    """
    (source_scores,) = results[SOURCE_ROW]
    source_error = 1 - source_scores[set_name]["f1"]
    rows = []
    for title, runs in results.items():
        scores = [run[set_name] for run in runs]
        cells = [title]
        for measure in ("precision", "recall", "f1"):
            cells.append(_mean_and_deviation([score[measure] for score in scores]))
        error = 1 - statistics.mean(score["f1"] for score in scores)
        error_removed = 1 - error / source_error if source_error else 0
        rows.append([*cells, f"{error_removed:.0%}"])
    return _table([set_name, "Precision", "Recall", "F1", "Error removed"], rows)


def _mean_and_deviation(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.3f}"
    return f"{statistics.mean(values):.3f} ± {statistics.stdev(values):.3f}"


def threshold_table(
    source: MentionClassifier, rows: Sequence[Row], set_name: str, searched: Mapping[str, Any]
) -> str:
    """Tabulate how many of the source's labels near a cue pass each threshold, and are right.

    source: The classifier before adapting.
    rows: The labelled set.
    set_name: The set's name, for the table's heading.
    searched: The `negated` and `affirmed` thresholds that a run's search found.
    """
    assertions = source.decide((row["text"], ranges_of(row)) for row in rows)
    decisions = [assertion.decisions[NEGATED] for of_row in assertions for assertion in of_row]
    scores = np.array([decision.score for decision in decisions])
    is_negated = np.array([span[NEGATED] for row in rows for span in row["spans"]])
    # The gate gives the score 0 to a mention with no cue.
    has_cue = scores > 0

    def cells(title: str, negated: float, affirmed: float) -> list[str]:
        called_negated = has_cue & (scores >= negated)
        called_affirmed = has_cue & (1 - scores >= affirmed)
        return [
            title,
            _count_right(is_negated[called_negated]),
            _count_right(~is_negated[called_affirmed]),
        ]

    table = [cells(str(threshold), threshold, threshold) for threshold in _FIXED_THRESHOLDS]
    title = f"Searched: {searched['negated']:.4f} and {searched['affirmed']:.4f}"
    table.append(cells(title, searched["negated"], searched["affirmed"]))
    return _table([f"{set_name}, threshold", "Negated, right", "Not negated, right"], table)


def _count_right(is_right: np.ndarray) -> str:
    return f"{np.count_nonzero(is_right)} of {len(is_right)}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return MarkdownRenderer().table(rows, header) + "\n"
