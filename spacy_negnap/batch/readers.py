"""Which classifier and which term finder read a note: those of the note's own language."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..lang import languages
from ..text.language_count import LanguageGuesser
from ..types import Row
from .mentions import MentionFinder


class Reader(NamedTuple):
    """What finds and labels the mentions of one language."""

    classifier: Any
    finder: MentionFinder

    @property
    def language(self) -> str:
        return self.classifier.nlp.lang


class Readers:
    """A run's main reader, and one for each other language that its notes turn out to be in.

    main: reads every note that is not plainly in another language.
    load: makes the reader of a language, at its first note. With None, `main` reads all.
    """

    def __init__(self, main: Reader, load: Callable[[str], Reader] | None) -> None:
        self.main, self._load = main, load
        self._guess, self._known = LanguageGuesser(main.language), languages()
        self._others: dict[str, Reader] = {}
        self._loading = threading.Lock()

    def share_out(self, rows: Sequence[Row]) -> list[tuple[Reader, list[int]]]:
        """Each reader that is needed, with the positions of its rows."""
        positions: dict[str, list[int]] = {}
        for position, row in enumerate(rows):
            language = self._guess(row["text"]) if self._load else self.main.language
            known = language if language in self._known else self.main.language
            positions.setdefault(known, []).append(position)
        return [(self._reader(language), own) for language, own in positions.items()]

    def _reader(self, language: str) -> Reader:
        if self._load is None or language == self.main.language:
            return self.main
        with self._loading:
            if language not in self._others:
                reader = self._load(language)
                # One bundled network serves them all, so it is held in memory once.
                if first := next(iter(self._others.values()), None):
                    reader.classifier.network = first.classifier.network
                self._others[language] = reader
            return self._others[language]
