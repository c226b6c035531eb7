"""A component's `lexicon` setting, and the user's cues that are saved with the pipeline."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import NegnapWarning
from ..lexicon import Entry, Lexicon
from ..lexicon.entries import format_entries, parse_entries
from ..lexicon.importers import import_lexicon
from ..ml.network import Files, check_format

FORMAT_VERSION = 1
_ENTRIES_FILE, _ORIGIN_FILE = "lexicon.txt", "lexicon.json"

LexiconSetting = str | Path | list[str | Path | dict[str, list[str]]] | dict[str, list[str]] | None


class UserLexicon:
    """Files are read at first use: on another machine the saved cues stand in for them."""

    def __init__(self, setting: LexiconSetting, default_cues: bool) -> None:
        self.setting, self.default_cues = setting, default_cues
        self._lexicon: Lexicon | None = None

    @property
    def lexicon(self) -> Lexicon:
        if self._lexicon is None:
            self.use(self._import(self.setting))
        assert self._lexicon is not None
        return self._lexicon

    @property
    def is_default(self) -> bool:
        return self.default_cues and not self.lexicon.entries

    def use(self, entries: list[Entry]) -> None:
        self._lexicon = Lexicon(entries, default_cues=self.default_cues)

    def extend(self, setting: LexiconSetting) -> None:
        self.use(self.lexicon.entries + self._import(setting))

    @staticmethod
    def _import(setting: LexiconSetting) -> list[Entry]:
        sources: Any = setting or []
        entries = []
        for source in [sources] if isinstance(sources, str | Path | Mapping) else sources:
            imported = import_lexicon(source)
            if imported.losses:
                warnings.warn(imported.report(), NegnapWarning, stacklevel=2)
            entries += imported.entries
        return entries

    @staticmethod
    def origin(setting: LexiconSetting) -> dict[str, Any]:
        """The record of which setting the saved cues came from."""
        return {"format": FORMAT_VERSION, "setting": json.loads(json.dumps(setting, default=str))}

    def to_files(self) -> dict[str, bytes]:
        return {
            _ENTRIES_FILE: format_entries(self.lexicon.entries).encode(),
            _ORIGIN_FILE: json.dumps(self.origin(self.setting)).encode(),
        }

    def from_files(self, files: Files, source: str | Path) -> None:
        """Use the saved cues, unless the setting names others, as an override to `spacy.load`."""
        if _ORIGIN_FILE not in files:
            return
        origin = json.loads(files[_ORIGIN_FILE])
        check_format(origin["format"], FORMAT_VERSION, source)
        if self.setting is None or origin["setting"] == self.origin(self.setting)["setting"]:
            lines = files[_ENTRIES_FILE].decode("utf-8-sig").split("\n")
            self.use(parse_entries(lines, Path(source) / _ENTRIES_FILE))
