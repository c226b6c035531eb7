"""Run a pipeline's `negation_scope` over *SEM sentences or notes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..extensions.negations import negations_as_json
from ..formats.catalogue import FORMAT_BY_SUFFIX
from ..formats.files import read_inputs
from ..formats.jsonl import save_jsonl
from ..formats.rows import ReadOptions, good_rows
from ..formats.sources import format_suffix, open_source
from ..formats.starsem import format_starsem, looks_like_starsem, parse_starsem
from ..formats.whole_files import replacing
from ..lang import DEFAULT_LANGUAGE
from ..ml.scope.candidates import SEM
from ..pipeline.scope import GIVEN_CUES, OWN_CUES, NegationScope
from ..pipeline.scope_docs import DocSentences, only_cues, sentence_to_doc
from ..types import LexiconSetting, Row, Sentence

_NOTES_AT_ONCE = 64


def load_resolver(
    model: str | None, *, gold_cues: bool, is_sem: bool, lexicon: LexiconSetting = None
) -> Language:
    """The pipeline `model`, or the bundled model. It finds cues its own way unless `gold_cues`.

    With `is_sem` it is set for *SEM files: it takes their sentences, and follows their convention.
    """
    if model is None:
        nlp = spacy.blank(DEFAULT_LANGUAGE)
        nlp.add_pipe("negation_scope")
    else:
        nlp = spacy.load(model)
    pipes = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, NegationScope)]
    if not pipes:
        fix = "Name a pipeline that has one, or leave out --model."
        raise InputError(str(model), None, "the pipeline has no negation_scope component", fix)
    for pipe in pipes:
        if is_sem:
            pipe.use_sents, pipe.convention = True, SEM
        if lexicon:
            pipe.user_lexicon.use(pipe.lexicon.entries)
            pipe.user_lexicon.extend(lexicon)
        if gold_cues:
            pipe.cues = GIVEN_CUES
        elif pipe.cues == GIVEN_CUES:
            if not pipe.network.finds_cues:
                fix = "Pass --gold-cues, with *SEM columns that mark them."
                raise InputError(str(model), None, "this model does not find cues", fix)
            pipe.cues = OWN_CUES
    return nlp


def resolve_sentences(
    nlp: Language, sentences: Sequence[Sentence], *, gold_cues: bool
) -> list[Sentence]:
    """The sentences with predicted negations. Of their own, at most the cues reach the model."""
    inputs = (only_cues(s) if gold_cues else replace(s, negations=[]) for s in sentences)
    resolved = []
    docs = nlp.pipe(sentence_to_doc(nlp.vocab, sentence) for sentence in inputs)
    for sentence, doc in zip(sentences, docs, strict=True):
        # A fresh Doc, in case the pipeline has merged tokens or split the sentence.
        words = sentence_to_doc(nlp.vocab, Sentence(sentence.words))
        (found,) = DocSentences(words, doc._.negations, use_sents=True).sentences()
        resolved.append(replace(sentence, negations=found.negations))
    return resolved


def resolve_notes(nlp: Language, rows: Iterable[Row]) -> Iterator[tuple[Doc, str]]:
    """Each note as a Doc, with its id."""
    docs = ((nlp.tokenizer(row["text"]), row["id"]) for row in rows)  # It has no limit on length.
    return nlp.pipe(docs, as_tuples=True, batch_size=_NOTES_AT_ONCE)


def resolve_files(
    inputs: Sequence[str],
    output: Path,
    *,
    model: str | None,
    gold_cues: bool,
    as_jsonl: bool,
    lexicon: LexiconSetting,
    reading: ReadOptions,
) -> None:
    """The inputs are all *SEM columns, or all notes."""
    columns = [_starsem(path, reading, gold_cues) for path in inputs]
    if not all(columns) and (gold_cues or any(columns)):
        problem = "this is plain text, which marks no cues" if gold_cues else "this is not *SEM"
        fix = "Give only *SEM columns, or give only notes and leave out --gold-cues."
        raise InputError(inputs[columns.index([])], None, problem, fix)
    nlp = load_resolver(model, gold_cues=gold_cues, is_sem=all(columns), lexicon=lexicon)
    if given := [sentence for sentences in columns for sentence in sentences]:
        resolved = resolve_sentences(nlp, given, gold_cues=gold_cues)
        groups: Iterable[Sequence[Sentence]] = [resolved]
        docs = ((sentence_to_doc(nlp.vocab, s), f"{s.document}-{s.number}") for s in resolved)
    else:
        docs = (pair for pair in resolve_notes(nlp, good_rows(read_inputs(inputs, reading))))
        groups = (_sentences(doc, name) for doc, name in docs)
    if as_jsonl:
        rows = ({"id": name, "text": d.text, "negations": negations_as_json(d)} for d, name in docs)
        return save_jsonl(output, rows)
    with replacing(output) as file:
        file.writelines(format_starsem(sentences).encode() for sentences in groups)


def _starsem(path: str, reading: ReadOptions, gold_cues: bool) -> list[Sentence]:
    """A file's sentences if it has *SEM columns, and else none."""
    is_text = FORMAT_BY_SUFFIX.get(format_suffix(path), "text") in ("text", "tsv", "csv")
    if reading.format or not is_text or not Path(path).is_file() or format_suffix(path) == ".zip":
        return []
    with open_source(path, reading.encoding) as source:
        if not looks_like_starsem(source.preview):
            return []
        return parse_starsem(source.read(), path, negations=gold_cues)


def _sentences(doc: Doc, name: str) -> list[Sentence]:
    sentences = DocSentences(doc, doc._.negations, use_sents=False).sentences()
    story = "_".join(str(name).split()) or "text"
    return [replace(s, document=story, number=str(i)) for i, s in enumerate(sentences)]
