"""A Doc's text, quickly."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from spacy.tokens import Doc


def text_of(doc: Doc) -> str:
    """The same as `doc.text`, which makes a Python object for every token."""
    return texts_of([doc])[0]


def texts_of(docs: Sequence[Doc]) -> list[str]:
    """The texts of some Docs. A word that they share is looked up once."""
    if any(doc.vocab is not docs[0].vocab for doc in docs):
        return list(map(text_of, docs))
    if not docs:
        return []
    keys, spaces = np.concatenate([d.to_array(["ORTH", "SPACY"]).reshape(-1, 2) for d in docs]).T
    distinct, places = np.unique(keys, return_inverse=True)
    words = np.array(list(map(docs[0].vocab.strings.__getitem__, distinct.tolist())), object)
    parts = np.full((len(keys), 2), "", dtype=object)
    parts[:, 0] = words[places]
    parts[spaces > 0, 1] = " "
    bounds = pairwise(accumulate(map(len, docs), initial=0))
    return ["".join(parts[first:last].ravel().tolist()) for first, last in bounds]
