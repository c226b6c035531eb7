"""Puts a `Network` inside a Thinc model, with safetensors in place of Thinc's pickles."""

from collections.abc import Callable
from typing import Any

import srsly
from thinc.api import Model, Shim, torch2xp

from .devices import default_device, to_torch
from .network import Network


class NetworkShim(Shim):
    """`create` runs at first use, so loading a saved pipeline never downloads an encoder.

    It is given the pipeline's language, by which the bundled models are chosen.
    """

    def __init__(self, network_class: type[Network], create: Callable[[str], Network]) -> None:
        super().__init__(None)
        self.network_class, self._create = network_class, create
        self.language = ""

    @property
    def is_loaded(self) -> bool:
        return self._model is not None

    @property
    def network(self) -> Any:
        if self._model is None:
            self.network = self._create(self.language)
        return self._model

    @network.setter
    def network(self, network: Network) -> None:
        self._model, self._optimizer = network.to(default_device()), None

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Any, Callable[[Any], None]]:
        """The network's loss on a batch. Components predict by the network's own methods."""
        loss = self.network.train(is_train)(inputs)[None]
        return torch2xp(loss.detach()), lambda d: loss.backward(to_torch(d, loss.device))

    def finish_update(self, optimizer: Any) -> None:
        """Take an AdamW step with the settings and schedule of Thinc's optimizer."""
        if all(parameter.grad is None for parameter in self.network.parameters().values()):
            return
        from .optimizer import clipped_step, make_optimizer

        if self._optimizer is None:
            self._optimizer = make_optimizer(
                self.network.parameter_groups(0.0),
                betas=(optimizer.b1, optimizer.b2),
                eps=optimizer.eps,
                weight_decay=optimizer.L2,
            )
        for group in self._optimizer.param_groups:
            group["lr"] = optimizer.learn_rate * group["factor"]
        clipped_step(self._optimizer, optimizer.grad_clip)
        self.network.mark_updated()

    def to_device(self, device_type: str, device_id: int) -> None:
        self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self.network.to_files())

    def from_bytes(self, data: bytes) -> "NetworkShim":
        self.network = self.network_class.from_files(srsly.msgpack_loads(data))
        return self


def shim_of(model: Model[Any, Any]) -> NetworkShim:
    (shim,) = (shim for shim in model.shims if isinstance(shim, NetworkShim))
    return shim
