"""The base of every network: its settings, its encoder and its own layers."""

from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..errors import InputError
from . import network_files
from .encoder import weights
from .encoder.backbone import Encoder
from .encoder.wordpieces import Wordpieces
from .network_files import SETTINGS_FILE, TOKENIZER_FILE, Files
from .stored_module import StoredModule

NetworkT = TypeVar("NetworkT", bound="Network")

# How the names of the encoder's tensors begin in a saved network.
_ENCODER = "encoder."


class Network(StoredModule):
    """An encoder and some layers on top of it, which can be trained, saved and loaded.

    A subclass sets `kind`, the name that it is saved under, and builds its layers from `settings`.
    `tensors` and `module` hold those layers, without the encoder.

    settings: JSON values that are saved with it. Every network has `trained`, and the `language`
        that it knows.
    encoder: What it reads text with. None for a network that is given vectors.
    """

    kind: ClassVar[str]
    _classes_by_kind: ClassVar[dict[str, type["Network"]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Network._classes_by_kind[cls.kind] = cls

    def __init__(self, settings: dict[str, Any], encoder: Encoder | None = None) -> None:
        super().__init__()
        self.settings = {"trained": False, "language": None, **settings}
        self.encoder: Any = encoder
        self._arrays: weights.Tensors | None = None

    def __call__(self, batch: Any) -> Any:
        """Compute the loss on a training batch, as a tensor with one value.

        batch: Labelled examples, in the form that this kind of network takes.
        """
        raise NotImplementedError

    @property
    def _parts(self) -> dict[str, StoredModule]:
        """Its own layers and any encoder, by the prefix of their tensors' names."""
        if self.encoder is None:
            return {"": self}
        return {"": self, _ENCODER: self.encoder}

    @property
    def arrays(self) -> weights.Tensors:
        """Its own layers for prediction, in float64.

        In float32 a score would depend on the size of the batch.
        """
        if self._arrays is None:
            tensors = weights.decompress(self.tensors)
            self._arrays = {name: tensor.astype(np.float64) for name, tensor in tensors.items()}
        return self._arrays

    def parameters(self) -> dict[str, Any]:
        """The PyTorch parameters of its own layers and of its encoder, by name."""
        return {
            prefix + name: parameter
            for prefix, part in self._parts.items()
            for name, parameter in part.module.named_parameters()
        }

    def parameter_groups(self, learn_rate: float) -> list[dict[str, Any]]:
        """Group the trainable parameters for an optimizer.

        learn_rate: The rate of the pretrained backbone. Layers that start from nothing learn
            `new_layer_boost` times as fast.
        RETURNS: PyTorch's parameter groups. Each also has its rate's `factor`.
        """
        boost = self.settings.get("new_layer_boost", 1.0)
        by_factor: dict[float, list[Any]] = {}
        for name, parameter in self.parameters().items():
            if parameter.requires_grad:
                factor = 1.0 if name.startswith("encoder.backbone.") else boost
                by_factor.setdefault(factor, []).append(parameter)
        return [
            {"params": parameters, "lr": learn_rate * factor, "factor": factor}
            for factor, parameters in by_factor.items()
        ]

    def train(self: NetworkT, mode: bool = True) -> NetworkT:
        """Switch training mode, and so dropout, on or off. Gives the network itself.

        mode: Whether it is to train.
        """
        for part in self._parts.values():
            part.set_training(mode)
        return self

    def to(self: NetworkT, device: str) -> NetworkT:
        """Move it and its encoder to a device. Gives the network itself.

        device: PyTorch's name for the device, such as "cpu" or "cuda:0".
        """
        for part in self._parts.values():
            part.move_to(device)
        return self

    def mark_updated(self) -> None:
        """Record that training has changed the weights."""
        self.settings["trained"] = True
        for part in self._parts.values():
            part.forget_copies()

    def forget_copies(self) -> None:
        super().forget_copies()
        self._arrays = None

    def describe(self) -> tuple[dict[str, Any], weights.Tensors]:
        """What is saved: a description in JSON, and every tensor."""
        description = {"kind": self.kind, "settings": self.settings}
        if self.encoder is None:
            return description, self.tensors
        tensors = self.tensors | weights.prefixed(_ENCODER, self.encoder.tensors)
        return description | {"encoder": self.encoder.settings}, tensors

    @classmethod
    def restore(
        cls: type[NetworkT], description: dict[str, Any], tensors: weights.Tensors, wordpieces: Any
    ) -> NetworkT:
        """Make a network from what `describe` gave.

        description: The settings of the network and of any encoder.
        tensors: Every tensor, by name.
        wordpieces: The encoder's `Wordpieces`, or None if there is no encoder.
        """
        encoder = None
        if encoder_settings := description.get("encoder"):
            encoder = Encoder(encoder_settings, wordpieces, weights.under(_ENCODER, tensors))
        network = cls(description["settings"], encoder)
        network.replace_tensors(weights.not_under(_ENCODER, tensors))
        return network

    def to_files(self, *, compress: bool = False, others: Files | None = None) -> dict[str, bytes]:
        """The contents of its files, by name.

        compress: Whether to store large matrices in int8, at a quarter of the size.
        others: More files to save with it, which its checksums then cover.
        """
        description, tensors = self.describe()
        if compress:
            tensors = weights.compress(tensors)
        files = dict(others or {})
        if self.encoder is not None:
            files[TOKENIZER_FILE] = self.encoder.wordpieces.tokenizer_json.encode()
        return network_files.pack(description, tensors, files)

    @classmethod
    def from_files(cls: type[NetworkT], files: Files, source: str | Path = "model") -> NetworkT:
        """Load a network of this class or of a subclass.

        files: What `to_files` gave.
        source: Where the files came from, for error messages.
        """
        description, tensors = network_files.unpack(files, source)
        kind = description.get("kind", "")
        network_class = Network._classes_by_kind.get(kind)
        if network_class is None or not issubclass(network_class, cls):
            problem = f"it holds a {kind!r} network, which does not fit here"
            raise InputError(source, SETTINGS_FILE, problem, "Use its own architecture.")
        wordpieces = None
        if encoder_settings := description.get("encoder"):
            wordpieces = _load_wordpieces(files, encoder_settings, source)
        return network_class.restore(description, tensors, wordpieces)

    def to_disk(self, folder: Path) -> None:
        """Save it.

        folder: Where its files go. The folder is made if it is missing.
        """
        network_files.write_files(folder, self.to_files())

    @classmethod
    def from_disk(cls: type[NetworkT], folder: Path) -> NetworkT:
        """Load a network of this class or of a subclass.

        folder: What `to_disk` wrote, or a saved component's folder.
        """
        return cls.from_files(network_files.read_files(folder), folder)

    def clone(self: NetworkT, *, compress: bool = False) -> NetworkT:
        """A copy on the same device, as saving and loading would give it.

        compress: Whether the copy's large matrices are rounded to int8.
        """
        return type(self).from_files(self.to_files(compress=compress)).to(self.device)


def _load_wordpieces(files: Files, settings: dict[str, Any], source: str | Path) -> Wordpieces:
    pad_id = settings["pad_id"]
    mask_id = settings["mask_id"]
    try:
        return Wordpieces(files[TOKENIZER_FILE].decode(), pad_id, mask_id)
    except Exception as error:  # `tokenizers` raises nothing more particular.
        raise network_files.damaged(source, TOKENIZER_FILE) from error
