"""Scope corpora for `spacy train` and `spacy evaluate`."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from ..errors import InputError, NegnapError
from ..extensions.negations import Negation, exact_span
from ..formats.bioscope import read_bioscope
from ..formats.starsem import read_starsem
from ..pipeline.scope_docs import sentence_to_doc


def create_scope_corpus(
    path: Path | None, unnegated_share: float = 1.0, gold_tags: bool = True
) -> Callable[[Language], Iterator[Example]]:
    """Read a DocBin (.spacy), BioScope (.xml) or *SEM columns, or a folder of such files.

    The Doc to predict on has the gold words, sentences and cues, and with `gold_tags` the tags.
    `unnegated_share` is how many of the Docs with no negation to keep: 0 is Ghai's filtered data.
    """
    if not 0 <= unnegated_share <= 1:
        raise NegnapError(f"unnegated_share is {unnegated_share}. Give a number from 0 to 1.")

    def read(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise NegnapError("A scope corpus has no path. Set --paths.train and --paths.dev.")
        rng = random.Random(0)
        files = sorted(Path(path).glob("[!.]*")) if Path(path).is_dir() else [Path(path)]
        for file in files:
            for reference in _read_docs(file, nlp.vocab):
                if reference._.negations or rng.random() < unnegated_share:
                    yield Example(_unresolved(reference, gold_tags), reference)

    return read


def _read_docs(path: Path, vocab: Vocab) -> Iterator[Doc]:
    suffix = path.suffix.lower()
    if suffix != ".spacy":
        sentences = read_bioscope(path) if suffix == ".xml" else read_starsem(path)
        return (sentence_to_doc(vocab, sentence) for sentence in sentences)
    try:
        return DocBin(store_user_data=True).from_disk(path).get_docs(vocab)
    except (ValueError, KeyError, TypeError):
        problem = "this is not a DocBin, or it is damaged"
        raise InputError(path, None, problem, "Save it with DocBin.to_disk.") from None


def _unresolved(reference: Doc, gold_tags: bool) -> Doc:
    words, spaces = [t.text for t in reference], [bool(t.whitespace_) for t in reference]
    doc = Doc(reference.vocab, words=words, spaces=spaces)
    attributes: list[int | str] = ["SENT_START", "TAG", "POS"] if gold_tags else ["SENT_START"]
    doc.from_array(attributes, reference.to_array(attributes))  # type: ignore[arg-type]
    doc._.negations = [
        Negation(tuple(exact_span(doc, span.start_char, span.end_char) for span in negation.cue))
        for negation in reference._.negations
    ]
    return doc
