"""The state of an unfinished training run, so that it can go on after an interruption."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
import torch

from ..formats.whole_files import replacing

_SECONDS_BETWEEN_SAVES = 300
_STEP, _RUN, _RANDOM = "step", "run", "random"


class Checkpoint:
    """One file, in safetensors. Only a run with the same inputs and settings goes on from it.

    `output` is the folder that the run will write, and the file lies beside it. `inputs` are the
    files and folders that it reads.
    """

    def __init__(self, output: Path, inputs: Iterable[Path], settings: object) -> None:
        self.path = output.resolve().with_name(f"{output.resolve().name}.checkpoint")
        digest = hashlib.sha256(repr(settings).encode())
        for path in inputs:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                digest.update(file.read_bytes() if file.is_file() else b"")
        self._run = digest.hexdigest()
        self._saved_at = time.monotonic()

    def restore(self, optimizer: torch.optim.Optimizer) -> int:
        """Put back the optimizer's weights and moments. Returns how many steps were done."""
        if not self.path.is_file():
            return 0
        with safetensors.safe_open(self.path, "pt") as file:
            metadata = file.metadata()
        if metadata[_RUN] != self._run:
            return 0
        tensors = safetensors.torch.load(self.path.read_bytes())
        torch.set_rng_state(tensors.pop(_RANDOM))
        state: dict[int, dict[str, torch.Tensor]] = {}
        parameters = _parameters(optimizer)
        for key, tensor in tensors.items():
            number, name = key.split(".")
            if name == "weight":
                parameters[int(number)].data.copy_(tensor)
            else:
                state.setdefault(int(number), {})[name] = tensor
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        return int(metadata[_STEP])

    def save_if_due(self, optimizer: torch.optim.Optimizer, steps_done: int) -> None:
        """Save every few minutes."""
        if time.monotonic() - self._saved_at < _SECONDS_BETWEEN_SAVES:
            return
        tensors = {_RANDOM: torch.get_rng_state()}
        for number, parameter in enumerate(_parameters(optimizer)):
            for name, tensor in {"weight": parameter, **optimizer.state.get(parameter, {})}.items():
                tensors[f"{number}.{name}"] = tensor.detach().cpu().contiguous()
        with replacing(self.path, raw=True) as file:
            file.write(safetensors.torch.save(tensors, {_RUN: self._run, _STEP: str(steps_done)}))
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        """Call once the run's result is saved."""
        self.path.unlink(missing_ok=True)


def _parameters(optimizer: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]
