"""Languages. Each is a folder of data, named by its code, and no other code names one."""

import re
from configparser import ConfigParser
from functools import cache
from pathlib import Path

from .spelling import without_accents

DEFAULT_LANGUAGE = "en"
NO_LANGUAGE = "xx"

_HOME = Path(__file__).parent
_LEXICON_FILES = ("cues.txt", "attributes.txt", "headings.txt")
_SETTINGS_FILES = ("words.txt", "affixes.txt", "terms.txt")


class LanguageData:
    """The files of one language, which docs/lexicon.md describes. Any of them may be missing."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.is_built_in = (_HOME / code / "cues.txt").is_file()
        files = [*(_HOME / code / name for name in _LEXICON_FILES), _HOME / "symbols.txt"]
        self.lexicon_files = [path for path in files if path.is_file()]
        settings = ConfigParser(interpolation=None)
        settings.read_dict({"words": {}, "forms": {}, "stand-ins": {}, "affixes": {}})
        settings.read([_HOME / code / name for name in _SETTINGS_FILES], "utf8")
        self.forms = dict(settings["forms"])
        self._words = {name: without_accents(w).split() for name, w in settings["words"].items()}
        self.affixes = {affix: stems.split() for affix, stems in settings["affixes"].items()}
        # Every bundled model knows the default language's words.
        self.stand_ins: dict[tuple[str, str], str] = (
            {} if code == DEFAULT_LANGUAGE else dict(load_language().stand_ins)
        )
        for key, word in settings["stand-ins"].items():
            attribute, label = key.split()
            self.stand_ins[attribute, label.upper()] = word

    def words(self, name: str) -> list[str]:
        return self._words.get(name, [])

    def any_of(self, name: str) -> str:
        """A regular expression for any word of a list. An empty list matches nothing."""
        return f"(?:{'|'.join(self.words(name)) or '(?!)'})"

    def pattern(self, template: str) -> re.Pattern[str]:
        """A regular expression in which %name% stands for any word of that list."""
        return re.compile(re.sub(r"%(\w+)%", lambda name: self.any_of(name[1]), template))

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return load_language, (self.code,)


LanguageSetting = str | LanguageData


def languages() -> list[str]:
    """The codes of the languages that have a folder."""
    return sorted(path.parent.name for path in _HOME.glob("*/cues.txt"))


def lexicon_language(code: str | None) -> str:
    """The language that a pipeline with this code is read in. spaCy's may be none in particular."""
    return code if code and code != NO_LANGUAGE else DEFAULT_LANGUAGE


def load_language(code: LanguageSetting = DEFAULT_LANGUAGE) -> LanguageData:
    """A code with no folder gives a language that has only the symbols that all share."""
    return code if isinstance(code, LanguageData) else _loaded(code)


_loaded = cache(LanguageData)
