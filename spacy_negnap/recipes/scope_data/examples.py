"""The two forms of a scope example, and the files that hold silver ones."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ...extensions.negations import negations_as_json, set_negations_from_json
from ...formats import read_rows
from ...formats.jsonl import save_jsonl
from ...formats.starsem import format_starsem, read_starsem
from ...formats.whole_files import write_whole
from ...lang import DEFAULT_LANGUAGE
from ...ml.scope.candidates import NOTES, SEM
from ...pipeline.scope_docs import DocSentences, sentence_to_doc
from ...types import Row, Sentence

#: A sentence of a corpus, or a row with `text` and `negations` as `negations_as_json` gives them.
ScopeExample = Sentence | Row


def convention_of(example: ScopeExample) -> str:
    """The convention that an example's negations follow.

    example: A sentence follows *SEM's. A row follows that of notes, unless it has a `convention`.
    """
    if isinstance(example, Sentence):
        return SEM
    return example.get("convention", NOTES)


def example_to_doc(nlp: Language, example: ScopeExample) -> Doc:
    """Make a Doc that has an example's negations.

    nlp: Gives the vocabulary, and tokenizes a row's text.
    example: A sentence or a row.
    """
    if isinstance(example, Sentence):
        return sentence_to_doc(nlp.vocab, example)
    return set_negations_from_json(nlp.make_doc(example["text"]), example["negations"])


def read_examples(path: Path) -> Iterable[ScopeExample]:
    """Read what `save_examples` wrote.

    path: A .jsonl file, or a file of *SEM columns under any other name.
    """
    return read_rows(path) if _is_jsonl(path) else read_starsem(path)


def save_examples(path: Path, examples: Iterable[ScopeExample]) -> None:
    """Write examples to a file.

    path: A .jsonl file keeps the layout of a note. Any other gets *SEM columns, which lose it.
    examples: Sentences, rows or both.
    """
    nlp = spacy.blank(DEFAULT_LANGUAGE)
    docs = (example_to_doc(nlp, example) for example in examples)
    if _is_jsonl(path):
        save_jsonl(path, ({"text": doc.text, "negations": negations_as_json(doc)} for doc in docs))
        return
    numbered: list[Sentence] = []
    for doc in docs:
        for sentence in DocSentences(doc, doc._.negations, use_sents=True).sentences():
            numbered.append(replace(sentence, number=str(len(numbered))))
    write_whole(path, format_starsem(numbered))


def _is_jsonl(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"
