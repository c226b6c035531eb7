"""A Doc's text, quickly."""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc


def text_of(doc: Doc) -> str:
    """The same as `doc.text`, which makes a Python object for every token."""
    return texts_of([doc])[0]


def texts_of(docs: Sequence[Doc]) -> list[str]:
    """The texts of some Docs. A word that they share is looked up once."""
    words: dict[int, str] = {}
    texts = []
    for doc in docs:
        columns: Any = doc.to_array(["ORTH", "SPACY"]).reshape(-1, 2).T
        keys, spaces = columns.tolist()
        words.update({key: doc.vocab.strings[key] for key in set(keys).difference(words)})
        parts = [""] * (2 * len(keys))
        parts[0::2] = map(words.__getitem__, keys)
        parts[1::2] = map(("", " ").__getitem__, spaces)
        texts.append("".join(parts))
    return texts
