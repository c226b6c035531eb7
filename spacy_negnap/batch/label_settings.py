"""Plain data about labelling: the settings that go in, and what a loaded model says of itself."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from ..digests import digest_of
from ..formats.term_files import Term
from ..lang import DEFAULT_LANGUAGE
from .own_attributes import own_attributes

_BUNDLED_MODELS = Path(__file__).parents[1] / "models"


class ModelFacts(NamedTuple):
    """What a writer may need to know of the model, and only the loaded model can say.

    threshold: The score from which an attribute holds.
    language: The code of the model's language.
    finds_mentions: Whether terms or a pipeline's entities give mentions to a note with no `spans`.
    """

    threshold: float
    language: str
    finds_mentions: bool


#: Loads the model in this process, unless it is loaded already, and gives its facts.
ModelLoader = Callable[[], ModelFacts]


@dataclass(frozen=True)
class LabelSettings:
    """All that decides the labels, in a form that can be sent to another process.

    Journals and ledgers are compared with the names and values of these fields.

    model: A pipeline's name or folder, or a checkpoint. None is the bundled model.
    terms: The term list, with its exclusions.
    ner: The name or folder of a pipeline whose entities are mentions.
    overrides: Settings for the classifier, such as `threshold` and `lexicon`.
    assertion: Whether to decide all five attributes, and not negation alone.
    language: The code of the notes' language. None is the model's, or else each note's own.
    ner_labels: The labels of the entities to keep. With none, all are kept.
    sentences: Whether each mention gets its `sentence`.
    """

    model: str | None = None
    terms: Sequence[Term] = ()
    ner: str | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    assertion: bool = False
    language: str | None = None
    ner_labels: Sequence[str] = ()
    sentences: bool = False

    @property
    def finds_mentions(self) -> bool:
        """Whether there are terms or an NER pipeline. The model may still set entities itself."""
        return bool(self.terms or self.ner)

    @property
    def sought_terms(self) -> list[Term]:
        """The terms that can be a mention, which are all but the exclusions."""
        return [term for term in self.terms if not term.excluded]

    def own_attributes(self) -> list[str]:
        """The attributes that the model was taught beyond the five. The model is not loaded."""
        return own_attributes(self.model)

    def lexicon_files(self) -> list[Path]:
        """The files among the user's lexicons."""
        lexicon = self.overrides.get("lexicon")
        lexicons = lexicon if isinstance(lexicon, list | tuple) else [lexicon]
        return [Path(path) for path in lexicons if isinstance(path, str | Path)]

    def model_name(self) -> str:
        """The model's name for people to read, which has no path in it."""
        if not self.model:
            return f"bundled ({self.language or DEFAULT_LANGUAGE})"
        folder = Path(self.model)
        if (folder / "meta.json").is_file():
            meta = json.loads((folder / "meta.json").read_bytes())
            return f"{folder.resolve().name} ({meta['lang']}_{meta['name']} {meta['version']})"
        if folder.exists():
            return folder.resolve().name
        return f"{self.model} {_version_of(self.model) or ''}".strip()

    def fingerprint(self) -> str:
        """A digest that changes with the settings, and with any model or lexicon that they name."""
        used = ["spacy_negnap", self.model or _BUNDLED_MODELS, self.ner, *self.lexicon_files()]
        versions = [_version_of(name) for name in used if name]
        return digest_of([vars(self), versions])


def _version_of(name: str | Path) -> str | list[tuple[str, int, int]]:
    """An installed package's version, or else the name, size and time of each file at a path."""
    if isinstance(name, str) and name.isidentifier():
        try:
            return metadata.version(name)
        except metadata.PackageNotFoundError:
            pass
    path = Path(name)
    stamps = []
    for file in sorted(path.rglob("*")) or [path]:
        if file.is_file() and file.suffix != ".pyc":
            status = file.stat()
            stamps.append((file.name, status.st_size, status.st_mtime_ns))
    return stamps
