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
    """Make the reader of a scope corpus. A Doc to predict on has gold words, sentences and cues.

    path: A DocBin (.spacy), BioScope (.xml) or *SEM columns, or a folder of such files.
    unnegated_share: The share of the Docs with no negation to keep. 0 is Ghai's filtered data.
    gold_tags: Whether the Docs to predict on also get the corpus's part-of-speech tags.
    RETURNS: A function from a pipeline to its Examples, which are the same at every call.
    """
    if not 0 <= unnegated_share <= 1:
        raise NegnapError(f"unnegated_share is {unnegated_share}. Give a number from 0 to 1.")

    def read(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise NegnapError("A scope corpus has no path. Set --paths.train and --paths.dev.")
        rng = random.Random(0)
        for file in _files_of(Path(path)):
            for reference in _read_docs(file, nlp.vocab):
                if reference._.negations or rng.random() < unnegated_share:
                    yield Example(_doc_to_predict_on(reference, gold_tags), reference)

    return read


def _files_of(path: Path) -> list[Path]:
    """The path itself, or a folder's files that are not hidden."""
    return sorted(path.glob("[!.]*")) if path.is_dir() else [path]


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


def _doc_to_predict_on(reference: Doc, gold_tags: bool) -> Doc:
    """A copy of the reference that has its cues, but not their scopes or events."""
    words = [token.text for token in reference]
    spaces = [bool(token.whitespace_) for token in reference]
    doc = Doc(reference.vocab, words=words, spaces=spaces)
    attributes: list[int | str] = ["SENT_START", "TAG", "POS"] if gold_tags else ["SENT_START"]
    doc.from_array(attributes, reference.to_array(attributes))  # type: ignore[arg-type]
    negations = []
    for negation in reference._.negations:
        cue = tuple(exact_span(doc, span.start_char, span.end_char) for span in negation.cue)
        negations.append(Negation(cue))
    doc._.negations = negations
    return doc
