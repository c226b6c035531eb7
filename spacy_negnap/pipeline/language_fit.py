"""What to say when a model, a lexicon or the notes do not fit the pipeline's language."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language

from ..errors import NegnapError
from ..lang import DEFAULT_LANGUAGE, NO_LANGUAGE, languages, lexicon_language
from ..lexicon import Lexicon
from ..text.language_count import UNKNOWN, LanguageCount, LanguageGuesser

_CHARACTERS_SPELLED = 400


def model_misfit(settings: dict[str, Any], language: str) -> str | None:
    """`settings` are a network's. A multilingual one lists its `languages`."""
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


class NoteCheck:
    """Looks at the notes that a classifier is given."""

    def __init__(self, nlp: Language, name: str) -> None:
        self._name, self._code, self._language = name, nlp.lang, lexicon_language(nlp.lang)
        self._count = LanguageCount(LanguageGuesser(self._language, nlp.Defaults.stop_words))

    def misfits(self, texts: Iterable[str], network: Any, lexicon: Lexicon) -> Iterator[str]:
        """Things to warn of. Notes that the model cannot spell are an error."""
        if self._is_new_to(network):
            self.refuse_unspellable(texts := list(texts), network)
        if not lexicon.language.is_built_in and not lexicon.entries:
            yield (
                f"there is no built-in lexicon for {self._language!r}, so no word is known to "
                'negate. Give your own, as in config={"lexicon": {"PREN": ["..."]}} or --lexicon.'
            )
        if network.settings["language"] == NO_LANGUAGE:
            return
        if (other := self._count.other_language(texts)) is not None:
            code = "CODE" if other == UNKNOWN else other
            yield (
                f"most of the notes are not in the pipeline's language, {self._language!r}"
                + ("" if other == UNKNOWN else f", and look like {other!r}")
                + f', so their labels will be wrong. Start from spacy.blank("{code}"), or give '
                f"--language {code}. The classifiers know {', '.join(languages())}."
            )

    def _is_new_to(self, network: Any) -> bool:
        return self._code not in network.settings.get("languages", [self._code])

    def refuse_unspellable(self, texts: Iterable[str], network: Any) -> None:
        if self._is_new_to(network):
            letters = [c for text in texts for c in text[:_CHARACTERS_SPELLED] if c.isalpha()]
            if 2 * sum("LATIN" in unicodedata.name(c, "") for c in letters) < len(letters):
                raise NegnapError(
                    f"{self._name}: the bundled model reads only the Latin script, and cannot "
                    f"spell these notes in {self._code!r}. Train a model on an encoder that can, "
                    'with config={"model": {"encoder": NAME}}.'
                )
