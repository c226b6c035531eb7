"""Which attributes a model was taught, read from its files, since a table's columns come first."""

import json
from contextlib import suppress
from pathlib import Path

from ..types import ATTRIBUTES


def own_attributes(model: str | None) -> list[str]:
    """Those beyond the built-in five, for a saved or installed pipeline or a network's folder."""
    if not model:
        return []
    from ..ml.network_files import SETTINGS_FILE

    folder = _folder(model)
    for file in [folder / SETTINGS_FILE, *sorted(folder.glob(f"*/{SETTINGS_FILE}"))]:
        # What is wrong with a model is said when it is loaded.
        with suppress(OSError, ValueError, LookupError, TypeError):
            known = json.loads(file.read_bytes())["settings"]["attributes"]
            if own := [name for name in known if name not in ATTRIBUTES]:
                return own
    return []


def _folder(model: str) -> Path:
    if Path(model).exists():
        return Path(model)
    import spacy

    if spacy.util.is_package(model):
        with suppress(ImportError, AttributeError):  # a distribution that is no pipeline
            for config in spacy.util.get_package_path(model).glob("*/config.cfg"):
                return config.parent
    return Path(model)
