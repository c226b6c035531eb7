"""What to say when a model, a lexicon or the notes do not fit the pipeline's language."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from spacy.language import Language

from ..errors import NegnapError
from ..lang import DEFAULT_LANGUAGE, NO_LANGUAGE, languages, lexicon_language
from ..lexicon import Lexicon
from ..text.language_count import UNKNOWN, LanguageCount, LanguageGuesser

# How many characters at the start of each note are checked for the Latin script.
_CHARACTERS_CHECKED = 400


def model_language_warning(settings: dict[str, Any], language: str) -> str | None:
    """The warning for a model that was not trained for a language, or None if it was.

    settings: The network's settings. Those of a multilingual one list its `languages`.
    language: The pipeline's language code.
    """
    known = settings.get("languages", ())
    if not language or settings["language"] in (None, language) or language in known:
        return None
    if known:
        return (
            f"the model was trained for {', '.join(known)}, and is unmeasured in {language!r}. "
            "Label some of your notes and score it with `negnap evaluate` before you rely on it."
        )
    message = (
        f"the model was trained for the language {settings['language']!r}, and this "
        f"pipeline's is {language!r}. Train a model on text in that language."
    )
    if settings["language"] == DEFAULT_LANGUAGE:
        message += (
            " The bundled model of negation_scope is for English only. The classifiers have one"
            " for other languages, which a new pipeline in that language gets."
        )
    return message


class LanguageCheck:
    """Checks that a classifier's notes are in a language that it can read.

    nlp: The pipeline, which gives the language.
    name: The classifier's name, for error messages.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        self._name = name
        self._pipeline_language = nlp.lang
        self._lexicon_language = lexicon_language(nlp.lang)
        guess = LanguageGuesser(self._lexicon_language, nlp.Defaults.stop_words)
        self._count = LanguageCount(guess)

    def warnings(
        self, texts: Sequence[str], settings: dict[str, Any], lexicon: Lexicon
    ) -> Iterator[str]:
        """Check the next notes. Notes that the model cannot spell are an error.

        texts: The notes.
        settings: The network's settings.
        lexicon: The classifier's lexicon.
        YIELDS: The text of each warning.
        """
        self.refuse_unspellable(texts, settings)
        if not lexicon.language.is_built_in and not lexicon.entries:
            yield (
                f"there is no built-in lexicon for {self._lexicon_language!r}, so no word is known "
                'to negate. Give your own, as in config={"lexicon": {"PREN": ["..."]}} or '
                "--lexicon."
            )
        if settings["language"] == NO_LANGUAGE:
            return
        other = self._count.other_language(texts)
        if other is not None:
            yield self._other_language_warning(other)

    def _other_language_warning(self, other: str) -> str:
        looks_like = "" if other == UNKNOWN else f", and look like {other!r}"
        code = "CODE" if other == UNKNOWN else other
        return (
            f"most of the notes are not in the pipeline's language, {self._lexicon_language!r}"
            f'{looks_like}, so their labels will be wrong. Start from spacy.blank("{code}"), or '
            f"give --language {code}. The classifiers know {', '.join(languages())}."
        )

    def refuse_unspellable(self, texts: Sequence[str], settings: dict[str, Any]) -> None:
        """Refuse notes in another script than the Latin, which the multilingual model cannot spell.

        texts: The notes.
        settings: The network's settings. Notes are checked only if those list some `languages`,
            and the pipeline's is not among them.
        """
        if "languages" not in settings or self._pipeline_language in settings["languages"]:
            return
        sample = "".join(text[:_CHARACTERS_CHECKED] for text in texts)
        letters = [character for character in sample if character.isalpha()]
        latin = [letter for letter in letters if "LATIN" in unicodedata.name(letter, "")]
        if 2 * len(latin) < len(letters):
            raise NegnapError(
                f"{self._name}: the bundled model reads only the Latin script, and cannot "
                f"spell these notes in {self._pipeline_language!r}. Train a model on an encoder "
                'that can, with config={"model": {"encoder": NAME}}.'
            )
