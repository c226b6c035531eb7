"""Scoring a model against labelled mentions."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..datasets import corpora
from ..errors import InputError, NegnapWarning
from ..formats.files import read_records
from ..formats.rows import ReadOptions, gold_labels, good_rows
from ..review.origin import PREDICTED, Origin
from ..scoring.attributes import Comparison, Scores
from ..types import NEGATED, OTHER_SENSE, Row, span_field
from .batches import in_batches
from .labeller import Labeller, LabelSettings

_PUBLIC = {
    "negex": corpora.read_negex,
    "context": corpora.read_context,
    "maccrobat": corpora.read_maccrobat,
}


@dataclass(frozen=True)
class Evaluation:
    overall: Scores
    by_kind: dict[str, Scores]
    #: Spans with no label, which are not scored.
    unlabelled: int
    #: Rows with only their wrongly labelled spans. `gold` holds the right `negated`, and
    #: `NAME_gold` the right value of any other attribute.
    mistakes: list[Row]
    #: What a reader should know of how the rows were scored.
    remarks: list[str]

    def to_dict(self) -> dict[str, Any]:
        kinds = {kind: score.to_dict() for kind, score in self.by_kind.items()}
        return {**self.overall.to_dict(), "unlabelled": self.unlabelled, "by_kind": kinds}


def read_gold(name: str, data_dir: Path, options: ReadOptions) -> Iterator[Row]:
    """The rows of a file or folder, or of a public split such as `negex:dev`."""
    split = re.fullmatch(rf"({'|'.join(_PUBLIC)}):(\w+)", name)
    if split and not Path(name).exists():
        return _PUBLIC[split[1]](data_dir, split[2])
    return good_rows(read_records(name, options))


class Evaluator:
    """Scores every labelled attribute that the model knows.

    A sample from a review page records the labels that the page showed. Those are scored, and no
    model is run, unless the `settings` choose a model or change one, or `relabel` is true.
    """

    def __init__(self, settings: LabelSettings, *, relabel: bool = False) -> None:
        self._settings = settings
        self._relabel = relabel or bool(settings.model or settings.overrides or settings.language)
        self._labellers: list[tuple[LabelSettings, Labeller]] = []

    def __call__(self, rows: Iterable[Row], source: str) -> Evaluation:
        """Score the labelled `rows` of the file that is named `source`."""
        kinds: dict[str, list[Comparison]] = defaultdict(list)
        unlabelled, mistakes = 0, []
        remarks: dict[str, None] = {}
        for row, predictions, remark in self._predict({"spans": [], **row} for row in rows):
            remarks[remark] = None
            wrong = []
            for truth, predicted in zip(row["spans"], predictions, strict=True):
                comparison = Comparison.of(truth, predicted)
                if truth.get(OTHER_SENSE) is True and OTHER_SENSE not in predicted:
                    remarks[f"without {OTHER_SENSE}, which this model has not been taught"] = None
                if not comparison.pairs:
                    unlabelled += 1
                    continue
                kinds[str(truth.get("kind", row.get("kind")) or "")].append(comparison)
                if not comparison.is_right:
                    wrong.append(_mistake(truth, predicted, comparison))
            if wrong:
                mistakes.append({**row, "spans": wrong})
        if not kinds:
            fix = 'Give each span "negated": true or false. For SemEval, add --labels FILE.'
            raise InputError(source, None, "it has no labelled mentions", fix)
        overall = Scores.of([mention for mentions in kinds.values() for mention in mentions])
        by_kind = {kind: Scores.of(kinds[kind]) for kind in sorted(filter(None, kinds))}
        return Evaluation(overall, by_kind, unlabelled, mistakes, list(filter(None, remarks)))

    def _predict(self, rows: Iterable[Row]) -> Iterator[tuple[Row, list[Row], str]]:
        """Each row, what is predicted of each of its spans, and any remark on how."""
        for origin, same_origin in groupby(rows, Origin.of):
            if origin.is_recorded and not self._relabel:
                for row in same_origin:
                    yield row, [span[PREDICTED] for span in row["spans"]], origin.remark
                continue
            settings = origin.completing(self._settings)
            is_borrowed = settings.overrides != self._settings.overrides
            remark = f"at the page's threshold of {origin.threshold}" if is_borrowed else ""
            for batch in in_batches(same_origin):
                settings = self._for_labels(settings, batch)
                labelled = self._labeller(settings)(list(map(_without_labels, batch)))
                for row, predicted in zip(batch, labelled, strict=True):
                    yield row, predicted["spans"], remark

    def _for_labels(self, settings: LabelSettings, rows: list[Row]) -> LabelSettings:
        """The slower classifier is loaded only once a row needs it."""
        labelled = {name for row in rows for span in row["spans"] for name in gold_labels(span)}
        if settings.assertion or labelled <= {NEGATED}:
            return settings
        if self._labeller(settings).knows_assertion:
            return replace(settings, assertion=True)
        message = "This model does not know every attribute, so only negation is scored."
        warnings.warn(message, NegnapWarning, stacklevel=1)
        return settings

    def _labeller(self, settings: LabelSettings) -> Labeller:
        for loaded_with, labeller in self._labellers:
            if loaded_with == settings:
                return labeller
        labeller = Labeller(settings)
        self._labellers.append((settings, labeller))
        return labeller


def _without_labels(row: Row) -> Row:
    """So that all that the labelled row then has is the model's."""
    return {**row, "spans": [{"start": s["start"], "end": s["end"]} for s in row["spans"]]}


def _mistake(truth: Row, predicted: Row, comparison: Comparison) -> Row:
    span = {name: value for name, value in truth.items() if name != PREDICTED}
    gold = {span_field(name, "gold"): right for name, (right, _) in comparison.pairs.items()}
    return span | predicted | gold
