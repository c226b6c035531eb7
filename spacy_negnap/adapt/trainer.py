"""Train a copy of the source on the answers, and on what they imply for other mentions.

There are three phases. `fit` tunes most of the network. `finish` first *settles* the network, which
means rounding it to int8 and training its heads alone. It then tunes the network again, for a few
last rounds, on any answers that are still wrong.

A *stray* is an unanswered mention to which the network gives another label than its target.
`replay` is the config's number of unanswered mentions in an epoch.
"""

import copy
import random
from collections.abc import Sequence

import numpy as np
import torch

from ..ml.mention.marker import MarkerNetwork
from ..ml.mention.network import MentionNetwork
from ..types import NEGATED
from .gated_network import GatedNetwork, as_packaged
from .pool import read_mentions
from .quick_learner import QuickLearner
from .settings import CorrectionSettings
from .targets import make_targets
from .training_samples import TrainingSampler
from .tuning import HeadTuning, Tuning

# How many times an epoch has each answer, and in `finish` each mention that is still wrong.
_ANSWER_COPIES = 2
_MISSED_COPIES = 4

# A later call of `fit` has these shares of the first call's epochs and learning rate.
_LATER_EPOCHS_SHARE = 0.5
_LATER_RATE_SHARE = 0.7
# It looks for strays among this many times `replay` of the mentions most like a correction.
_CHECKED_PER_REPLAYED = 3

# Settling trains on about this many times `replay` mentions.
_SETTLED_PER_REPLAYED = 6
_MOST_SETTLING_ROUNDS = 5
_SETTLING_EPOCHS = 3
_SETTLING_BATCH_SIZE = 32
_SETTLING_RATE = 3e-4
# After the first round, it trains on the answers, the strays and this many other sentences.
_OTHERS_IN_LATER_SETTLING = 600
# Settling may end while this share of its unanswered mentions are strays.
_ALLOWED_STRAY_SHARE = 0.002

# The last rounds train on the answers that are still wrong, and on some other mentions.
_MOST_LAST_ROUNDS = 4
_LAST_ROUND_EPOCHS = 2
_OTHERS_IN_LAST_ROUNDS = 100

# How far on the right side of zero an answer's log-odds must be to count as learned: while
# settling, and in the final check of the network as it will be packaged.
_SETTLING_MARGIN = 0.5
_PACKAGED_MARGIN = 0.05


