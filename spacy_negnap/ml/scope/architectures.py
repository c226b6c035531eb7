"""The architectures of `negation_scope`, each as a Thinc model from instances to their loss."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from thinc.api import Model

from ...errors import explain_missing_training_library
from ..network_files import BUNDLED_MODELS
from ..shim import NetworkShim, shim_of
from .cells import Instance
from .network import ScopeNetwork
from .one_pass import OnePassScope
from .transformer import ScopeTransformer


def build_bundled_model() -> Model[Any, Any]:
    """Build the model that holds the bundled network. Nothing is loaded until its first use."""
    # The files name their own class, which is the subclass `OnePassScope`.
    load = partial(ScopeTransformer.from_disk, BUNDLED_MODELS / "scope")
    return _model("scope_transformer", load)


def build_transformer_model(name: str, decoder: str) -> Model[Any, Any]:
    """Build the model that holds an untrained `ScopeTransformer`.

    name: A Hugging Face encoder's name or folder.
    decoder: "crf" to decode a scope as a whole, or "tokens" to decide each word alone.
    """
    create = partial(ScopeTransformer.from_pretrained, name, decoder=decoder)
    return _model("scope_transformer", create)


def build_one_pass_model(name: str, decoder: str) -> Model[Any, Any]:
    """Build the model that holds an untrained `OnePassScope`.

    name: A Hugging Face encoder's name or folder.
    decoder: "crf" to decode a scope as a whole, or "tokens" to decide each word alone.
    """
    create = partial(OnePassScope.from_pretrained, name, decoder=decoder)
    return _model("scope_transformer", create)


def build_bilstm_model(**settings: Any) -> Model[Any, Any]:
    """Build the model that holds an untrained `BiLSTM`.

    **settings: As for `BiLSTM.create`.
    """
    with explain_missing_training_library():
        from .bilstm import BiLSTM

    return _model("scope_bilstm", partial(BiLSTM.create, **settings))


def _model(name: str, create: Callable[[], ScopeNetwork]) -> Model[Any, Any]:
    shim = NetworkShim(ScopeNetwork, partial(_create_for_any_language, create))
    return Model(name, _forward, shims=[shim])


def _create_for_any_language(create: Callable[[], ScopeNetwork], language: str) -> ScopeNetwork:
    """The shim passes the pipeline's language, but no scope architecture depends on it."""
    return create()


def _forward(
    model: Model[Any, Any], batch: Sequence[Instance], is_train: bool
) -> tuple[Any, Callable[..., Any]]:
    return shim_of(model)(batch, is_train)
