"""One run of Ghai's study: train a BiLSTM with the published settings, then score it."""

from collections.abc import Sequence
from typing import Any

import torch
from spacy.vocab import Vocab

from ...ml.devices import default_device
from ...ml.encoder.weights import from_module
from ...ml.scope.bilstm import BiLSTM
from ...ml.scope.cells import instances
from ...scoring.starsem import score_sentences
from ...training.loop import fit
from ...types import Sentence

BATCH_SIZE = 64
LEARN_RATE = 0.001
PATIENCE = 5
MAX_EPOCHS = 50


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
    """Keep the epoch that is best on `dev`."""
    examples = instances(train, filtered=filtered)
    untrained = BiLSTM.create(features=features, dropout=dropout)
    torch.manual_seed(seed)
    network = untrained.prepared([sentence for sentence, _ in examples], vocab).to(default_device())
    best: dict[str, Any] = {"score": -1.0}

    def has_stalled(epoch: int) -> bool:
        scores = _score(network, dev)
        score = scores["scope_tokens"]["f"] + scores["scope_match"]["f"]
        if score > best["score"]:
            best.update(score=score, epoch=epoch, dev=scores, weights=from_module(network.module))
        return epoch - best["epoch"] >= PATIENCE

    fit(
        network,
        examples,
        lambda batch: {"loss": network(batch)},
        length=lambda example: len(example[0].words),
        epochs=MAX_EPOCHS,
        batch_size=BATCH_SIZE,
        learn_rate=LEARN_RATE,
        seed=seed,
        title=f"Seed {seed}",
        stop_after=has_stalled,
        plain_adam=True,
    )
    network.replace_tensors(best["weights"])
    return {"best_epoch": best["epoch"] + 1, "dev": best["dev"], "test": _score(network, test)}


def _score(network: BiLSTM, gold: Sequence[Sentence]) -> dict[str, dict[str, Any]]:
    return score_sentences(gold, network.predict(gold, own_cues=False))
