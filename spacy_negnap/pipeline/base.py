"""What the components share: storage, and for those with a network, batches and warnings."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import srsly
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc

from ..errors import NegnapWarning
from ..ml.network_files import Files, damaged, read_files, write_files
from ..ml.overlap import Pausable, finish, overlapped
from ..ml.shim import shim_of
from ..ml.threads import guard_forks
from .language_fit import model_misfit
from .user_lexicon import UserLexicon

_LAYERS_FILE = "layers.msgpack"
_TOKENS_IN_A_PART = 12_000


class StoredAsFiles:
    """spaCy's four ways to save and load. `exclude` may name "model" and "lexicon"."""

    name: str
    user_lexicon: UserLexicon

    def to_files(self, exclude: Collection[str]) -> dict[str, bytes]:
        return {} if "lexicon" in exclude else self.user_lexicon.to_files()

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        if "lexicon" not in exclude:
            self.user_lexicon.from_files(files, source)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_files(Path(path), self.to_files(set(exclude)))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        self.from_files(read_files(Path(path)), path, set(exclude))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self.to_files(set(exclude)))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        try:
            files = srsly.msgpack_loads(bytes_data)
        except ValueError as error:
            raise damaged(self.name, "") from error
        self.from_files(files, self.name, set(exclude))
        return self


class NetworkPipe(StoredAsFiles, TrainablePipe):
    """A component whose model holds a `Network`."""

    # spaCy's `cfg` is saved and would shadow overrides given to `spacy.load`, so it stays empty.
    cfg: dict[str, Any]

    def __init__(self, vocab: Any, model: Any, name: str, scorer: Any = None) -> None:
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.cfg = {}
        self._warned: set[str] = set()
        shim_of(model).language = vocab.lang
        guard_forks()

    @property
    def network(self) -> Any:
        return shim_of(self.model).network

    @network.setter
    def network(self, network: Any) -> None:
        shim_of(self.model).network = network

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Within a batch, the network works on some Docs while the next are being made."""
        remaining = iter(stream)
        for first in remaining:
            batch = chain([first], islice(remaining, batch_size - 1))
            for docs in overlapped(map(self._annotating, self._in_parts(batch))):
                yield from docs

    def _in_parts(self, docs: Iterable[Doc]) -> Iterator[list[Doc]]:
        """Only the int8 runtime works beside this thread. Any other is given the whole batch."""
        is_beside = self.network.encoder is not None and self.network.encoder.runs_fast
        part: list[Doc] = []
        tokens = 0
        for doc in docs:
            part.append(doc)
            tokens += len(doc)
            if is_beside and tokens >= _TOKENS_IN_A_PART:
                yield part
                part, tokens = [], 0
        if part:
            yield part

    def _annotating(self, docs: list[Doc]) -> Pausable[list[Doc]]:
        """As in spaCy's own `pipe`, Docs that fail go to the error handler and are left out."""
        try:
            self.set_annotations(docs, (yield from self._predicting(docs)))
        except Exception as error:
            self.get_error_handler()(self.name, self, docs, error)
            return []
        return docs

    def predict(self, docs: Iterable[Doc]) -> Any:
        return finish(self._predicting(list(docs)))

    def _predicting(self, docs: list[Doc]) -> Pausable[Any]:
        """`predict`, pausing while the network runs."""
        raise NotImplementedError

    def adopt_language(self) -> None:
        """Record, as training starts, the language that the model will then know."""
        self.network.settings["language"] = self.vocab.lang or None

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
        if misfit := model_misfit(settings, self.vocab.lang):
            self.warn_once(misfit)

    def to_files(self, exclude: Collection[str]) -> dict[str, bytes]:
        if "model" in exclude:
            return super().to_files(exclude)
        layers = [layer.to_bytes() for layer in self.model.layers]
        others = {_LAYERS_FILE: srsly.msgpack_dumps(layers)} if layers else {}
        return self.network.to_files(others=others) | super().to_files(exclude)

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        if "model" not in exclude:
            self.network = shim_of(self.model).network_class.from_files(files, source)
            saved = srsly.msgpack_loads(files[_LAYERS_FILE]) if self.model.layers else []
            for layer, data in zip(self.model.layers, saved, strict=True):
                layer.from_bytes(data)
        super().from_files(files, source, exclude)
