"""The base of the networks that decide the attributes of a context's mentions."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.training.batchers import minibatch_by_words

from ...errors import training_libraries
from ...lang import DEFAULT_LANGUAGE, load_language
from ...text.contexts import Context
from ...types import NEGATED, Range
from ..arrays import Array, Weights, rows_in
from ..encoder import weights
from ..encoder.wordpieces import Ints
from ..network import Network
from ..overlap import Pausable, finish
from ..threads import one_blas_thread
from .cue_head import Candidates, Pairs, build_head, head_loss, head_tables, stack_heads, summaries
from .features import FIRST_FEATURES, Features, Reading, crop, feature_names
from .items import Item, NoteBatch, candidates_of

# Bounds what is held at once, as `_load` counts it. This is about a thousand sentences.
_LOAD_AT_ONCE = 12_000
# Templates make notes repeat, so the answers for this many recent contexts are kept.
_CONTEXTS_REMEMBERED = 8192


class Encoded(NamedTuple):
    """Encoder inputs, and where mentions and each attribute's cues lie in them, end to end."""

    inputs: Any
    mentions: list[Range]
    candidates: dict[str, Candidates]

    def pieces_read(self) -> Ints:
        """The pieces whose states the heads read."""
        by_mention = chain.from_iterable(self.candidates.values())
        cues = filter(None, chain.from_iterable(by_mention))
        return rows_in(*np.array([*self.mentions, *cues]).T)


class Verdicts(NamedTuple):
    """A row for each mention and a column for each attribute asked for.

    A place is the cue's among the candidates, or -1 where the decision rests on no cue.
    """

    scores: np.ndarray
    places: np.ndarray


