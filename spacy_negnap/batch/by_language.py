"""Sending each note to the classifier and the term finder of its own language."""

import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..lang import languages
from ..text.language_count import LanguageGuesser
from ..types import Row
from .mentions import MentionFinder

if TYPE_CHECKING:
    from ..pipeline.classifier import MentionClassifier


class LanguageTools(NamedTuple):
    """What finds and labels the mentions of one language.

    language: The language's code.
    classifier: Decides the attributes of mentions.
    finder: Finds the terms and entities.
    """

    language: str
    classifier: "MentionClassifier"
    finder: MentionFinder


class LanguageRouter:
    """Holds the tools of a run's main language, and of each other language that its notes have.

    main: The tools for every note that is not plainly in another language.
    load: Makes the tools of a language, at its first note. With None, `main` takes every note.
    """

    def __init__(self, main: LanguageTools, load: Callable[[str], LanguageTools] | None) -> None:
        self._main = main
        self._load = load
        self._guess_language = LanguageGuesser(main.language)
        self._supported = languages()
        self._others: dict[str, LanguageTools] = {}
        self._loading = threading.Lock()

    def route(self, rows: Iterable[Row]) -> list[tuple[LanguageTools, list[Row]]]:
        """Sort rows by their language.

        rows: Rows with a `text`.
        RETURNS: The tools of each language that was met, with its rows. These are not copies.
        """
        by_language: dict[str, list[Row]] = {}
        for row in rows:
            by_language.setdefault(self._language_of(row), []).append(row)
        return [(self._tools(language), found) for language, found in by_language.items()]

    def _language_of(self, row: Row) -> str:
        if self._load is None:
            return self._main.language
        language = self._guess_language(row["text"])
        return language if language in self._supported else self._main.language

    def _tools(self, language: str) -> LanguageTools:
        if self._load is None or language == self._main.language:
            return self._main
        with self._loading:
            if language not in self._others:
                tools = self._load(language)
                if self._others:
                    # One bundled network serves all the other languages, so it is held once.
                    first = next(iter(self._others.values()))
                    tools.classifier.network = first.classifier.network
                self._others[language] = tools
            return self._others[language]
