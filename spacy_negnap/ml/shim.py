"""Puts a `Network` inside a Thinc model, with safetensors in place of Thinc's pickles."""

from collections.abc import Callable
from typing import Any

import srsly
from thinc.api import Model, Shim, torch2xp

from .devices import default_device, to_torch
from .network import Network


class NetworkShim(Shim):
    """Lets Thinc train and save a network. The component sets `language` to its pipeline's.

    network_class: The class that a saved network must be of.
    create: Makes the network, given `language`, by which the bundled models are chosen. It is
        called at first use, so loading a saved pipeline never downloads an encoder.
    """

    def __init__(self, network_class: type[Network], create: Callable[[str], Network]) -> None:
        super().__init__(None)
        self.network_class = network_class
        self.language = ""
        self._create = create

    @property
    def is_loaded(self) -> bool:
        """Whether the network has been made or loaded yet."""
        return self._model is not None

    @property
    def network(self) -> Any:
        """The network, which is made now if there is none yet."""
        # `_model` is Thinc's name for whatever a shim wraps.
        if self._model is None:
            self.network = self._create(self.language)
        return self._model

    @network.setter
    def network(self, network: Network) -> None:
        self._model = network.to(default_device())
        self._optimizer = None

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Any, Callable[[Any], None]]:
        """Compute the network's loss. Components predict by the network's own methods.

        inputs: A training batch, as the network takes it.
        is_train: Whether dropout is on.
        RETURNS: An array that holds the loss, and Thinc's callback for the backward pass.
        """
        network = self.network.train(is_train)
        loss = network(inputs).unsqueeze(0)

        def backprop(gradient: Any) -> None:
            loss.backward(to_torch(gradient, loss.device))

        return torch2xp(loss.detach()), backprop

    def finish_update(self, optimizer: Any) -> None:
        """Take a step with PyTorch's AdamW, if there are any gradients.

        optimizer: Thinc's optimizer, which only gives its settings and its current learning rate.
        """
        if all(parameter.grad is None for parameter in self.network.parameters().values()):
            return
        from .optimizer import clipped_step, make_optimizer

        if self._optimizer is None:
            self._optimizer = make_optimizer(
                self.network.parameter_groups(learn_rate=0.0),
                betas=(optimizer.b1, optimizer.b2),
                eps=optimizer.eps,
                weight_decay=optimizer.L2,
            )
        for group in self._optimizer.param_groups:
            group["lr"] = optimizer.learn_rate * group["factor"]
        clipped_step(self._optimizer, optimizer.grad_clip)
        self.network.mark_updated()

    def to_device(self, device_type: str, device_id: int) -> None:
        """Move the network, when Thinc moves the model.

        device_type: "cpu" or "gpu".
        device_id: The GPU's number.
        """
        self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        """The network's files, in msgpack."""
        return srsly.msgpack_dumps(self.network.to_files())

    def from_bytes(self, data: bytes) -> "NetworkShim":
        """Replace the network with a saved one. Gives the shim itself.

        data: What `to_bytes` gave.
        """
        self.network = self.network_class.from_files(srsly.msgpack_loads(data))
        return self


def shim_of(model: Model[Any, Any]) -> NetworkShim:
    """The shim that holds a model's network.

    model: A Thinc model that one of this package's architectures built.
    """
    (shim,) = (shim for shim in model.shims if isinstance(shim, NetworkShim))
    return shim
