"""Cut notes into sentences with NLTK, as the paper does."""

import re
from collections.abc import Iterator

from nltk.tokenize.punkt import PunktSentenceTokenizer

from ...types import Row

# It is untrained. NLTK's trained parameters are a download, and any that were trained here would
# hold words of the notes.
_PUNKT = PunktSentenceTokenizer()


def nltk_sentences(note: Row) -> Iterator[Row]:
    """Cut a note into sentences.

    note: A row, which may have `spans`.
    YIELDS: A row for each sentence, on one line, with the spans that lie inside it.
    """
    for start, end in _PUNKT.span_tokenize(note["text"]):
        spans = [
            {**span, "start": span["start"] - start, "end": span["end"] - start}
            for span in note.get("spans", ())
            if start <= span["start"] and span["end"] <= end
        ]
        text = re.sub(r"\s", " ", note["text"][start:end])
        yield {"id": note["id"], "text": text, "spans": spans}
