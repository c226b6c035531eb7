"""A Doc's text, quickly. `doc.text` is slow, since it makes a Python object for every token."""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc

# By the value of a token's SPACY attribute.
_SPACE_AFTER = ("", " ")


def text_of(doc: Doc) -> str:
    """The same as `doc.text`.

    doc: Any Doc.
    """
    (text,) = texts_of([doc])
    return text


def texts_of(docs: Sequence[Doc]) -> list[str]:
    """The texts of several Docs.

    docs: The Docs. A word that they share is looked up once.
    """
    words_by_hash: dict[int, str] = {}
    texts = []
    for doc in docs:
        table: Any = doc.to_array(["ORTH", "SPACY"])
        hashes, has_space = table.reshape(-1, 2).T.tolist()
        for word_hash in set(hashes).difference(words_by_hash):
            words_by_hash[word_hash] = doc.vocab.strings[word_hash]
        # Words and spaces by turns. `map` runs no Python code for each token.
        parts = [""] * (2 * len(hashes))
        parts[0::2] = map(words_by_hash.__getitem__, hashes)
        parts[1::2] = map(_SPACE_AFTER.__getitem__, has_space)
        texts.append("".join(parts))
    return texts