class MentionNetwork(Network):
    """Has a head, as `cue_head` describes, for each of the attributes in its settings."""

    def __init__(self, settings: dict[str, Any], encoder: Any = None) -> None:
        super().__init__({"attributes": [NEGATED], "features": FIRST_FEATURES, **settings}, encoder)
        self.features = Features(self.settings["features"], self.attributes)
        self._remembered: dict[tuple[Context, tuple[str, ...]], Any] = {}
        self._stacked: dict[tuple[str, ...], Weights] = {}

    @property
    def attributes(self) -> list[str]:
        return self.settings["attributes"]

    @property
    def width(self) -> int:
        return self.encoder.width

    def build_module(self) -> Any:
        with training_libraries():
            from torch import nn

        hidden = self.settings["head_width"]
        return nn.ModuleDict(
            {own(a, "head"): build_head(self.width, hidden) for a in self.attributes}
        )

    def add_attributes(self, attributes: Iterable[str]) -> None:
        """Give it untrained heads, and features, for those that it lacks."""
        if new := [attribute for attribute in attributes if attribute not in self.attributes]:
            kept = weights.widen(self.tensors)
            self.settings["attributes"] = [*self.attributes, *new]
            self.settings["features"] = feature_names(self.settings["features"], self.attributes)
            self.features = Features(self.settings["features"], self.attributes)
            self.replace_tensors(weights.from_module(self.build_module()) | self._grown(kept))
            self.mark_updated()
            self.settings["trained"] = False

    def _grown(self, tensors: weights.Tensors) -> weights.Tensors:
        """Make room for new features, and give its own tensors as they are after that."""
        self.encoder.grow_features(len(self.settings["features"]))
        return tensors

    def head_parameters(self) -> list[Any]:
        return list(self.module.parameters())

    def temperature(self, attribute: str = NEGATED) -> float:
        return self.settings.get(own(attribute, "temperature"), 1.0)

    def forget_copies(self) -> None:
        super().forget_copies()
        self._remembered, self._stacked = {}, {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_remembered": {}, "_stacked": {}}

    def read(self, contexts: Sequence[Context]) -> list[Reading]:
        # The stand-ins for a user's cues are words of one language, which a network may not know.
        language = self.settings.get("stand_ins") or self.settings["language"] or DEFAULT_LANGUAGE
        stand_ins = load_language().stand_ins if language == DEFAULT_LANGUAGE else {}
        return self.features.read(contexts, self.encoder.wordpieces, stand_ins)

    def windows(self, reading: Reading) -> Iterable[tuple[Reading, Sequence[int | None]]]:
        """The encoder's passes over a context, each with the places of the context's cues in it."""
        raise NotImplementedError

    def crops(self, reading: Reading, room: int) -> list[tuple[Reading, list[int | None]]]:
        return [crop(reading, index, room) for index in range(len(reading.mentions))]

    def encode(
        self,
        contexts: Iterable[Context],
        attributes: Sequence[str] = (),
        readings: Sequence[Reading] | None = None,
    ) -> Encoded:
        """With no `attributes`, for all. `readings` are the contexts', if they have been read."""
        contexts = list(contexts)
        encoded = Encoded([], [], {attribute: [] for attribute in attributes or self.attributes})
        shift = len(self.encoder.wordpieces.prefix)
        for context, whole in zip(contexts, readings or self.read(contexts), strict=True):
            cues_by_mention = []
            for reading, places in self.windows(whole):
                moved = [(start + shift, end + shift) for start, end in reading.cues]
                cues = [None if place is None else moved[place] for place in places]
                cues_by_mention += [cues] * len(reading.mentions)
                encoded.mentions.extend([(a + shift, b + shift) for a, b in reading.mentions])
                encoded.inputs.append(self.encoder.wrap(reading.ids, reading.features))
                shift += len(encoded.inputs[-1].ids)
            cued = {cue.attribute for cue in context.cues}
            for attribute, found in encoded.candidates.items():
                if attribute not in cued:
                    found += [[]] * len(context.mentions)
                    continue
                pairs = zip(cues_by_mention, candidates_of(context, attribute), strict=True)
                found += [[cues[index] for index in indices] for cues, indices in pairs]
        return encoded

    def tables(self, states: Array, encoded: Encoded) -> dict[str, Array]:
        """Each attribute's table of logits: arrays for arrays, and for tensors, ones to train."""
        names = tuple(own(attribute, "head") for attribute in encoded.candidates)
        if isinstance(states, np.ndarray):
            if names not in self._stacked:
                self._stacked[names] = stack_heads(self.arrays, names)
            heads = self._stacked[names]
        else:
            heads = stack_heads(dict(self.module.named_parameters()), names)
        pairs = Pairs.of(encoded.mentions, list(encoded.candidates.values()))
        tables = head_tables(heads, states, encoded.mentions, pairs)
        return dict(zip(encoded.candidates, tables, strict=True))

    def score(self, encoded: Encoded) -> tuple[dict[str, Any], Any]:
        """For training: each attribute's table of logits, and the hidden states behind them."""
        states = self.encoder.module(encoded.inputs)[0]
        return self.tables(states, encoded), states

    def loss(self, tables: dict[str, Any], items: Sequence[Item], softness: float = 1.0) -> Any:
        """Summed over attributes and averaged over mentions. `softness` is as for `head_loss`."""
        targets = [target for item in items for target in item.targets]
        losses = (
            head_loss(t, [target.get(a) for target in targets], softness) for a, t in tables.items()
        )
        return sum(losses) / len(targets)

    def __call__(self, items: Sequence[Item]) -> Any:
        taught = {attribute for item in items for target in item.targets for attribute in target}
        encoded = self.encode((item.context for item in items), sorted(taught))
        return self.loss(self.score(encoded)[0], items)

    def judge(self, encoded: Encoded) -> Pausable[np.ndarray]:
        """As `best_of` gives it, for the encoded mentions."""
        states = yield from self.encoder.predicting(encoded.inputs, encoded.pieces_read())
        return self.judge_states(states, encoded)

    def states(self, encoded: Encoded) -> np.ndarray:
        """The hidden states. Only those that the heads read are sure to be set."""
        return finish(self.encoder.predicting(encoded.inputs, encoded.pieces_read()))

    def judge_states(self, states: np.ndarray, encoded: Encoded) -> np.ndarray:
        with one_blas_thread():
            return best_of(self.tables(states, encoded))

    def inspect(self, contexts: Sequence[Context]) -> tuple[np.ndarray, np.ndarray]:
        """For each mention, every attribute's calibrated log-odds, and what the heads read."""
        encoded = self.encode(contexts)
        states = self.states(encoded)
        log_odds = self.judge_states(states, encoded)[..., 0]
        temperatures = [self.temperature(attribute) for attribute in self.attributes]
        return log_odds / temperatures, summaries(states, encoded.mentions)

    def judge_contexts(
        self, contexts: Sequence[Context], attributes: Sequence[str]
    ) -> Pausable[np.ndarray]:
        return self.judge(self.encode(contexts, attributes))

    def decide(
        self, contexts: Sequence[Context], attributes: Sequence[str] = (NEGATED,)
    ) -> Verdicts:
        """Any number of contexts. One that is repeated, or was seen lately, is not run again."""
        return finish(self._deciding(contexts, attributes))

    def _deciding(
        self, contexts: Sequence[Context], attributes: Sequence[str]
    ) -> Pausable[Verdicts]:
        asked = tuple(attributes)
        keys = [(context, asked) for context in contexts]
        known = {key: self._remembered.get(key) for key in keys}
        new = [key for key, found in known.items() if found is None]
        new.sort(key=lambda key: len(key[0].text))
        for batch in minibatch_by_words(new, _LOAD_AT_ONCE, get_length=lambda key: _load(key[0])):
            judged = yield from self.judge_contexts([context for context, _ in batch], attributes)
            bounds = accumulate((len(context.mentions) for context, _ in batch), initial=0)
            known.update(zip(batch, (judged[a:b] for a, b in pairwise(bounds)), strict=True))
        if len(self._remembered) > _CONTEXTS_REMEMBERED:
            self._remembered = {}
        self._remembered.update(known)
        nothing = np.zeros((0, len(attributes), 2))
        return self.calibrated(np.concatenate([nothing, *map(known.get, keys)]), attributes)

    def calibrated(self, judged: np.ndarray, attributes: Sequence[str]) -> Verdicts:
        log_odds = judged[..., 0] / [self.temperature(attribute) for attribute in attributes]
        return Verdicts(np.exp(-np.logaddexp(0, -log_odds)), judged[..., 1].astype(int))

    def predict(
        self, model: Any, batch: NoteBatch, attributes: Sequence[str]
    ) -> Pausable[Verdicts]:
        """Decide on a component's batch. `model` is the Thinc model that holds this network."""
        contexts = [placed.context for note in batch.contexts for placed in note]
        return self._deciding(contexts, attributes)


def _load(context: Context) -> int:
    """Roughly the memory that a context takes: for each pair of mention and cue, and its states."""
    return len(context.mentions) * (1 + len(context.cues)) + len(context.text) // 16


def own(attribute: str, name: str) -> str:
    """The name of an attribute's head or setting. Format 1 stored negation's plain."""
    return name if attribute == NEGATED else f"{attribute}_{name}"


def best_of(tables: dict[str, np.ndarray]) -> np.ndarray:
    """For each mention and attribute, the log-odds and the place of the best cue."""
    logits = np.stack(list(tables.values()), axis=1)
    return np.stack([np.logaddexp.reduce(logits, axis=2), logits.argmax(axis=2) - 1], axis=2)
