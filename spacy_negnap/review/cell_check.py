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

_FIELDS = {"cell": str, "label": str, "question": str, "predicted": bool, "answer": bool}
_FIX = "Give a file that a page of cells saved, such as sample-cells.jsonl."


@dataclass(frozen=True)
class Condition:
    """Of the cells that put someone in a condition's cohort, those checked and those right."""

    checked: int
    right: int
    #: How many the sample was drawn from. None unless every checked cell was drawn at random.
    population: int | None

    def to_dict(self) -> dict[str, Any]:
        interval = wilson_interval(self.right, self.checked)
        return {**vars(self), "precision": self.right / self.checked, "interval": interval}


@dataclass(frozen=True)
class CellCheck:
    #: What the reviewer was asked of each cell: `has_or_had` or `has_now`.
    question: str
    conditions: dict[str, Condition]

    def to_dict(self) -> dict[str, Any]:
        conditions = {label: one.to_dict() for label, one in self.conditions.items()}
        return {"question": self.question, "conditions": conditions}


def is_cell_check(path: str, encoding: str | None = None) -> bool:
    """Whether the file at `path` holds decisions on cells, and not labelled mentions."""
    if not Path(path).is_file() or Path(path).suffix.lower() != ".jsonl":
        return False
    with open_source(path, encoding) as source:
        _, first = next(json_values(source), (None, None))
    return isinstance(first, dict) and first.keys() >= {"cell", "question"} and "spans" not in first


def read_cell_check(path: str, encoding: str | None = None) -> CellCheck:
    """Count the decisions in the file at `path`. Of two on one cell, the later saved counts."""
    with open_source(path, encoding) as source:
        records = [_checked(value, path, place) for place, value in json_values(source)]
    records.sort(key=lambda record: str(review_of(record).get("saved", "")))
    questions = {record["question"] for record in records}
    if len(questions) > 1:
        problem = "it mixes cells made with --latest and cells made without"
        raise InputError(path, None, problem, "Keep the two checks in two files.")
    by_label = defaultdict(list)
    for record in {record["cell"]: record for record in records}.values():
        if record["predicted"]:
            by_label[record["label"]].append(record)
    if not by_label:
        problem = "none of its cells puts anyone in a cohort, so there is no precision"
        raise InputError(path, None, problem, _FIX)
    conditions = {label: _condition(by_label[label]) for label in sorted(by_label)}
    return CellCheck(questions.pop(), conditions)


def _checked(value: Any, path: str, place: str) -> Row:
    if isinstance(value, BadRow):
        raise InputError(path, place, value.error.problem, _FIX)
    fields = value if isinstance(value, dict) else {}
    if not all(isinstance(fields.get(name), kind) for name, kind in _FIELDS.items()):
        raise InputError(path, place, "this is not a decision on a cell", _FIX)
    return fields


def _condition(records: list[Row]) -> Condition:
    samples = [review_of(record).get("sample") for record in records]
    is_random = all(isinstance(sample, dict) for sample in samples)
    population = review_of(records[-1])["sample"].get("population") if is_random else None
    return Condition(len(records), sum(record["answer"] for record in records), population)
