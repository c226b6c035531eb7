"""One round of training on sentences of the pool: of most of a network, or of its heads alone."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch
from spacy.util import minibatch

from ..ml.mention.network import MentionNetwork, stored_name
from ..ml.network import Network
from ..text.contexts import Context
from ..training import loop
from ..types import NEGATED
from .mentions import SharedSentence
from .targets import Targets

# The head of a new attribute starts from nothing, so it learns this many times as fast.
_NEW_HEAD_BOOST = 10
# The lowest third of the encoder's layers is not trained, which saves a third of the time.
_FROZEN_SHARE = 1 / 3
_SENTENCES_AT_ONCE = 512


class Tuning:
    """Trains a network's heads and the upper layers of its encoder.

    The training loop is given this object in place of the network, so that it decides which
    parameters learn and how fast. The loop calls `parameter_groups`, `train` and `mark_updated`.

    network: The network, which is changed.
    source_attributes: The attributes whose heads have been trained before.
    """

    def __init__(self, network: MentionNetwork, source_attributes: Sequence[str]) -> None:
        self._network = network
        new_attributes = [name for name in network.attributes if name not in source_attributes]
        self._new_head_prefixes = tuple(f"{stored_name(name, 'head')}." for name in new_attributes)

    def fit(
        self,
        sentences: list[SharedSentence],
        targets: Targets,
        *,
        epochs: int,
        batch_size: int,
        learn_rate: float,
        seed: int,
        title: str,
    ) -> None:
        """Train the network.

        sentences: Sentences of the pool. A sentence that is repeated counts for more.
        targets: What the network should give for each mention of the pool.
        epochs: The number of passes over the sentences.
        batch_size: The number of sentences in a batch.
        learn_rate: The highest learning rate of all but the new heads.
        seed: Decides the batches.
        title: The title of the progress bar.
        """

        def losses(batch: list[SharedSentence]) -> dict[str, torch.Tensor]:
            logits = self._logits([sentence.context for sentence in batch])
            # A head gives a logit for each cue that could be the reason. Together they are the
            # attribute's log-odds.
            columns = [by_cue.logsumexp(dim=1) for by_cue in logits.values()]
            indices = [index for sentence in batch for index in sentence.indices]
            return {"labels": targets.loss(torch.stack(columns, dim=1), indices)}

        loop.fit(
            cast(Network, self),
            sentences,
            losses,
            length=lambda sentence: len(sentence.context.text),
            epochs=epochs,
            batch_size=batch_size,
            learn_rate=learn_rate,
            seed=seed,
            title=title,
        )

    def _logits(self, contexts: list[Context]) -> dict[str, torch.Tensor]:
        logits, _ = self._network.forward(self._network.encode(contexts))
        return logits

    def _prepare_parameters(self) -> dict[str, torch.nn.Parameter]:
        """Switch off dropout, freeze the lowest layers, and give the parameters by name."""
        encoder = self._network.encoder
        parameters = self._network.parameters()
        encoder.module.switch_off_dropout()
        frozen_layers = int(_FROZEN_SHARE * encoder.settings["config"].get("num_hidden_layers", 0))
        if frozen_layers:
            frozen_parts = [".embeddings.", ".features."]
            frozen_parts += [f".layer.{number}." for number in range(frozen_layers)]
            for name, parameter in parameters.items():
                if any(part in name for part in frozen_parts):
                    parameter.requires_grad_(False)
        return parameters

    def parameter_groups(self, learn_rate: float) -> list[dict[str, Any]]:
        """Group the parameters that are to learn, for a PyTorch optimizer.

        learn_rate: The rate of all but the new heads.
        """
        by_rate: dict[float, list[torch.nn.Parameter]] = {}
        for name, parameter in self._prepare_parameters().items():
            if parameter.requires_grad:
                factor = _NEW_HEAD_BOOST if name.startswith(self._new_head_prefixes) else 1
                by_rate.setdefault(factor * learn_rate, []).append(parameter)
        return [{"params": parameters, "lr": rate} for rate, parameters in by_rate.items()]

    def train(self, mode: bool = True) -> None:
        """Switch training mode on or off, as a PyTorch module's `train` does.

        mode: Whether the network is to train.
        """
        self._network.train(mode)

    def mark_updated(self) -> None:
        """Tell the network that training has changed its weights."""
        self._network.mark_updated()


class HeadTuning(Tuning):
    """Trains a network's heads alone. This is quick, since the encoder reads each sentence once.

    network: The network, whose heads are changed.
    source_attributes: The attributes whose heads have been trained before.
    sentences: Every sentence that `fit` will be given. The encoder reads them now.
    """

    def __init__(
        self,
        network: MentionNetwork,
        source_attributes: Sequence[str],
        sentences: Sequence[SharedSentence],
    ) -> None:
        super().__init__(network, source_attributes)
        self._sentences = sentences
        self._states_by_context: dict[Context, np.ndarray] = {}
        contexts = dict.fromkeys(sentence.context for sentence in sentences)
        by_length = sorted(contexts, key=lambda context: len(context.text))
        for batch in minibatch(by_length, _SENTENCES_AT_ONCE):
            self._encode(batch)

    def _encode(self, contexts: list[Context]) -> None:
        """Run the encoder, and keep each context's hidden states."""
        # A long context is read in several windows, whose states lie end to end.
        all_windows = []
        piece_counts = []
        for context in contexts:
            windows = self._network.encode([context], [NEGATED]).inputs
            all_windows += windows
            piece_counts.append(sum(len(window.ids) for window in windows))
        states = self._network.encoder.predict(all_windows)
        boundaries = np.cumsum(piece_counts)[:-1]
        self._states_by_context.update(zip(contexts, np.split(states, boundaries), strict=True))

    def log_odds(self, pool_size: int) -> np.ndarray:
        """Run the heads as they are now, with no calibration.

        pool_size: The number of mentions in the pool.
        RETURNS: A row for each mention of the pool, which is NaN if its sentence was not given.
        """
        network = self._network
        log_odds = np.full((pool_size, len(network.attributes)), np.nan, np.float32)
        for batch in minibatch(self._sentences, _SENTENCES_AT_ONCE):
            contexts = [sentence.context for sentence in batch]
            indices = [index for sentence in batch for index in sentence.indices]
            predictions = network.apply_heads(self._states(contexts), network.encode(contexts))
            log_odds[indices] = predictions.log_odds
        return log_odds

    def _states(self, contexts: Sequence[Context]) -> np.ndarray:
        return np.concatenate([self._states_by_context[context] for context in contexts])

    def _logits(self, contexts: list[Context]) -> dict[str, torch.Tensor]:
        network = self._network
        states = torch.as_tensor(self._states(contexts), device=network.device)
        return network.logits(states, network.encode(contexts))

    def _prepare_parameters(self) -> dict[str, torch.nn.Parameter]:
        return dict(self._network.module.named_parameters())

    def train(self, mode: bool = True) -> None:
        self._network.module.train(mode)

    def mark_updated(self) -> None:
        self._network.forget_copies()
