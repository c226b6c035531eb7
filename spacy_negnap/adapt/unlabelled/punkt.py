"""Cut notes into sentences with NLTK, as the paper does."""

import re
from collections.abc import Iterator

from nltk.tokenize.punkt import PunktSentenceTokenizer

from ...types import Row

# With no statistics: NLTK's own are a download, and any learned here would hold words of notes.
_PUNKT = PunktSentenceTokenizer()


def nltk_sentences(note: Row) -> Iterator[Row]:
    """A row for each sentence of a note, on one line, with the spans that lie inside it."""
    for first, last in _PUNKT.span_tokenize(note["text"]):
        spans = [
            {**span, "start": span["start"] - first, "end": span["end"] - first}
            for span in note.get("spans", ())
            if first <= span["start"] and span["end"] <= last
        ]
        text = re.sub(r"\s", " ", note["text"][first:last])
        yield {"id": note["id"], "text": text, "spans": spans}
