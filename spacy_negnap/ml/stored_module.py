"""Weights that stay in NumPy until something needs PyTorch."""

from typing import Any

from ..errors import explain_missing_training_library
from .encoder import weights


class StoredModule:
    """Weights in two forms, each of which is made from the other when it is first needed.

    `tensors` serves prediction and saving, and `module` serves training.

    tensors: The stored weights. With None, the module starts from random weights.
    """

    def __init__(self, tensors: weights.Tensors | None = None) -> None:
        self.device = "cpu"
        self._tensors = tensors
        self._module: Any = None

    def build_module(self) -> Any:
        """Build a PyTorch module of the right shape, with random weights."""
        raise NotImplementedError

    @property
    def tensors(self) -> weights.Tensors:
        """The weights as NumPy arrays, by name."""
        if self._tensors is None:
            self._tensors = weights.from_module(self.module)
        return self._tensors

    @property
    def module(self) -> Any:
        """The weights as a PyTorch module, on `device`."""
        if self._module is None:
            with explain_missing_training_library():
                import torch

                # Random weights that are thrown away must not shift a seeded run.
                is_stored = self._tensors is not None
                with torch.random.fork_rng([], enabled=is_stored), torch.inference_mode(False):
                    module = self.build_module()
                    if self._tensors is not None:
                        weights.into_module(module, self._tensors)
                    self._module = module.to(self.device).eval()
        return self._module

    def set_training(self, mode: bool) -> None:
        """Put the module into training mode or take it out.

        mode: Whether it is to train.
        """
        # Leaving training mode must not build a module, as that needs PyTorch.
        if not mode and self._module is None:
            return
        if self.module.training != mode:
            self.module.train(mode)

    def replace_tensors(self, tensors: weights.Tensors) -> None:
        """Take other weights, and drop the module.

        tensors: All the new weights, by name.
        """
        self._tensors = tensors
        self._module = None
        self.forget_copies()

    def forget_copies(self) -> None:
        """Drop whatever was computed from the weights.

        Call this when the module's weights change, so that no prediction comes from older ones.
        """
        if self._module is not None:
            self._tensors = None

    def move_to(self, device: str) -> None:
        """Put the module on a device, now or when it is built.

        device: PyTorch's name for the device, such as "cpu" or "cuda:0".
        """
        self.device = device
        if self._module is not None:
            self._module.to(device)
