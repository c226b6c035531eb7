"""A component's `lexicon` setting, and the user's cues that are saved with the pipeline."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError, NegnapWarning
from ..lang import DEFAULT_LANGUAGE, lexicon_language
from ..lexicon import Entry, Lexicon, default_lexicon
from ..lexicon.entries import format_entries, parse_entries
from ..lexicon.importers import import_lexicon
from ..ml.network_files import Files, check_format
from ..types import LexiconSetting

FORMAT_VERSION = 2
#: The file that records where the saved cues came from.
ORIGIN_FILE = "lexicon.json"
_ENTRIES_FILE = "lexicon.txt"


class UserLexicon:
    """A component's lexicon: the user's entries on top of the language's.

    The user's files are not read until first use. A pipeline that is loaded on another machine may
    lack the files, and uses the cues that were saved with it.

    setting: The component's `lexicon`: a path, a dict of phrases by label, or a list of those.
    default_cues: Whether the language's own cues are used too.
    language: The pipeline's language code. None means English.
    """

    def __init__(
        self, setting: LexiconSetting, default_cues: bool, language: str | None = None
    ) -> None:
        self.setting = setting
        self.default_cues = default_cues
        self.language = lexicon_language(language)
        self._lexicon: Lexicon | None = None

    @property
    def lexicon(self) -> Lexicon:
        """The lexicon, for which the user's files are read now if they have not been."""
        if self._lexicon is None:
            entries = _import_entries(self.setting)
            self._lexicon = lexicon_of(entries, self.default_cues, self.language)
        return self._lexicon

    @lexicon.setter
    def lexicon(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.default_cues = lexicon.default_cues

    @property
    def is_default(self) -> bool:
        """Whether it is just the language's own lexicon."""
        return self.default_cues and not self.lexicon.entries

    def use(self, entries: list[Entry]) -> None:
        """Replace the user's entries.

        entries: All the entries that go on top of the language's.
        """
        self._lexicon = lexicon_of(entries, self.default_cues, self.language)

    def extend(self, setting: LexiconSetting) -> None:
        """Add to the user's entries.

        setting: More entries, in any form that the component's `lexicon` takes.
        """
        self.use(self.lexicon.entries + _import_entries(setting))

    def origin(self, setting: LexiconSetting) -> dict[str, Any]:
        """The contents of `ORIGIN_FILE`: the format, the setting, the language and a checksum.

        setting: The setting to record as the source of the saved cues.
        """
        return {
            "format": FORMAT_VERSION,
            "setting": _as_json(setting),
            "language": self.language,
            "sha256": _checksum(self._entries_file()),
        }

    def _entries_file(self) -> bytes:
        return format_entries(self.lexicon.entries).encode()

    def to_files(self) -> dict[str, bytes]:
        """The contents of its two files, by name."""
        origin = json.dumps(self.origin(self.setting)).encode()
        return {_ENTRIES_FILE: self._entries_file(), ORIGIN_FILE: origin}

    def from_files(self, files: Files, source: str | Path) -> None:
        """Use the saved cues, unless the setting names others, as an override to `spacy.load` does.

        files: A component's files. If they have no lexicon, nothing changes.
        source: Where the files came from, for error messages.
        """
        if ORIGIN_FILE not in files and _ENTRIES_FILE not in files:
            return
        try:
            origin = json.loads(files[ORIGIN_FILE])
            version = int(origin["format"])
            saved_setting = origin["setting"]
        except (KeyError, TypeError, ValueError):
            raise _damaged(source, ORIGIN_FILE) from None
        check_format(version, FORMAT_VERSION, source)
        if _ENTRIES_FILE not in files:
            raise _damaged(source, _ENTRIES_FILE)
        content = files[_ENTRIES_FILE]
        # Format 1 has no checksum and no language.
        if version > 1 and origin.get("sha256") != _checksum(content):
            raise _damaged(source, _ENTRIES_FILE)
        self.language = origin.get("language", DEFAULT_LANGUAGE)

        self._lexicon = None
        if self.setting is None or saved_setting == _as_json(self.setting):
            lines = content.decode("utf-8-sig", "replace").split("\n")
            if version == 1:  # It had no comments after an entry, so its "#" is part of a cue.
                lines = [line[:1] + line[1:].replace("#", r"\#") for line in lines]
            self.use(parse_entries(lines, Path(source) / _ENTRIES_FILE))


def lexicon_of(entries: list[Entry], default_cues: bool, language: str) -> Lexicon:
    """Make a lexicon, or give the shared built-in one if the user has changed nothing.

    entries: The user's entries.
    default_cues: Whether the language's own cues are used too.
    language: The language's code.
    """
    if default_cues and not entries:
        return default_lexicon(language)
    return Lexicon(entries, default_cues=default_cues, language=language)


def _import_entries(setting: LexiconSetting) -> list[Entry]:
    """Read a setting's entries, with a warning for whatever another tool's file loses."""
    if not setting:
        return []
    sources: Any = [setting] if isinstance(setting, str | Path | Mapping) else setting
    entries = []
    for source in sources:
        imported = import_lexicon(source)
        if imported.losses:
            warnings.warn(imported.report(), NegnapWarning, stacklevel=2)
        entries += imported.entries
    return entries


def _as_json(setting: LexiconSetting) -> Any:
    return json.loads(json.dumps(setting, default=str))


def _checksum(content: bytes) -> str:
    # Git may change the line ends of a text file.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _damaged(source: str | Path, name: str) -> InputError:
    fix = "Copy or save the pipeline again. To change its cues, use the `lexicon` setting."
    return InputError(Path(source) / name, None, "this file is missing, damaged or edited", fix)
