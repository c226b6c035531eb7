"""One round of training on sentences of the pool: of most of a network, or of its heads alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from spacy.util import minibatch

from ..ml.mention.network import MentionNetwork, stored_name
from ..text.contexts import Context
from ..training.loop import fit
from ..types import NEGATED
from .targets import Targets
from .training_samples import Sentence

_NEW_HEAD_BOOST = 10
# The lowest layers are left as they are, which saves a third of the time.
_FROZEN_SHARE = 1 / 3
_SENTENCES_AT_ONCE = 512


class Tuning:
    """Trains a network's heads and upper layers. To the training loop it stands for the network.

    known: the attributes whose heads are trained already. Any other head learns faster.
    """

    def __init__(self, network: MentionNetwork, known: Sequence[str]) -> None:
        self._network = network
        new = [attribute for attribute in network.attributes if attribute not in known]
        self._new_heads = tuple(f"{stored_name(attribute, 'head')}." for attribute in new)

    def __call__(self, sentences: list[Sentence], targets: Targets, **loop: Any) -> None:
        """`loop` has the settings of `fit`."""

        def losses(batch: list[Sentence]) -> dict[str, torch.Tensor]:
            tables = self._logits([sentence.context for sentence in batch]).values()
            log_odds = torch.stack([table.logsumexp(dim=1) for table in tables], dim=1)
            places = [place for sentence in batch for place in sentence.places]
            return {"labels": targets.loss(log_odds, places)}

        trained: Any = self
        fit(trained, sentences, losses, length=lambda sentence: len(sentence.context.text), **loop)

    def _logits(self, contexts: list[Context]) -> dict[str, torch.Tensor]:
        logits, _ = self._network.forward(self._network.encode(contexts))
        return logits

    def _parameters(self) -> dict[str, Any]:
        encoder, parameters = self._network.encoder, self._network.parameters()
        encoder.module.switch_off_dropout()
        count = int(_FROZEN_SHARE * encoder.settings["config"].get("num_hidden_layers", 0))
        frozen = [".embeddings.", ".features.", *(f".layer.{number}." for number in range(count))]
        for name, parameter in parameters.items():
            if count and any(part in name for part in frozen):
                parameter.requires_grad_(False)
        return parameters

    def parameter_groups(self, learn_rate: float) -> list[dict[str, Any]]:
        groups: dict[float, list[Any]] = {}
        for name, parameter in self._parameters().items():
            if parameter.requires_grad:
                factor = _NEW_HEAD_BOOST if name.startswith(self._new_heads) else 1
                groups.setdefault(factor * learn_rate, []).append(parameter)
        return [{"params": group, "lr": rate} for rate, group in groups.items()]

    def train(self, mode: bool = True) -> None:
        self._network.train(mode)

    def mark_updated(self) -> None:
        self._network.mark_updated()


class HeadTuning(Tuning):
    """Trains the heads alone. That is quick, since each of `sentences` is encoded just once."""

    def __init__(
        self, network: MentionNetwork, known: Sequence[str], sentences: Sequence[Sentence]
    ) -> None:
        super().__init__(network, known)
        self._sentences = sentences
        self._states: dict[Context, np.ndarray] = {}
        contexts = dict.fromkeys(sentence.context for sentence in sentences)
        for batch in minibatch(sorted(contexts, key=lambda c: len(c.text)), _SENTENCES_AT_ONCE):
            # A long context is read in several windows, whose states lie end to end.
            inputs = [network.encode([context], [NEGATED]).inputs for context in batch]
            states = network.encoder.predict([window for windows in inputs for window in windows])
            ends = np.cumsum([sum(len(window.ids) for window in windows) for windows in inputs])
            self._states.update(zip(batch, np.split(states, ends[:-1]), strict=True))

    def log_odds(self, pool_size: int) -> np.ndarray:
        """What the heads now say of each place in the pool, or NaN if its sentence is not here."""
        network = self._network
        log_odds = np.full((pool_size, len(network.attributes)), np.nan, np.float32)
        for batch in minibatch(self._sentences, _SENTENCES_AT_ONCE):
            contexts = [sentence.context for sentence in batch]
            states, encoded = self._joined(contexts), network.encode(contexts)
            places = [place for sentence in batch for place in sentence.places]
            log_odds[places] = network.apply_heads(states, encoded).log_odds
        return log_odds

    def _joined(self, contexts: Sequence[Context]) -> np.ndarray:
        return np.concatenate([self._states[context] for context in contexts])

    def _logits(self, contexts: list[Context]) -> dict[str, torch.Tensor]:
        network = self._network
        states = torch.as_tensor(self._joined(contexts), device=network.device)
        return network.logits(states, network.encode(contexts))

    def _parameters(self) -> dict[str, Any]:
        return dict(self._network.module.named_parameters())

    def train(self, mode: bool = True) -> None:
        self._network.module.train(mode)

    def mark_updated(self) -> None:
        self._network.forget_copies()
