"""A Doc's text, quickly."""

import numpy as np
from spacy.tokens import Doc


def text_of(doc: Doc) -> str:
    """The same as `doc.text`, which makes a Python object for every token."""
    keys, spaces = doc.to_array(["ORTH", "SPACY"]).reshape(-1, 2).T
    parts = np.full((len(keys), 2), "", dtype=object)
    parts[:, 0] = list(map(doc.vocab.strings.__getitem__, keys.tolist()))
    parts[spaces > 0, 1] = " "
    return "".join(parts.ravel().tolist())
