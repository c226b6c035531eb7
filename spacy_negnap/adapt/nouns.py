"""Find nouns with the user's tagger, or by a simpler rule."""

from collections.abc import Iterable, Iterator

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Token

from ..errors import NegnapError
from ..lang import LanguageData
from ..lang.spelling import lower
from ..types import Row

_SHORTEST_NOUN_BY_RULE = 3


class NounFinder:
    """Finds nouns with the first tagger that is at hand, or with word lists if there is none.

    language: The notes' language, which names its usual tagger and has the word lists.
    tagger: The name or folder of the pipeline to use. It may be empty.
    ner: The user's NER pipeline, which is used if no `tagger` is named and it tags.
    """

    def __init__(
        self, language: LanguageData, tagger: str = "", ner: Language | None = None
    ) -> None:
        nlp = _choose_tagger(language, tagger, ner)
        self.has_tagger = nlp is not None
        self._nlp = nlp or spacy.blank(language.code)
        self._not_nouns = set(language.words("not_nouns"))
        self._not_noun_endings = tuple(language.words("not_noun_endings"))

    def __call__(self, texts: Iterable[str]) -> Iterator[tuple[Doc, list[Token]]]:
        """Find the nouns of some texts.

        texts: Notes or sentences.
        YIELDS: Each text's Doc, and the tokens that are nouns.
        """
        for doc in self._nlp.pipe(texts, batch_size=64):
            yield doc, [token for token in doc if token.is_alpha and self._is_noun(token)]

    def _is_noun(self, token: Token) -> bool:
        if self.has_tagger:
            return token.pos_ in ("NOUN", "PROPN") or token.tag_.startswith("NN")
        word = lower(token.text)
        if token.is_stop or word in self._not_nouns or word.endswith(self._not_noun_endings):
            return False
        return len(word) >= _SHORTEST_NOUN_BY_RULE


def span_of_token(token: Token) -> Row:
    """Make a span of mention JSON with a token's offsets.

    token: A noun.
    """
    return {"start": token.idx, "end": token.idx + len(token)}


def _choose_tagger(language: LanguageData, tagger: str, ner: Language | None) -> Language | None:
    if tagger:
        return _load_tagger(tagger)
    if ner is not None and _sets_parts_of_speech(ner):
        return ner
    for name in language.words("taggers"):
        if spacy.util.is_package(name):
            return _load_tagger(name)
    return None


def _load_tagger(name: str) -> Language:
    try:
        nlp = spacy.load(name, exclude=["ner", "lemmatizer"])
    except OSError as error:
        raise NegnapError(
            f"The tagger {name!r} is not installed. Install it, give its folder, or name "
            "none, to find nouns by a simpler rule."
        ) from error
    if not _sets_parts_of_speech(nlp):
        raise NegnapError(f"The pipeline {name!r} sets no parts of speech. Name one with a tagger.")
    return nlp


def _sets_parts_of_speech(nlp: Language) -> bool:
    doc = nlp("Test 1.")
    return doc.has_annotation("POS") or doc.has_annotation("TAG")
