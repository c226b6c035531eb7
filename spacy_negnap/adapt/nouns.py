"""Find nouns with the user's tagger, or by a simpler rule."""

from collections.abc import Iterable, Iterator

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Token

from ..errors import NegnapError

_DEFAULT_TAGGER = "en_core_web_sm"
_NOT_NOUNS = frozenset(
    """
    seen found given taken known shown present acute new significant obvious focal gross active
    recent prior large small mild moderate severe normal abnormal left right definite apparent
    show shows reveal reveals report reports state states feel feels appear appears take takes
    suggest demonstrate demonstrates require need want think know like today yesterday
    """.split()
)
_NOT_NOUN_ENDINGS = ("ed", "ous", "ical", "ible", "able", "ally", "ely", "tly", "sly")


class NounFinder:
    """With no `tagger` named, `ner` serves if it tags, and then an installed en_core_web_sm."""

    def __init__(self, tagger: str = "", ner: Language | None = None) -> None:
        self._nlp = _load_tagger(tagger) if tagger else ner if ner and _tags(ner) else None
        if self._nlp is None and spacy.util.is_package(_DEFAULT_TAGGER):
            self._nlp = _load_tagger(_DEFAULT_TAGGER)
        self.has_tagger = self._nlp is not None

    def __call__(self, texts: Iterable[str]) -> Iterator[tuple[Doc, list[Token]]]:
        for doc in (self._nlp or spacy.blank("en")).pipe(texts, batch_size=64):
            is_noun = _is_tagged_noun if self.has_tagger else _looks_like_noun
            yield doc, [token for token in doc if token.is_alpha and is_noun(token)]


def _load_tagger(name: str) -> Language:
    try:
        nlp = spacy.load(name, exclude=["ner", "lemmatizer"])
    except OSError as error:
        raise NegnapError(
            f"The tagger {name!r} is not installed. Install it, give its folder, or leave "
            "vars.tagger empty to find nouns by a simpler rule."
        ) from error
    if not _tags(nlp):
        raise NegnapError(f"The pipeline {name!r} sets no parts of speech. Name one with a tagger.")
    return nlp


def _tags(nlp: Language) -> bool:
    doc = nlp("She has a cough.")
    return doc.has_annotation("POS") or doc.has_annotation("TAG")


def _is_tagged_noun(token: Token) -> bool:
    return token.pos_ in ("NOUN", "PROPN") or token.tag_.startswith("NN")


def _looks_like_noun(token: Token) -> bool:
    word = token.lower_
    is_other = token.is_stop or word in _NOT_NOUNS or word.endswith(_NOT_NOUN_ENDINGS)
    return len(word) > 2 and not is_other
