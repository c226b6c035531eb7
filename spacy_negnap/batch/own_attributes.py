"""Which attributes a model was taught.

A table's columns must be known before the model is loaded, so they are read from its files.
"""

import json
from contextlib import suppress
from pathlib import Path

from ..types import ATTRIBUTES


def own_attributes(model: str | None) -> list[str]:
    """The names of a model's attributes beyond the built-in five.

    model: A saved or installed pipeline, or a network's folder. None is the bundled model.
    """
    if not model:
        return []
    from ..ml.network_files import SETTINGS_FILE

    folder = _folder(model)
    for file in [folder / SETTINGS_FILE, *sorted(folder.glob(f"*/{SETTINGS_FILE}"))]:
        # A broken model is reported later, when it is loaded.
        with suppress(OSError, ValueError, LookupError, TypeError):
            known = json.loads(file.read_bytes())["settings"]["attributes"]
            if own := [name for name in known if name not in ATTRIBUTES]:
                return own
    return []


def _folder(model: str) -> Path:
    """Where a saved or installed pipeline keeps its components."""
    if Path(model).exists():
        return Path(model)
    import spacy

    if spacy.util.is_package(model):
        with suppress(ImportError, AttributeError):  # The package is no pipeline.
            for config in spacy.util.get_package_path(model).glob("*/config.cfg"):
                return config.parent
    return Path(model)
