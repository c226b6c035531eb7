"""Train a copy of the source on the answers, and on what they imply for other mentions."""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.util import minibatch

from ..ml.mention.marker import MarkerNetwork
from ..ml.mention.network import MentionNetwork, best_of, own
from ..text.contexts import Context
from ..training.loop import fit
from ..types import NEGATED
from .lesson import Lesson, Model
from .mentions import by_sentence
from .pool import read_mentions
from .settings import CorrectionSettings
from .targets import Targets

_ANSWER_COPIES, _MISSED_COPIES = 2, 4
# The most that changed mentions take of those that are rehearsed.
_CHANGING_SHARE = 0.4
# The lowest layers are left as they are, which saves a third of the time.
_FROZEN_SHARE = 1 / 3
# A later training is shorter and gentler.
_LATER_EPOCHS, _LATER_RATE = 0.5, 0.7
_HEAD_EPOCHS, _HEAD_BATCH, _HEAD_RATE = 3, 32, 3e-4
_NEW_HEAD_BOOST = 10
# The heads are settled on this many sentences for each mention of `replay`.
_SETTLED_PER_REPLAYED = 6
# And this many look-alikes are watched for changes that have spread.
_WATCHED_PER_REPLAYED = 3
_HEAD_ROUNDS, _WHOLE_ROUNDS = 5, 4
# The share of the implied labels that the settled heads may miss.
_STRAY_SHARE = 0.002
# An answer is learned once its log-odds are this far on the right side, so that int8 keeps it.
_LEARNED = 0.5
_SENTENCES_AT_ONCE = 512


class _Sentence(NamedTuple):
    """A context, and the places in the pool of its mentions."""

    context: Context
    places: list[int]


