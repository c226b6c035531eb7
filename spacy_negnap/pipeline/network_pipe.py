"""What the components with a network share: batches, warnings, and saving the network."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import srsly
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ..errors import NegnapWarning
from ..ml.network_files import Files
from ..ml.pausable import Pausable, finish, interleave
from ..ml.shim import shim_of
from ..ml.threads import guard_forks
from .language_fit import model_language_warning
from .storage import StoredAsFiles

# The Thinc layers that a model has beside its network, as a listener does.
_LAYERS_FILE = "layers.msgpack"
# `pipe` cuts a batch into parts of about this size, so that work on the parts can overlap.
_TOKENS_IN_A_PART = 12_000


class NetworkPipe(StoredAsFiles, TrainablePipe):
    """A component whose Thinc model holds a `Network`.

    A subclass writes `_predicting` and `set_annotations`.

    vocab: The pipeline's vocabulary, which gives its language.
    model: A model that one of this package's architectures built.
    name: The component's name in the pipeline.
    scorer: Scores the component on Examples. With None it has no scores.
    """

    # spaCy's `cfg` is saved and would shadow overrides given to `spacy.load`, so it stays empty.
    cfg: dict[str, Any]

    def __init__(
        self, vocab: Vocab, model: Model[Any, Any], name: str, scorer: Callable | None = None
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.cfg = {}
        self._warned: set[str] = set()
        shim_of(model).language = vocab.lang
        guard_forks()

    @property
    def network(self) -> Any:
        """The network inside the model. It is loaded at first use, and may be replaced."""
        return shim_of(self.model).network

    @network.setter
    def network(self, network: Any) -> None:
        shim_of(self.model).network = network

    def predict(self, docs: Iterable[Doc]) -> Any:
        """Predict for some Docs without changing them.

        docs: The Docs.
        RETURNS: What `set_annotations` takes.
        """
        return finish(self._predicting(list(docs)))

    def _predicting(self, docs: list[Doc]) -> Pausable[Any]:
        """`predict`, pausing while the network runs."""
        raise NotImplementedError

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate a stream. Within a batch, the network works on some Docs while more are made.

        stream: The Docs.
        batch_size: The most Docs that are taken from the stream before the first is given back.
        YIELDS: The annotated Docs, in order.
        """
        remaining = iter(stream)
        for first in remaining:
            # The batch is lazy, so that earlier components make its Docs while the network runs.
            batch = chain([first], islice(remaining, batch_size - 1))
            work = (self._annotating(part) for part in self._in_parts(batch))
            for docs in interleave(work):
                yield from docs

    def _in_parts(self, docs: Iterable[Doc]) -> Iterator[list[Doc]]:
        """Cut a batch into parts, so that the network can run on one while the next is made.

        Only the int8 runtime works on other threads. With any other, the batch stays whole.
        """
        encoder = self.network.encoder
        uses_other_threads = encoder is not None and encoder.runs_fast
        part: list[Doc] = []
        token_count = 0
        for doc in docs:
            part.append(doc)
            token_count += len(doc)
            if uses_other_threads and token_count >= _TOKENS_IN_A_PART:
                yield part
                part = []
                token_count = 0
        if part:
            yield part

    def _annotating(self, docs: list[Doc]) -> Pausable[list[Doc]]:
        """Predict for some Docs, write the results to them, and give them back.

        As in spaCy's own `pipe`, Docs that fail go to the error handler and are left out.
        """
        try:
            predictions = yield from self._predicting(docs)
            self.set_annotations(docs, predictions)
        except Exception as error:
            self.get_error_handler()(self.name, self, docs, error)
            return []
        return docs

    def adopt_language(self) -> None:
        """Record, as training starts, the language that the model will then know."""
        self.network.settings["language"] = self.vocab.lang or None

    def warn_once(self, message: str) -> None:
        """Give a `NegnapWarning`, unless this component has given the same one before.

        message: The warning, which is put after the component's name.
        """
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(f"{self.name}: {message}", NegnapWarning, stacklevel=3)

    def warn_if_unfit(self) -> None:
        """Warn if the model is untrained, or was trained for another language."""
        settings = self.network.settings
        if not settings["trained"]:
            self.warn_once(
                "the model is untrained, so its results mean nothing. Train it with "
                "`spacy train`, or leave out `model` to use the bundled one."
            )
        if message := model_language_warning(settings, self.vocab.lang):
            self.warn_once(message)

    def to_files(self, exclude: Collection[str]) -> dict[str, bytes]:
        if "model" in exclude:
            return super().to_files(exclude)
        others = {}
        if self.model.layers:
            layers = [layer.to_bytes() for layer in self.model.layers]
            others[_LAYERS_FILE] = srsly.msgpack_dumps(layers)
        return self.network.to_files(others=others) | super().to_files(exclude)

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        if "model" not in exclude:
            self.network = shim_of(self.model).network_class.from_files(files, source)
            if self.model.layers:
                saved_layers = srsly.msgpack_loads(files[_LAYERS_FILE])
                for layer, saved in zip(self.model.layers, saved_layers, strict=True):
                    layer.from_bytes(saved)
        super().from_files(files, source, exclude)