class Trainer:
    """Holds the network in training. Call `fit` once or more, and then `finish`.

    learner: The quick learner, which has the source, the pool and the answers.
    settings: The config's `[corrections]`.
    """

    def __init__(self, learner: QuickLearner, settings: CorrectionSettings) -> None:
        self._learner = learner
        self._settings = settings
        self._source_attributes = learner.source.network.attributes
        self._rng = random.Random(learner.seed)
        torch.manual_seed(learner.seed)
        self._network = learner.source.network.clone()
        self._network.add_attributes(learner.attributes)
        # A copy of the network after the first `fit`, and its log-odds for the pool so far.
        self._first_trained: MentionNetwork | None = None
        self._first_log_odds = np.zeros((0, len(self._network.attributes)), np.float32)

    def fit(self) -> None:
        """Train on the quick learner's answers, and on a sample of the pool's other mentions.

        The quick learner may have got more answers since the last call. A later call is shorter,
        and also trains on strays.
        """
        settings = self._settings
        sampler = self._new_sampler()
        in_every_epoch = sampler.answered * _ANSWER_COPIES
        if self._first_trained is None:
            epochs = settings.epochs
            learn_rate = settings.learn_rate
            title = "Learning your answers"
        else:
            in_every_epoch += self._sample_strays(sampler) * _ANSWER_COPIES
            epochs = max(1, round(settings.epochs * _LATER_EPOCHS_SHARE))
            learn_rate = settings.learn_rate * _LATER_RATE_SHARE
            title = "Going over them again"

        # Each epoch draws its own unanswered mentions, so the network sees more at no extra cost.
        # The epochs are therefore joined into one.
        indices = []
        for _ in range(epochs):
            indices += in_every_epoch + sampler.mixture(settings.replay)
        self._tune(sampler, indices, epochs=1, learn_rate=learn_rate, title=title)
        if self._first_trained is None:
            self._first_trained = self._network.clone()

    def _sample_strays(self, sampler: TrainingSampler) -> list[int]:
        """Find some mentions that have changed and should not have, or the other way round."""
        replay = self._settings.replay
        checked = sampler.staying[: _CHECKED_PER_REPLAYED * replay]
        checked += sampler.sample(sampler.changing, replay)
        strays = sampler.targets.contradicted(self._log_odds(self._network, checked), checked)
        return sampler.sample(strays, replay // 4)

    def trial_model(self) -> GatedNetwork:
        """Make the model that `finish` would give now. The network in training is not changed."""
        # This fills a cache that the copy shares. Otherwise each trainer would read the pool.
        self._first_trained_log_odds()
        trial = copy.copy(self)
        trial._network = self._network.clone()
        trial._rng = copy.copy(self._rng)
        return trial.finish()

    def finish(self) -> GatedNetwork:
        """Train until every answer is learned, and undo unwanted changes to other mentions.

        RETURNS: The model as it will be packaged. The rounds are limited, so a few answers may
            still be wrong.
        """
        sampler = self._new_sampler()
        # A marker model's head is part of its encoder, so it cannot be trained alone.
        if not isinstance(self._network, MarkerNetwork):
            self._network = as_packaged(self._network)
            self._settle_heads(sampler)

        for round_number in range(_MOST_LAST_ROUNDS):
            log_odds = self._log_odds(as_packaged(self._network), sampler.answered)
            unlearned = sampler.unlearned_answers(log_odds, margin=_PACKAGED_MARGIN)
            if not unlearned:
                break
            copies = _MISSED_COPIES * 2**round_number
            indices = unlearned * copies + sampler.mixture(_OTHERS_IN_LAST_ROUNDS)
            indices += sampler.sample(sampler.answered, _OTHERS_IN_LAST_ROUNDS)
            self._tune(
                sampler,
                indices,
                epochs=_LAST_ROUND_EPOCHS,
                learn_rate=self._settings.learn_rate * _LATER_RATE_SHARE,
                title="Learning the hardest answers",
            )
        return GatedNetwork(as_packaged(self._network), self._can_keep_gate())

    def _settle_heads(self, sampler: TrainingSampler) -> None:
        """Train the heads alone on most of the pool, and then again on what they get wrong."""
        pool_size = len(self._learner.pool)
        answered = sampler.sentences(sampler.answered)
        others = sampler.wide_sample(_SETTLED_PER_REPLAYED * self._settings.replay)
        other_indices = [index for sentence in others for index in sentence.indices]
        tuning = HeadTuning(self._network, self._source_attributes, answered + others)
        log_odds = tuning.log_odds(pool_size)
        targets = sampler.targets.holding_the_rest(log_odds)

        for round_number in range(_MOST_SETTLING_ROUNDS):
            is_first = round_number == 0
            unlearned = sampler.unlearned_answers(
                log_odds[sampler.answered], margin=_SETTLING_MARGIN
            )
            strays = targets.contradicted(log_odds[other_indices], other_indices)
            is_settled = not unlearned and len(strays) <= _ALLOWED_STRAY_SHARE * len(other_indices)
            if is_settled and not is_first:
                break
            hardest = sampler.sentences(unlearned * (round_number + 1) + strays)
            rest = others if is_first else sampler.sample(others, _OTHERS_IN_LATER_SETTLING)
            tuning.fit(
                answered + hardest * _MISSED_COPIES + rest,
                targets,
                epochs=_SETTLING_EPOCHS,
                batch_size=_SETTLING_BATCH_SIZE,
                learn_rate=_SETTLING_RATE,
                seed=self._next_seed(),
                title="Settling",
            )
            log_odds = tuning.log_odds(pool_size)

    def _tune(
        self,
        sampler: TrainingSampler,
        indices: list[int],
        *,
        epochs: int,
        learn_rate: float,
        title: str,
    ) -> None:
        """Train the heads and the encoder on the sentences of some mentions of the pool."""
        Tuning(self._network, self._source_attributes).fit(
            sampler.sentences(indices),
            sampler.targets,
            epochs=epochs,
            batch_size=self._settings.batch_size,
            learn_rate=learn_rate,
            seed=self._next_seed(),
            title=title,
        )

    def _new_sampler(self) -> TrainingSampler:
        """The pool and the answers may have grown, so the targets are worked out again."""
        attributes = self._network.attributes
        targets = make_targets(self._learner, attributes, self._first_trained_log_odds())
        return TrainingSampler(self._learner, attributes, targets, self._rng)

    def _first_trained_log_odds(self) -> np.ndarray | None:
        """The log-odds of the pool after the first `fit`, or None if the targets need none yet."""
        if self._first_trained is None:
            return None
        learner = self._learner
        if not any(learner.has_varied_corrections(name) for name in learner.attributes):
            return None
        unread = range(len(self._first_log_odds), len(learner.pool))
        more = self._log_odds(self._first_trained, unread)
        self._first_log_odds = np.concatenate([self._first_log_odds, more])
        return self._first_log_odds

    def _next_seed(self) -> int:
        return self._rng.randrange(2**31)

    def _log_odds(self, network: MentionNetwork, indices: Sequence[int]) -> np.ndarray:
        contexts = [self._learner.pool.mentions[index].context for index in indices]
        return read_mentions(network, contexts).log_odds

    def _can_keep_gate(self) -> bool:
        """The gate would overrule an answer that calls a mention with no cue negated."""
        learner = self._learner
        for index, labels in learner.answers.items():
            if labels.get(NEGATED) and not learner.pool.mentions[index].has_negation_cue:
                return False
        return learner.source.gate