class Learner:
    """Holds the network in training. Call `fit`, again if more answers come, and then `finish`.

    lesson: the pool, the answers and the quick learner.
    settings: the config's `[corrections]`.
    """

    def __init__(self, lesson: Lesson, settings: CorrectionSettings) -> None:
        self._lesson, self._settings = lesson, settings
        self._rng = random.Random(lesson.seed)
        torch.manual_seed(lesson.seed)
        self._network = lesson.source.network.clone()
        self._network.add_attributes(lesson.attributes)
        self._has_begun = False

    def fit(self) -> Model:
        """Train on the lesson's answers, and on a sample of its other mentions.

        A later call also takes back the changes that have spread further than the answers imply.
        """
        settings, targets = self._settings, Targets.of(self._lesson, self._network.attributes)
        epochs, rate, title = settings.epochs, settings.learn_rate, "Learning your answers"
        places = [*self._lesson.answers] * _ANSWER_COPIES + self._rehearsed(targets)
        if self._has_begun:
            places += self._strayed(targets) * _ANSWER_COPIES
            epochs, rate = max(1, round(epochs * _LATER_EPOCHS)), rate * _LATER_RATE
            title = "Going over them again"
        self._has_begun = True
        self._train_whole(self._sentences_of(places), targets, epochs, rate, title)
        return self._model()

    def finish(self) -> Model:
        """Go on until every answer is learned, and put the other attributes back in place."""
        targets, answers = Targets.of(self._lesson, self._network.attributes), self._lesson.answers
        if not isinstance(self._network, MarkerNetwork):  # Its head is part of its encoder.
            self._network = as_packaged(self._network)
            self._fit_heads(targets)
        contexts = [self._lesson.pool.mentions[place].context for place in answers]
        for _ in range(_WHOLE_ROUNDS):
            log_odds = read_mentions(self._model().network, contexts).log_odds
            if not (missed := self._missed(log_odds, margin=0.05)):
                break
            others = [*self._sample([*answers], 100), *self._sample(self._rehearsed(targets), 100)]
            sentences = self._sentences_of(missed * _MISSED_COPIES + others)
            rate = self._settings.learn_rate * _LATER_RATE
            self._train_whole(sentences, targets, 2, rate, "Learning the hardest answers")
        return self._model()

    def _rehearsed(self, targets: Targets) -> list[int]:
        """Mentions with no answer: some that change, look-alikes that stay, and any others."""
        count = self._settings.replay
        changing, staying = self._changing_and_staying(targets)
        places = self._sample(changing, int(count * _CHANGING_SHARE))
        half = (count - len(places)) // 2
        places += self._sample(staying[: 2 * half], half)
        return places + self._sample(staying[2 * half :], half)

    def _changing_and_staying(self, targets: Targets) -> tuple[list[int], list[int]]:
        """The mentions with no answer, in two parts. The likest to a correction come first."""
        lesson = self._lesson
        is_changing, nearness = np.zeros(len(lesson.pool), bool), np.zeros(len(lesson.pool))
        for name in lesson.attributes:
            labels = targets.labels[:, self._network.attributes.index(name)]
            is_changing |= labels == (lesson.prior(name) <= 0)
            nearness = np.maximum(nearness, lesson.beliefs[name].nearness * ~np.isnan(labels))
        places = [p for p in np.argsort(-nearness).tolist() if p not in lesson.answers]
        return [p for p in places if is_changing[p]], [p for p in places if not is_changing[p]]

    def _strayed(self, targets: Targets) -> list[int]:
        """Look-alikes of the corrections that the network has changed, and should not have."""
        count = self._settings.replay
        places = self._changing_and_staying(targets)[1][: _WATCHED_PER_REPLAYED * count]
        contexts = [self._lesson.pool.mentions[place].context for place in places]
        log_odds = read_mentions(self._network, contexts).log_odds
        return self._sample(targets.are_missed(log_odds, places), count // 4)

    def _settled_on(self, targets: Targets) -> list[_Sentence]:
        """The sentences of the changing mentions and of their look-alikes, and as many others."""
        half = _SETTLED_PER_REPLAYED * self._settings.replay // 2
        changing, staying = self._changing_and_staying(targets)
        places = self._sample(changing, half // 2) + staying[:half]
        places += self._sample(staying[half:], half)
        return list({s.context: s for s in self._sentences_of(places)}.values())

    def _sample(self, items: Sequence[Any], most: int) -> list[Any]:
        return self._rng.sample(items, min(most, len(items)))

    def _sentences(self) -> list[_Sentence]:
        contexts = [mention.context for mention in self._lesson.pool.mentions]
        return [_Sentence(*pair) for pair in by_sentence(contexts)]

    def _sentences_of(self, places: Sequence[int]) -> list[_Sentence]:
        """One for each place. The sentence's other mentions are trained too, at no cost."""
        holding = {place: sentence for sentence in self._sentences() for place in sentence.places}
        return [holding[place] for place in places]

    def _missed(self, log_odds: np.ndarray, *, margin: float) -> list[int]:
        """The answers that are not `margin` on the right side. `log_odds` has a row for each."""
        missed = []
        for (place, labels), row in zip(self._lesson.answers.items(), log_odds, strict=True):
            said = dict(zip(self._network.attributes, row, strict=True))
            if any((said[a] if label else -said[a]) < margin for a, label in labels.items()):
                missed.append(place)
        return missed

    def _train_whole(
        self, sentences: list[_Sentence], targets: Targets, epochs: int, rate: float, title: str
    ) -> None:
        network = self._network
        network.encoder.module.switch_off_dropout()
        _freeze_lowest_layers(network)

        def tables(contexts: list[Context]) -> dict[str, torch.Tensor]:
            return network.score(network.encode(contexts))[0]

        loop = {"epochs": epochs, "batch_size": self._settings.batch_size, "learn_rate": rate}
        self._train(tables, sentences, targets, whole=True, title=title, **loop)

    def _fit_heads(self, targets: Targets) -> None:
        """Train the heads alone on most of the pool, whose sentences are encoded just once."""
        network, answers = self._network, self._lesson.answers
        answered = self._sentences_of(list(answers))
        others = self._settled_on(targets)
        states = _states_of(network, [sentence.context for sentence in answered + others])

        def states_in(contexts: Sequence[Context]) -> np.ndarray:
            return np.concatenate([states[context] for context in contexts])

        def log_odds_now(sentences: list[_Sentence]) -> np.ndarray:
            log_odds = np.full(targets.labels.shape, np.nan, np.float32)
            for batch in minibatch(sentences, _SENTENCES_AT_ONCE):
                contexts = [sentence.context for sentence in batch]
                found = network.tables(
                    network.arrays, states_in(contexts), network.encode(contexts)
                )
                log_odds[[place for s in batch for place in s.places]] = best_of(found)[..., 0]
            return log_odds

        def tables(contexts: list[Context]) -> dict[str, torch.Tensor]:
            tensor = torch.as_tensor(states_in(contexts), device=network.device)
            weights = dict(network.module.named_parameters())
            return network.tables(weights, tensor, network.encode(contexts))

        targets = targets.holding_the_rest(log_odds_now(answered + others))
        places = [place for sentence in others for place in sentence.places]
        loop = {"epochs": _HEAD_EPOCHS, "batch_size": _HEAD_BATCH, "learn_rate": _HEAD_RATE}
        for number in range(_HEAD_ROUNDS):
            log_odds = log_odds_now(answered + others)
            missed = self._missed(log_odds[list(answers)], margin=_LEARNED)
            strayed = targets.are_missed(log_odds[places], places)
            if number and not missed and len(strayed) <= _STRAY_SHARE * len(places):
                break
            hardest = self._sentences_of(missed * (number + 1) + strayed) * _MISSED_COPIES
            sentences = answered + hardest + (self._sample(others, 600) if number else others)
            self._train(tables, sentences, targets, whole=False, title="Settling", **loop)

    def _train(
        self,
        tables: Callable[[list[Context]], dict[str, torch.Tensor]],
        sentences: list[_Sentence],
        targets: Targets,
        *,
        whole: bool,
        **loop: Any,
    ) -> None:
        """`tables` gives each attribute's logits for some contexts, and `loop` is for `fit`."""

        def losses(batch: list[_Sentence]) -> dict[str, torch.Tensor]:
            found = tables([sentence.context for sentence in batch]).values()
            log_odds = torch.stack([table.logsumexp(dim=1) for table in found], dim=1)
            return {"labels": targets.loss(log_odds, [p for s in batch for p in s.places])}

        trained: Any = _Trained(self._network, self._lesson.source.network.attributes, whole=whole)
        seed = self._rng.randrange(2**31)
        fit(trained, sentences, losses, length=lambda s: len(s.context.text), seed=seed, **loop)

    def _model(self) -> Model:
        lesson = self._lesson
        needs_no_cue = any(
            labels.get(NEGATED) and not lesson.pool.mentions[place].context.candidates[0]
            for place, labels in lesson.answers.items()
        )
        return Model(as_packaged(self._network), lesson.source.gate and not needs_no_cue)


class _Trained:
    """A network as the training loop is to see it: the heads alone, or the upper layers too.

    known: the attributes whose heads are trained already. Any other head learns faster.
    """

    def __init__(self, network: MentionNetwork, known: Sequence[str], *, whole: bool) -> None:
        self._network, self._whole = network, whole
        self._new_heads = tuple(f"{own(a, 'head')}." for a in network.attributes if a not in known)

    def parameter_groups(self, learn_rate: float) -> list[dict[str, Any]]:
        heads = dict(self._network.module.named_parameters())
        parameters = self._network.parameters() if self._whole else heads
        groups: dict[float, list[Any]] = {}
        for name, parameter in parameters.items():
            if parameter.requires_grad:
                factor = _NEW_HEAD_BOOST if name.startswith(self._new_heads) else 1
                groups.setdefault(factor * learn_rate, []).append(parameter)
        return [{"params": group, "lr": rate} for rate, group in groups.items()]

    def train(self, mode: bool = True) -> None:
        (self._network if self._whole else self._network.module).train(mode)

    def mark_updated(self) -> None:
        if self._whole:
            self._network.mark_updated()
        else:
            self._network.forget_copies()


def _states_of(network: MentionNetwork, contexts: Sequence[Context]) -> dict[Context, np.ndarray]:
    """The encoder's states for each context, those of its windows end to end."""
    states: dict[Context, np.ndarray] = {}
    by_length = sorted(dict.fromkeys(contexts), key=lambda context: len(context.text))
    for batch in minibatch(by_length, _SENTENCES_AT_ONCE):
        inputs = [network.encode([context], [NEGATED]).inputs for context in batch]
        joined = network.encoder.predict([window for windows in inputs for window in windows])
        ends = np.cumsum([sum(len(window.ids) for window in windows) for windows in inputs])
        states.update(zip(batch, np.split(joined, ends[:-1]), strict=True))
    return states


def _freeze_lowest_layers(network: MentionNetwork) -> None:
    count = int(_FROZEN_SHARE * network.encoder.settings["config"].get("num_hidden_layers", 0))
    frozen = [".embeddings.", ".features.", *(f".layer.{number}." for number in range(count))]
    for name, parameter in network.parameters().items():
        if count and any(part in name for part in frozen):
            parameter.requires_grad_(False)


def as_packaged(network: MentionNetwork) -> MentionNetwork:
    """A model that can run in int8 is stored so, and must be scored so."""
    return network.clone(compress=True) if network.encoder.fits_int8 else network
