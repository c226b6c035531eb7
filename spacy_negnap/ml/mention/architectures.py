"""The classifiers that have their own encoder, each as a Thinc model from a batch to its loss."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from thinc.api import Model

from ...lang import DEFAULT_LANGUAGE, lexicon_language
from ..network_files import BUNDLED_MODELS, SETTINGS_FILE
from ..shim import NetworkShim, shim_of
from .items import TrainingBatch
from .marker import MarkerNetwork
from .one_pass import OnePassNetwork


def build_one_pass_model(encoder: str) -> Model[TrainingBatch, Any]:
    """Build the model that holds a `OnePassNetwork`. Nothing is loaded until its first use.

    encoder: "bundled", a saved network's folder, or a Hugging Face name or folder.
    """
    shim = NetworkShim(OnePassNetwork, partial(_create_one_pass, encoder))
    return Model("negation_one_pass", _forward, shims=[shim])


def build_marker_model(encoder: str, max_length: int) -> Model[TrainingBatch, Any]:
    """Build the model that holds a `MarkerNetwork`. Nothing is loaded until its first use.

    encoder: A saved network's folder, or a Hugging Face name or folder.
    max_length: The most pieces in one input, for a Hugging Face checkpoint.
    """
    shim = NetworkShim(MarkerNetwork, partial(_create_marker, encoder, max_length))
    return Model("negation_marker", _forward, shims=[shim])


def _forward(
    model: Model[TrainingBatch, Any], batch: TrainingBatch, is_train: bool
) -> tuple[Any, Callable[[Any], None]]:
    if not batch.items:
        return model.ops.alloc1f(1), lambda gradient: None
    return shim_of(model)(batch.items, is_train)


def _create_one_pass(encoder: str, language: str) -> OnePassNetwork:
    if encoder == "bundled":
        name = "classifier" if lexicon_language(language) == DEFAULT_LANGUAGE else "multilingual"
        return OnePassNetwork.from_disk(BUNDLED_MODELS / name)
    if _is_saved_network(encoder):
        return OnePassNetwork.from_disk(Path(encoder))
    return OnePassNetwork.from_pretrained(encoder)


def _create_marker(encoder: str, max_length: int, language: str) -> MarkerNetwork:
    if _is_saved_network(encoder):
        return MarkerNetwork.from_disk(Path(encoder))
    return MarkerNetwork.from_pretrained(encoder, max_length)


def _is_saved_network(encoder: str) -> bool:
    return Path(encoder, SETTINGS_FILE).is_file()
