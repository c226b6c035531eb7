"""Train a copy of the source on the answers, and on what they imply for other mentions."""

import random
from collections.abc import Sequence

import numpy as np
import torch

from ..ml.mention.cue_head import Target
from ..ml.mention.items import Item
from ..ml.mention.network import MentionNetwork
from ..training.mention_items import fine_tune
from ..types import NEGATED
from .lesson import Lesson, Model
from .mentions import by_sentence
from .pool import read_mentions
from .quick_learner import probability
from .settings import CorrectionSettings

# The quick learner's label is taught if its log-odds are this clear, and else is left open.
_CLEAR_CHANGE, _CLEAR_STAY = 0.5, 2.0
# The most that changed mentions take of the sentences that are rehearsed.
_CHANGED_SHARE = 0.5
_ANSWER_COPIES, _MISSED_COPIES = 2, 4
_FEWEST_ITEMS = 200
_FROZEN_LAYERS = 0
# An answer is learned once its log-odds are this far on the right side, which int8 leaves so.
_LEARNED = 1.0
_MOST_ROUNDS = 6
_LATER_EPOCHS, _LATER_RATE, _LATER_REPLAY = 2, 0.6, 0.5
_STAY_TOUCHED = True


class Learner:
    """Holds the network in training. `fit` may be called again after more answers.

    lesson: the pool, the answers and the quick learner.
    settings: the config's `[corrections]`.
    """

    def __init__(self, lesson: Lesson, settings: CorrectionSettings) -> None:
        self._lesson, self._settings = lesson, settings
        self._rng = random.Random(lesson.seed)
        torch.manual_seed(lesson.seed)
        self._network = lesson.source.network.clone()
        self._network.add_attributes(lesson.attributes)
        self._network.encoder.module.switch_off_dropout()
        for name, parameter in self._network.parameters().items():
            if (
                any(f".layer.{n}." in name for n in range(_FROZEN_LAYERS))
                or _FROZEN_LAYERS
                and ("embeddings" in name or "features" in name)
            ):
                parameter.requires_grad_(False)

    def fit(self) -> Model:
        """Train on the answers that the lesson has, and on a sample of its other mentions."""
        targets, settings = self._targets(), self._settings
        places = [*self._lesson.answers] * _ANSWER_COPIES
        places += self._rehearsed(targets, settings.replay)
        self._train(places, targets, settings.epochs, settings.learn_rate, "Learning")
        return self._model()

    def finish(self, unseen: Sequence[int] = ()) -> Model:
        """Train until the answers are learned, and take back changes that they do not imply.

        unseen: the places of answers that `fit` was not given.
        """
        targets, settings = self._targets(), self._settings
        answers = list(self._lesson.answers)
        others = [place for place in range(len(targets)) if place not in self._lesson.answers]
        replay = int(settings.replay * _LATER_REPLAY)
        strayed = self._wrong(others, targets, margin=0)
        more = [*unseen, *self._sample(strayed, replay), *self._rehearsed(targets, replay)]
        for number in range(_MOST_ROUNDS):
            missed = self._wrong(answers, targets, margin=_LEARNED)
            if number and not missed:
                break
            if number:
                answers_again = self._sample(answers, 3 * len(missed) + 30)
                places = [*answers_again, *self._sample(more, 3 * len(missed) + 60)]
            else:
                places = [*answers, *more]
            places += missed * _MISSED_COPIES
            rate = settings.learn_rate * _LATER_RATE
            self._train(places, targets, _LATER_EPOCHS, rate, f"Mending {len(missed)} answers")
        return self._model()

    def _targets(self) -> np.ndarray:
        """What to say of each mention and attribute: a probability, or NaN where it is open."""
        lesson, source = self._lesson, self._lesson.source.network
        targets = np.full((len(lesson.pool), len(self._network.attributes)), np.nan)
        # Training sees log-odds before calibration. These targets ask for no change.
        temperatures = [source.temperature(name) for name in source.attributes]
        targets[:, : len(temperatures)] = probability(lesson.pool.log_odds * temperatures)
        for name in lesson.attributes:
            column = targets[:, self._network.attributes.index(name)]
            was_true, log_odds = lesson.prior(name) > 0, lesson.beliefs[name].log_odds
            # Behind the gate the source may say anything, and a new head knows nothing.
            column[(np.abs(column - was_true) > 0.5) | np.isnan(column)] = 0
            if lesson.corrections(name):
                is_changed = (log_odds > 0) != was_true
                column[is_changed] = ~was_true[is_changed]
                clear = np.where(is_changed, _CLEAR_CHANGE, _CLEAR_STAY)
                column[np.abs(log_odds) < clear] = np.nan
            for place, labels in lesson.answers.items():
                column[place] = labels.get(name, column[place])
        return targets

    def _rehearsed(self, targets: np.ndarray, count: int) -> list[int]:
        """Mentions with no answer: those that the answers change, and others that are to stay."""
        lesson = self._lesson
        is_changed = np.zeros(len(targets), bool)
        for name in lesson.attributes:
            column = targets[:, self._network.attributes.index(name)]
            is_changed |= np.abs(column - (lesson.prior(name) > 0)) > 0.5
        others = [place for place in range(len(targets)) if place not in lesson.answers]
        changed = self._sample([p for p in others if is_changed[p]], int(count * _CHANGED_SHARE))
        return changed + self._sample(
            [p for p in others if not is_changed[p]], count - len(changed)
        )

    def _sample(self, places: Sequence[int], most: int) -> list[int]:
        return self._rng.sample(places, min(most, len(places)))

    def _wrong(self, places: Sequence[int], targets: np.ndarray, *, margin: float) -> list[int]:
        """Those for which the network is not `margin` on the side of every firm target."""
        contexts = [self._lesson.pool.mentions[place].context for place in places]
        log_odds = read_mentions(self._network, contexts).log_odds
        wanted = targets[list(places)]
        is_wrong = np.where(wanted > 0.5, log_odds, -log_odds) < margin
        is_firm = np.isin(wanted, (0, 1)) if margin else np.abs(wanted - 0.5) > 0.3
        return [p for p, wrong in zip(places, is_wrong & is_firm, strict=True) if wrong.any()]

    def _train(
        self, places: Sequence[int], targets: np.ndarray, epochs: int, rate: float, title: str
    ) -> None:
        """One item for each of `places`: its sentence, with every mention that the pool has."""
        attributes, item_of = self._network.attributes, {}
        for context, members in by_sentence([m.context for m in self._lesson.pool.mentions]):
            wanted = tuple(
                {a: Target(p) for a, p in zip(attributes, row, strict=True) if not np.isnan(p)}
                for row in targets[members].tolist()
            )
            item_of.update(dict.fromkeys(members, Item(context, wanted)))
        items = [item_of[place] for place in places if any(item_of[place].targets)]
        loop = {"epochs": epochs, "batch_size": self._settings.batch_size, "learn_rate": rate}
        fine_tune(self._network, items, seed=self._rng.randrange(2**31), title=title, **loop)

    def _model(self) -> Model:
        lesson = self._lesson
        needs_no_cue = any(
            labels.get(NEGATED) and not lesson.pool.mentions[place].context.candidates[0]
            for place, labels in lesson.answers.items()
        )
        return Model(as_packaged(self._network), lesson.source.gate and not needs_no_cue)


def as_packaged(network: MentionNetwork) -> MentionNetwork:
    """A model that can run in int8 is stored so, and must be scored so."""
    return network.clone(compress=True) if network.encoder.fits_int8 else network
