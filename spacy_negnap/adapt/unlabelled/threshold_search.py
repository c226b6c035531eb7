"""The threshold for negated pseudo labels, at the first local minimum of self-entropy."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, groupby

import numpy as np

from ...errors import NegnapError
from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import fine_tune
from ..settings import SearchSettings
from ..workspace import Run, Summary
from .fitting import loop_settings, trainable_copy
from .items import class_counts, item_scores, relabelled
from .stage_data import Material

# Derived thresholds leave out these shares of the mentions that the source calls negated.
_NEGATED_LEFT_OUT = (0.5, 0.35, 0.2, 0.1, 0.03)


@dataclass
class Thresholds:
    """Each is the probability that its own class needs. `curve` has (threshold, entropy)."""

    affirmed: float
    negated: float
    curve: list[tuple[float, float]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def label(self, score: float) -> bool | None:
        """None if the score is sure of neither class."""
        if score >= self.negated:
            return True
        return False if 1 - score >= self.affirmed else None

    def select(
        self, items: Sequence[TrainingItem], scores: Sequence[Sequence[float]]
    ) -> list[TrainingItem]:
        """The items with the labels that their mentions' scores give."""
        return relabelled(items, ([self.label(score) for score in found] for found in scores))


def find_thresholds(run: Run) -> Summary:
    """The step. Its summary has the `thresholds`."""
    material = Material(run)
    found = search_thresholds(
        material.start, material.near_cues, run.settings.search, seed=run.seed
    )
    run.new_folder("search")
    chosen = f"Thresholds: {found.negated:.4f} negated, {found.affirmed:.4f} not."
    return {"thresholds": asdict(found), "notices": [chosen, *found.notices]}


def _mean_entropy(scores: Sequence[float]) -> float:
    p = np.clip(scores, 1e-12, 1 - 1e-12)
    return float(-(p * np.log(p) + (1 - p) * np.log(1 - p)).mean())


def first_local_minimum(values: Sequence[float]) -> int | None:
    """Where the values have fallen and next rise. A flat stretch counts as its first point."""
    points = [next(group) for _, group in groupby(enumerate(values), key=lambda pair: pair[1])]
    for before, (index, value), after in zip(points, points[1:], points[2:], strict=False):
        if before[1] > value < after[1]:
            return index
    return None


def search_thresholds(
    source: MentionNetwork, items: Sequence[TrainingItem], settings: SearchSettings, *, seed: int
) -> Thresholds:
    """Train a copy of the source at each candidate, from the strictest down, until entropy rises.

    items: unlabelled mentions that have a cue.
    """
    scores = item_scores(source, items)
    affirmed, candidates = _candidates(np.array(list(chain(*scores))), settings)
    if not candidates:
        notice = "The source gives every mention the same label, so there was no threshold search."
        return Thresholds(0.5, 0.5, notices=[notice])
    items, scores = items[: settings.sentences], scores[: settings.sentences]
    curve: list[tuple[float, float]] = []
    entropies: dict[int, float] = {}
    for negated in candidates:
        selected = Thresholds(affirmed, negated).select(items, scores)
        counts = class_counts(selected)
        if len(counts) < 2:
            continue
        # Two thresholds that select the same mentions would train the same model.
        if counts[True] not in entropies:
            copy = trainable_copy(source, settings)
            fine_tune(copy, selected, **loop_settings(settings, seed, f"Threshold {negated:.4f}"))
            entropies[counts[True]] = _mean_entropy(list(chain(*item_scores(copy, items))))
        curve.append((negated, entropies[counts[True]]))
        if (index := first_local_minimum([entropy for _, entropy in curve])) is not None:
            return Thresholds(affirmed, curve[index][0], curve)
    if not curve:
        notice = "The searched sentences held one class only, so the loosest threshold is used."
        return Thresholds(affirmed, candidates[-1], notices=[notice])
    best = min(curve, key=lambda point: point[1])[0]
    notice = f"The search found no local minimum of entropy, so it took the lowest, at {best:.4f}."
    return Thresholds(affirmed, best, curve, [notice])


def _candidates(scores: np.ndarray, settings: SearchSettings) -> tuple[float, list[float]]:
    """The threshold for "not negated", and those to try for "negated". A null one is derived."""
    affirmed, negated = settings.affirmed_threshold, settings.negated_thresholds
    for name, needed, best, kind in (
        ("affirmed_threshold", affirmed, 1 - scores.min(), "not negated"),
        ("negated_thresholds", negated and min(negated), scores.max(), "negated"),
    ):
        if needed and best < needed:
            raise NegnapError(
                f"The thresholds select one class only: the source is at most {best:.4f} sure "
                f"that a mention is {kind}, and {needed} is needed. In the config's [search] "
                f"section, lower `{name}`, or set it to null to derive it from the source."
            )
    high, low = scores[scores >= 0.5], scores[scores < 0.5]
    if not len(high) or not len(low):
        return 0.5, []
    left_out = 1 - settings.affirmed_share
    affirmed = affirmed or float(np.quantile(1 - low, left_out, method="lower"))
    negated = negated or np.quantile(high, _NEGATED_LEFT_OUT, method="lower").tolist()
    return affirmed, sorted(set(negated), reverse=True)
