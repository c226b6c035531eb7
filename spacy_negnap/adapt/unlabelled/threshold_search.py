"""The step that finds how sure the source must be for its label to be trained on.

The paper trains a copy of the source at each threshold for "negated", from the strictest down. It
takes the first threshold at which the copy's self-entropy has a local minimum.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain

import numpy as np

from ...errors import NegnapError
from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import fine_tune
from ..settings import SearchSettings
from ..work_files import SEARCH_FOLDER
from ..workspace import StepSummary, Workspace
from .fitting import loop_arguments, trainable_copy
from .items import class_counts, has_both_classes, item_scores, relabelled
from .stage_data import StageData

# The derived thresholds leave out these shares of the mentions that the source calls negated.
_NEGATED_LEFT_OUT = (0.5, 0.35, 0.2, 0.1, 0.03)


@dataclass
class Thresholds:
    """How sure a model must be of each class for its label to be used.

    affirmed: The least probability of "not negated".
    negated: The least probability of "negated".
    curve: Each threshold for "negated" that the search tried, with its entropy.
    notices: What the user should be told about the search.
    """

    affirmed: float
    negated: float
    curve: list[tuple[float, float]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def label(self, score: float) -> bool | None:
        """Give the label that a score passes the threshold of, or None if it passes neither.

        score: The probability that a mention is negated.
        """
        if score >= self.negated:
            return True
        if 1 - score >= self.affirmed:
            return False
        return None

    def select(
        self, items: Sequence[TrainingItem], scores: Sequence[Sequence[float]]
    ) -> list[TrainingItem]:
        """Label the mentions whose scores pass a threshold, and leave out the rest.

        items: The items.
        scores: What `item_scores` gave for them.
        """
        labels = [[self.label(score) for score in its_scores] for its_scores in scores]
        return relabelled(items, labels)


def find_thresholds(workspace: Workspace) -> StepSummary:
    """Run the search on the notes' mentions that have a cue.

    workspace: A working folder that has pseudo data.
    RETURNS: The summary, whose `thresholds` has the fields of a `Thresholds`.
    """
    data = StageData(workspace)
    thresholds = search_thresholds(
        data.source, data.items_with_cues, workspace.settings.search, seed=workspace.seed
    )
    workspace.new_folder(SEARCH_FOLDER)
    notice = f"Thresholds: {thresholds.negated:.4f} negated, {thresholds.affirmed:.4f} not."
    return {"thresholds": asdict(thresholds), "notices": [notice, *thresholds.notices]}


def search_thresholds(
    source: MentionNetwork, items: Sequence[TrainingItem], settings: SearchSettings, *, seed: int
) -> Thresholds:
    """Train a copy of the source at each candidate, from the strictest down, until entropy rises.

    source: The network whose labels are to be trained on. It is not changed.
    items: Unlabelled mentions that have a cue.
    settings: The config's `[search]`.
    seed: For training the copies.
    """
    scores = item_scores(source, items)
    affirmed, candidates = _candidates(_flattened(scores), settings)
    if not candidates:
        notice = "The source gives every mention the same label, so there was no threshold search."
        return Thresholds(0.5, 0.5, notices=[notice])
    items = items[: settings.sentences]
    scores = scores[: settings.sentences]

    entropy_by_threshold: dict[float, float] = {}
    # Two thresholds that select as many negated mentions would train the same model.
    entropy_by_count: dict[int, float] = {}
    for negated in candidates:
        selected = Thresholds(affirmed, negated).select(items, scores)
        if not has_both_classes(selected):
            continue
        count = class_counts(selected)[True]
        if count not in entropy_by_count:
            trained = trainable_copy(source, settings)
            title = f"Threshold {negated:.4f}"
            fine_tune(trained, selected, **loop_arguments(settings, seed, title))
            entropy_by_count[count] = _mean_entropy(_flattened(item_scores(trained, items)))
        entropy_by_threshold[negated] = entropy_by_count[count]
        minimum = first_local_minimum(list(entropy_by_threshold.values()))
        if minimum is not None:
            best = list(entropy_by_threshold)[minimum]
            return Thresholds(affirmed, best, curve=list(entropy_by_threshold.items()))

    if not entropy_by_threshold:
        notice = "The searched sentences held one class only, so the loosest threshold is used."
        return Thresholds(affirmed, candidates[-1], notices=[notice])
    best = min(entropy_by_threshold, key=lambda threshold: entropy_by_threshold[threshold])
    notice = f"The search found no local minimum of entropy, so it took the lowest, at {best:.4f}."
    return Thresholds(affirmed, best, curve=list(entropy_by_threshold.items()), notices=[notice])


def first_local_minimum(values: Sequence[float]) -> int | None:
    """Find where some values have fallen and next rise. A flat stretch counts as its first point.

    values: The values, in order.
    RETURNS: The index of the minimum, or None if there is none.
    """
    last_fall = None
    for index in range(1, len(values)):
        if values[index] < values[index - 1]:
            last_fall = index
        elif values[index] > values[index - 1] and last_fall is not None:
            return last_fall
    return None


def _flattened(scores: Sequence[Sequence[float]]) -> np.ndarray:
    return np.array(list(chain.from_iterable(scores)))


def _mean_entropy(scores: np.ndarray) -> float:
    negated = np.clip(scores, 1e-12, 1 - 1e-12)
    affirmed = 1 - negated
    return float(-(negated * np.log(negated) + affirmed * np.log(affirmed)).mean())


def _candidates(scores: np.ndarray, settings: SearchSettings) -> tuple[float, list[float]]:
    """Give the threshold for "not negated", and those to try for "negated", the strictest first.

    A threshold that the config sets to null is derived from the source's scores. The list is empty
    if the source gives every mention the same label.
    """
    affirmed = settings.affirmed_threshold
    negated = settings.negated_thresholds
    if affirmed is not None:
        _check_reachable("affirmed_threshold", affirmed, 1 - scores.min(), "not negated")
    if negated is not None:
        _check_reachable("negated_thresholds", min(negated), scores.max(), "negated")

    negated_confidences = scores[scores >= 0.5]
    affirmed_confidences = 1 - scores[scores < 0.5]
    if len(negated_confidences) == 0 or len(affirmed_confidences) == 0:
        return 0.5, []
    if affirmed is None:
        left_out = 1 - settings.affirmed_share
        affirmed = float(np.quantile(affirmed_confidences, left_out, method="lower"))
    if negated is None:
        negated = np.quantile(negated_confidences, _NEGATED_LEFT_OUT, method="lower").tolist()
    return affirmed, sorted(set(negated), reverse=True)


def _check_reachable(setting: str, threshold: float, highest: float, label: str) -> None:
    if highest < threshold:
        raise NegnapError(
            f"The thresholds select one class only: the source is at most {highest:.4f} sure "
            f"that a mention is {label}, and {threshold} is needed. In the config's [search] "
            f"section, lower `{setting}`, or set it to null to derive it from the source."
        )
