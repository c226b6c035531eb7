"""One run of Ghai's study: train a BiLSTM with the published settings, then score it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from spacy.vocab import Vocab

from ...ml.devices import default_device
from ...ml.encoder.weights import Tensors, from_module
from ...ml.scope.bilstm import BiLSTM
from ...ml.scope.cells import instances, word_count
from ...scoring.starsem import score_sentences
from ...training.loop import fit
from ...types import Sentence

_BATCH_SIZE = 64
_LEARN_RATE = 0.001
# Training stops after this many epochs with no gain on the dev set.
_PATIENCE = 5
_MAX_EPOCHS = 50


class _ScoredEpoch(NamedTuple):
    number: int
    dev_scores: dict[str, dict[str, Any]]
    weights: Tensors


def train_and_score(
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    test: Sequence[Sentence],
    *,
    vocab: Vocab,
    filtered: bool,
    features: str,
    dropout: float,
    seed: int,
) -> dict[str, Any]:
    """Train a BiLSTM, keep the epoch that is best on the dev set, and score that on the test set.

    train: The sentences to learn from.
    dev: The sentences that choose the epoch.
    test: The sentences that are only scored.
    vocab: Holds the word vectors.
    filtered: Whether to leave out the training sentences that have no negation.
    features: The tags that the network reads: "pos", "upos", or "words" for none.
    dropout: The dropout rate after each layer.
    seed: Decides the first weights, the batches and the dropout.
    RETURNS: `best_epoch`, counted from 1, and that epoch's *SEM measures on `dev` and `test`.
    """
    examples = instances(train, filtered=filtered)
    untrained = BiLSTM.create(features=features, dropout=dropout)
    torch.manual_seed(seed)
    network = untrained.prepared([sentence for sentence, _ in examples], vocab).to(default_device())
    best: _ScoredEpoch | None = None

    def has_stalled(epoch: int) -> bool:
        nonlocal best
        scores = _score(network, dev)
        if best is None or _scope_f1_sum(scores) > _scope_f1_sum(best.dev_scores):
            best = _ScoredEpoch(epoch, scores, from_module(network.module))
        return epoch - best.number >= _PATIENCE

    fit(
        network,
        examples,
        lambda batch: {"loss": network(batch)},
        length=word_count,
        epochs=_MAX_EPOCHS,
        batch_size=_BATCH_SIZE,
        learn_rate=_LEARN_RATE,
        seed=seed,
        title=f"Seed {seed}",
        stop_after=has_stalled,
        plain_adam=True,
    )
    assert best is not None
    network.replace_tensors(best.weights)
    return {"best_epoch": best.number + 1, "dev": best.dev_scores, "test": _score(network, test)}


def _scope_f1_sum(scores: dict[str, dict[str, Any]]) -> float:
    """What the best epoch is chosen by. The paper leaves this open."""
    return scores["scope_tokens"]["f"] + scores["scope_match"]["f"]


def _score(network: BiLSTM, gold: Sequence[Sentence]) -> dict[str, dict[str, Any]]:
    return score_sentences(gold, network.predict(gold, own_cues=False))
