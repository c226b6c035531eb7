"""The precision of each condition, from a file that the page of cells saved."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.jsonl import json_values
from ..formats.rows import BadRow
from ..formats.sources import open_source
from ..scoring.rates import wilson_interval
from ..types import Row
from .origin import review_of

_DECISION_FIELDS = {"cell": str, "label": str, "question": str, "predicted": bool, "answer": bool}
_FIX = "Give a file that a page of cells saved, such as sample-cells.jsonl."


@dataclass(frozen=True)
class CohortCheck:
    """What a reviewer found of the cells that put someone in one condition's cohort.

    checked: How many such cells were checked.
    right: How many of the checked cells were right.
    population: How many such cells the sample was drawn from. None unless every checked cell was
        drawn at random.
    """

    checked: int
    right: int
    population: int | None

    @property
    def precision(self) -> float:
        """The share of the checked cells that were right."""
        return self.right / self.checked

    def to_dict(self) -> dict[str, Any]:
        """The counts, the precision, and the precision's 95% interval."""
        return {
            "checked": self.checked,
            "right": self.right,
            "population": self.population,
            "precision": self.precision,
            "interval": wilson_interval(self.right, self.checked),
        }


@dataclass(frozen=True)
class CellCheck:
    """The figures of one file of decisions on cells.

    question: What the reviewer was asked of each cell: `has_or_had` or `has_now`.
    conditions: The check of each label's cohort.
    """

    question: str
    conditions: dict[str, CohortCheck]

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `negnap evaluate --json` prints them."""
        conditions = {label: check.to_dict() for label, check in self.conditions.items()}
        return {"question": self.question, "conditions": conditions}


def is_cell_check(path: str, encoding: str | None = None) -> bool:
    """Whether a file holds decisions on cells, and not labelled mentions.

    path: Anything that `negnap evaluate` is given. Only a JSONL file's first value is read.
    encoding: The file's encoding, or None to find it.
    """
    if not Path(path).is_file() or Path(path).suffix.lower() != ".jsonl":
        return False
    with open_source(path, encoding) as source:
        _, first = next(json_values(source), (None, None))
    if not isinstance(first, dict):
        return False
    return "cell" in first and "question" in first and "spans" not in first


def read_cell_check(path: str, encoding: str | None = None) -> CellCheck:
    """Count a file's decisions. Of two decisions on one cell, the one saved later counts.

    path: A file that a page of cells saved, or several such files joined.
    encoding: The file's encoding, or None to find it.
    """
    with open_source(path, encoding) as source:
        decisions = [_as_decision(value, path, place) for place, value in json_values(source)]
    questions = {decision["question"] for decision in decisions}
    if len(questions) > 1:
        problem = "it mixes cells made with --latest and cells made without"
        raise InputError(path, None, problem, "Keep the two checks in two files.")

    decisions.sort(key=lambda decision: str(review_of(decision).get("saved", "")))
    latest_by_cell = {decision["cell"]: decision for decision in decisions}
    by_label = defaultdict(list)
    for decision in latest_by_cell.values():
        if decision["predicted"]:
            by_label[decision["label"]].append(decision)
    if not by_label:
        problem = "none of its cells puts anyone in a cohort, so there is no precision"
        raise InputError(path, None, problem, _FIX)
    conditions = {label: _cohort_check(by_label[label]) for label in sorted(by_label)}
    return CellCheck(questions.pop(), conditions)


def _as_decision(value: object, path: str, place: str) -> Row:
    if isinstance(value, BadRow):
        raise InputError(path, place, value.error.problem, _FIX)
    fields = value if isinstance(value, dict) else {}
    if not all(isinstance(fields.get(name), kind) for name, kind in _DECISION_FIELDS.items()):
        raise InputError(path, place, "this is not a decision on a cell", _FIX)
    return fields


def _cohort_check(decisions: list[Row]) -> CohortCheck:
    population = None
    if all(isinstance(review_of(decision).get("sample"), dict) for decision in decisions):
        population = review_of(decisions[-1])["sample"].get("population")
    right = [decision for decision in decisions if decision["answer"]]
    return CohortCheck(len(decisions), len(right), population)
