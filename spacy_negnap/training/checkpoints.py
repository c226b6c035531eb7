"""The state of an unfinished training run, so that it can go on after an interruption."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
import torch

from ..formats.whole_files import replacing

_SECONDS_BETWEEN_SAVES = 300

# The keys of the file's metadata.
_STEPS_DONE = "step"
_FINGERPRINT = "run"
# The tensor that holds the state of PyTorch's generator. Each other tensor is named by a
# parameter's index and then "weight" or one of the optimizer's own names, as in "3.exp_avg".
_RANDOM_STATE = "random"


class Checkpoint:
    """One safetensors file. Only a run with the same inputs and settings goes on from it.

    output: The folder that the run will write. The checkpoint is saved beside that folder.
    inputs: The files and folders that the run reads. A path that does not exist is ignored.
    settings: Anything else that decides the run's result. Runs are compared by its `repr`.
    """

    def __init__(self, output: Path, inputs: Iterable[Path], settings: object) -> None:
        output = output.resolve()
        self.path = output.with_name(f"{output.name}.checkpoint")
        self._fingerprint = _fingerprint(inputs, settings)
        self._saved_at = time.monotonic()

    def restore(self, optimizer: torch.optim.Optimizer) -> int:
        """Put back the saved weights, and the state of the optimizer and of PyTorch's generator.

        optimizer: The run's new optimizer, which holds the network's parameters.
        RETURNS: How many steps were done, which is 0 if there is no checkpoint of this run.
        """
        if not self.path.is_file():
            return 0
        with safetensors.safe_open(self.path, "pt") as file:
            metadata = file.metadata()
        if metadata[_FINGERPRINT] != self._fingerprint:
            return 0

        tensors = safetensors.torch.load(self.path.read_bytes())
        torch.set_rng_state(tensors.pop(_RANDOM_STATE))
        parameters = _parameters(optimizer)
        optimizer_state: dict[int, dict[str, torch.Tensor]] = {}
        for key, tensor in tensors.items():
            index, name = key.split(".")
            if name == "weight":
                parameters[int(index)].data.copy_(tensor)
            else:
                optimizer_state.setdefault(int(index), {})[name] = tensor
        optimizer.load_state_dict(optimizer.state_dict() | {"state": optimizer_state})
        return int(metadata[_STEPS_DONE])

    def save_if_due(self, optimizer: torch.optim.Optimizer, steps_done: int) -> None:
        """Save the run's state, if some minutes have passed since it started or was last saved.

        optimizer: The run's optimizer, just after a step.
        steps_done: How many steps have been taken, those before an interruption included.
        """
        if time.monotonic() - self._saved_at < _SECONDS_BETWEEN_SAVES:
            return
        tensors = {_RANDOM_STATE: torch.get_rng_state()}
        for index, parameter in enumerate(_parameters(optimizer)):
            its_tensors = {"weight": parameter, **optimizer.state.get(parameter, {})}
            for name, tensor in its_tensors.items():
                tensors[f"{index}.{name}"] = tensor.detach().cpu().contiguous()
        metadata = {_FINGERPRINT: self._fingerprint, _STEPS_DONE: str(steps_done)}
        with replacing(self.path, raw=True) as file:
            file.write(safetensors.torch.save(tensors, metadata))
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        """Delete the checkpoint. Call this once the run's result is saved."""
        self.path.unlink(missing_ok=True)


def _fingerprint(inputs: Iterable[Path], settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for path in inputs:
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        for file in files:
            if file.is_file():
                digest.update(file.read_bytes())
    return digest.hexdigest()


def _parameters(optimizer: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]
