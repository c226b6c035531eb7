"""Save a pipeline that can leave the hospital: no words of its notes, and no local paths."""

from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.util import CONFIG_SECTION_ORDER
from thinc.api import Config

from ..ml.network import Network
from ..ml.network_files import without_shared, write_files
from .user_lexicon import ORIGIN_FILE


def save_for_sharing(nlp: Language, folder: Path, *, strings: Iterable[str] = ()) -> None:
    """Save a pipeline without the words that it has seen and the paths that it was trained from.

    nlp: The pipeline.
    folder: Where it is saved. The folder is made if it is missing.
    strings: Strings to keep in the vocabulary, beside the labels and the words that have vectors.
    """
    folder.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(folder)
    blank = spacy.blank(nlp.lang or "xx")
    kept = {*blank.vocab.strings, *strings, *_strings_needed(nlp)}
    srsly.write_json(folder / "vocab" / "strings.json", sorted(kept))

    config = nlp.config.interpolate()
    # The other sections say how it was trained, and from which files.
    for section in set(config) - {"nlp", "components"}:
        del config[section]
    config = Config({**blank.config, **config}, section_order=CONFIG_SECTION_ORDER)
    for name, component in config["components"].items():
        # The user's cues are saved with the component, so the path of their file is not needed.
        if user_lexicon := getattr(nlp.get_pipe(name), "user_lexicon", None):
            component["lexicon"] = None
            srsly.write_json(folder / name / ORIGIN_FILE, user_lexicon.origin(setting=None))
        if component.get("model"):
            _drop_folders(component["model"])
    config.to_disk(folder / "config.cfg")


def save_bundle(network: Network, folder: Path, *, compress: bool = True) -> None:
    """Write a network as the package ships it, without the tensors that bundled models share.

    network: The network.
    folder: Where its files go.
    compress: Whether to store its large matrices in int8.
    """
    write_files(folder, without_shared(network.to_files(compress=compress)))


def _strings_needed(nlp: Language) -> set[str]:
    """The components' labels, and the words that have vectors. Other strings came from texts."""
    needed = {label for labels in nlp.pipe_labels.values() for label in labels}
    strings = nlp.vocab.strings
    needed.update(strings[key] for key in nlp.vocab.vectors.key2row if key in strings)
    return needed


def _drop_folders(section: dict[str, Any]) -> None:
    """The weights are saved with the pipeline, so an encoder's folder is only a name now."""
    for key, value in section.items():
        if isinstance(value, dict):
            _drop_folders(value)
        elif key in ("encoder", "name") and isinstance(value, str) and _is_local(value):
            section[key] = "saved-with-this-pipeline"


def _is_local(name: str) -> bool:
    """Whether a name is a path, on this system or another, and no name on the hub."""
    is_absolute = bool(PureWindowsPath(name).anchor)
    if is_absolute or name.startswith((".", "~")) or name.count("/") > 1:
        return True
    return Path(name).exists()
