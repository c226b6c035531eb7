"""Scoring a model against labelled mentions."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from ..datasets import corpora
from ..errors import InputError, NegnapWarning
from ..formats.files import read_input
from ..formats.rows import ReadOptions, gold_labels, good_rows
from ..review.origin import PREDICTED, Origin, has_shown_labels
from ..scoring.attributes import Comparison, Scores
from ..types import NEGATED, OTHER_SENSE, Row, span_field
from .batches import in_batches
from .label_settings import LabelSettings
from .labeller import Labeller

_PUBLIC_CORPORA = {
    "negex": corpora.read_negex,
    "context": corpora.read_context,
    "maccrobat": corpora.read_maccrobat,
}
_NO_OTHER_SENSE = f"without {OTHER_SENSE}, which this model has not been taught"


@dataclass(frozen=True)
class Evaluation:
    """A model's scores on one file or split.

    overall: The scores on all the labelled mentions.
    by_kind: The scores on the mentions of each `kind`, where rows or spans have one.
    unlabelled: How many spans have no label, and so are not scored.
    mistakes: Rows with only their wrongly labelled spans. `gold` holds the right `negated`, and
        `NAME_gold` the right value of any other attribute.
    remarks: What a reader should know of how the rows were scored. Each follows "scored".
    """

    overall: Scores
    by_kind: dict[str, Scores]
    unlabelled: int
    mistakes: list[Row]
    remarks: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `negnap evaluate --json` prints them."""
        by_kind = {kind: scores.to_dict() for kind, scores in self.by_kind.items()}
        return {**self.overall.to_dict(), "unlabelled": self.unlabelled, "by_kind": by_kind}


def read_gold(name: str, data_dir: Path, options: ReadOptions) -> Iterator[Row]:
    """Read labelled rows, and stop at the first bad one.

    name: A file or a folder, or a public split such as `negex:dev`.
    data_dir: Where `negnap fetch` put the public corpora.
    options: What the user said of a file's format and columns.
    """
    corpus, _, split = name.partition(":")
    if corpus in _PUBLIC_CORPORA and re.fullmatch(r"\w+", split) and not Path(name).exists():
        return _PUBLIC_CORPORA[corpus](data_dir, split)
    return good_rows(read_input(name, options))


class Evaluator:
    """Scores every labelled attribute that the model knows.

    A sample from a review page records the labels that the page showed. By default those labels
    are scored, and no model is run.

    settings: The model. If they choose a model or a language, or override a setting, the model is
        run on a page's sample too.
    relabel: Whether to run the model on a page's sample in any case.
    """

    def __init__(self, settings: LabelSettings, *, relabel: bool = False) -> None:
        self._settings = settings
        self._relabel = relabel or bool(settings.model or settings.overrides or settings.language)
        # Settings cannot be hashed, so this is no dict.
        self._labellers: list[tuple[LabelSettings, Labeller]] = []

    def __call__(self, rows: Iterable[Row], source: str) -> Evaluation:
        """Score the labelled mentions of one file or split.

        rows: Rows whose spans have the right values of some attributes.
        source: What messages call the rows.
        """
        by_kind: dict[str, list[Comparison]] = defaultdict(list)
        unlabelled = 0
        mistakes = []
        remarks: list[str] = []
        for row, predictions, remark in self._predict({"spans": [], **row} for row in rows):
            _add_remark(remarks, remark)
            wrong = []
            for truth, predicted in zip(row["spans"], predictions, strict=True):
                if truth.get(OTHER_SENSE) is True and OTHER_SENSE not in predicted:
                    _add_remark(remarks, _NO_OTHER_SENSE)
                comparison = Comparison.of(truth, predicted)
                if not comparison.pairs:
                    unlabelled += 1
                    continue
                kind = truth.get("kind", row.get("kind"))
                by_kind[str(kind or "")].append(comparison)
                if not comparison.is_right:
                    wrong.append(_mistake(truth, predicted, comparison))
            if wrong:
                mistakes.append({**row, "spans": wrong})
        if not by_kind:
            fix = 'Give each span "negated": true or false. For SemEval, add --labels FILE.'
            raise InputError(source, None, "it has no labelled mentions", fix)
        overall = Scores.of(list(chain.from_iterable(by_kind.values())))
        scores_by_kind = {kind: Scores.of(by_kind[kind]) for kind in sorted(by_kind) if kind}
        return Evaluation(overall, scores_by_kind, unlabelled, mistakes, remarks)

    def _predict(self, rows: Iterable[Row]) -> Iterator[tuple[Row, list[Row], str]]:
        """Each row, what is predicted of each of its spans, and any remark on how."""
        runs_of_alike_rows = groupby(rows, lambda row: (Origin.of(row), has_shown_labels(row)))
        for (origin, has_labels), alike in runs_of_alike_rows:
            if has_labels and not self._relabel:
                remark = _remark_on_shown_labels(origin)
                for row in alike:
                    yield row, [span[PREDICTED] for span in row["spans"]], remark
                continue
            settings = _with_page_settings(self._settings, origin)
            remark = ""
            if settings.overrides != self._settings.overrides:
                remark = f"at the page's threshold of {origin.threshold}"
            for batch in in_batches(alike):
                settings = self._settings_for_labels(settings, batch)
                labeller = self._labeller(settings)
                labelled = labeller([_without_labels(row) for row in batch])
                for row, predicted in zip(batch, labelled, strict=True):
                    yield row, predicted["spans"], remark

    def _settings_for_labels(self, settings: LabelSettings, rows: list[Row]) -> LabelSettings:
        """The slower classifier, of all five attributes, is loaded only once a row needs it."""
        labelled_attributes: set[str] = set()
        for row in rows:
            for span in row["spans"]:
                labelled_attributes.update(gold_labels(span))
        if settings.assertion or labelled_attributes <= {NEGATED}:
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


def _add_remark(remarks: list[str], remark: str) -> None:
    if remark and remark not in remarks:
        remarks.append(remark)


def _remark_on_shown_labels(origin: Origin) -> str:
    model = f", from the model {origin.model}" if origin.model else ""
    threshold = "" if origin.threshold is None else f", at a threshold of {origin.threshold}"
    return f"as the page showed it{model}{threshold}. Add --relabel to run the model now"


def _with_page_settings(settings: LabelSettings, origin: Origin) -> LabelSettings:
    """The user's settings, with the page's threshold and language where the user gave none."""
    if origin.threshold is not None:
        overrides = {"threshold": origin.threshold, **settings.overrides}
        settings = replace(settings, overrides=overrides)
    if settings.model or settings.language:
        return settings
    return replace(settings, language=origin.language)


def _without_labels(row: Row) -> Row:
    """The row with its spans' offsets alone, so that every label that comes back is the model's."""
    offsets = [{"start": span["start"], "end": span["end"]} for span in row["spans"]]
    return {**row, "spans": offsets}


def _mistake(truth: Row, predicted: Row, comparison: Comparison) -> Row:
    span = {name: value for name, value in truth.items() if name != PREDICTED}
    gold = {span_field(name, "gold"): right for name, (right, _) in comparison.pairs.items()}
    return span | predicted | gold
