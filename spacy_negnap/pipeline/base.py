"""What the trainable components share: storage, and warnings that are given once."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import srsly
from spacy.pipeline import TrainablePipe

from ..errors import NegnapWarning
from ..ml.network import Files, read_files, write_files
from ..ml.shim import shim_of

_LAYERS_FILE = "layers.msgpack"


class NetworkPipe(TrainablePipe):
    """A component whose model holds a `Network`. Subclasses add files of their own."""

    # spaCy's `cfg` is saved and would shadow overrides given to `spacy.load`, so it stays empty.
    cfg: dict[str, Any]

    def __init__(self, vocab: Any, model: Any, name: str, scorer: Any = None) -> None:
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg = {}
        self._warned: set[str] = set()

    @property
    def network(self) -> Any:
        return shim_of(self.model).network

    @network.setter
    def network(self, network: Any) -> None:
        shim_of(self.model).network = network

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(f"{self.name}: {message}", NegnapWarning, stacklevel=3)

    def warn_if_unfit(self) -> None:
        """Say so if the model is untrained, or was trained for another language."""
        settings = self.network.settings
        if not settings["trained"]:
            self.warn_once(
                "the model is untrained, so its results mean nothing. Train it with "
                "`spacy train`, or leave out `model` to use the bundled one."
            )
        elif self.vocab.lang and settings["language"] not in (None, self.vocab.lang):
            self.warn_once(
                f"the model was trained for the language {settings['language']!r}, and this "
                f"pipeline's is {self.vocab.lang!r}. Train a model on text in that language."
            )

    def to_files(self) -> dict[str, bytes]:
        files = self.network.to_files()
        if self.model.layers:
            files[_LAYERS_FILE] = srsly.msgpack_dumps([sub.to_bytes() for sub in self.model.layers])
        return files

    def from_files(self, files: Files, source: str | Path) -> None:
        self.network = shim_of(self.model).network_class.from_files(files, source)
        if self.model.layers:
            saved = srsly.msgpack_loads(files[_LAYERS_FILE])
            for layer, data in zip(self.model.layers, saved, strict=True):
                layer.from_bytes(data)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_files(Path(path), self.to_files())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NetworkPipe":
        self.from_files(read_files(Path(path)), path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self.to_files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "NetworkPipe":
        self.from_files(srsly.msgpack_loads(bytes_data), self.name)
        return self
