"""The languages. Each is a folder of data named by its language code, such as `en`.

No other module names a language, so adding one takes only a new folder.
"""

import re
from configparser import ConfigParser
from functools import cache
from pathlib import Path

from .spelling import without_accents

DEFAULT_LANGUAGE = "en"
#: spaCy's code for a pipeline that is for no language in particular.
NO_LANGUAGE = "xx"

_LANG_FOLDER = Path(__file__).parent
_LEXICON_FILES = ("cues.txt", "attributes.txt", "headings.txt")
_SETTINGS_FILES = ("words.txt", "affixes.txt", "terms.txt")
# The name of a word list inside a regular expression, such as "%after_minus%".
_WORD_LIST_NAME = re.compile(r"%(\w+)%")
_MATCHES_NOTHING = "(?!)"


class LanguageData:
    """The files of one language, which docs/development.md describes. Any may be missing.

    Get one from `load_language`, which reads each language only once.

    code: spaCy's code for the language, which is also the name of its folder.
    """

    def __init__(self, code: str) -> None:
        folder = _LANG_FOLDER / code
        self.code = code
        self.is_built_in = (folder / "cues.txt").is_file()

        paths = [folder / name for name in _LEXICON_FILES]
        paths.append(_LANG_FOLDER / "symbols.txt")
        self.lexicon_files = [path for path in paths if path.is_file()]

        settings = _read_settings(folder)
        self._word_lists = {
            name: without_accents(words).split() for name, words in settings["words"].items()
        }
        #: The forms that a word in a cue stands for, such as "be|is|are" for "be".
        self.forms = dict(settings["forms"])
        #: For a negating affix, such as "un-", the stems that it may be joined to.
        self.affixes = {affix: stems.split() for affix, stems in settings["affixes"].items()}

        #: The word that a model reads in place of a user's cue, by the cue's attribute and label.
        self.stand_ins: dict[tuple[str, str], str] = {}
        if code != DEFAULT_LANGUAGE:
            # Every bundled model knows the default language's words, so they fill any gaps.
            self.stand_ins.update(load_language().stand_ins)
        for key, word in settings["stand-ins"].items():
            attribute, label = key.split()
            self.stand_ins[attribute, label.upper()] = word

    def words(self, name: str) -> list[str]:
        """Give one of the language's word lists, without accents. A missing list is empty.

        name: The list's name in a `[words]` section, such as "function_words".
        """
        return self._word_lists.get(name, [])

    def any_of(self, name: str) -> str:
        """Give a regular expression for any word of a list. An empty list matches nothing.

        name: The list's name. Its words are not escaped, so each may be a regular expression.
        """
        alternatives = "|".join(self.words(name)) or _MATCHES_NOTHING
        return f"(?:{alternatives})"

    def pattern(self, template: str) -> re.Pattern[str]:
        """Compile a regular expression that uses the language's word lists.

        template: A regular expression in which `%name%` stands for any word of the list `name`.
        """
        return re.compile(_WORD_LIST_NAME.sub(lambda match: self.any_of(match[1]), template))

    def __reduce__(self) -> tuple[object, tuple[str]]:
        # Only the code is sent to another process, which loads its own copy.
        return load_language, (self.code,)


def _read_settings(folder: Path) -> ConfigParser:
    settings = ConfigParser(interpolation=None)
    settings.read_dict({"words": {}, "forms": {}, "stand-ins": {}, "affixes": {}})
    settings.read([folder / name for name in _SETTINGS_FILES], "utf8")
    return settings


#: A language's code, or a language that is loaded already.
LanguageSetting = str | LanguageData


def languages() -> list[str]:
    """List the codes of the languages that have a folder, in alphabetical order."""
    return sorted(path.parent.name for path in _LANG_FOLDER.glob("*/cues.txt"))


def lexicon_language(code: str | None) -> str:
    """Choose the language whose lexicon a pipeline uses.

    code: The pipeline's `nlp.lang`. None and "xx" give the default language.
    RETURNS: A language's code.
    """
    if not code or code == NO_LANGUAGE:
        return DEFAULT_LANGUAGE
    return code


def load_language(code: LanguageSetting = DEFAULT_LANGUAGE) -> LanguageData:
    """Give a language's data, which is read once in each process.

    code: The language's code, or data that is loaded already. A code with no folder gives a
        language that has only the symbols that all languages share.
    """
    if isinstance(code, LanguageData):
        return code
    return _load_once(code)


@cache
def _load_once(code: str) -> LanguageData:
    return LanguageData(code)
