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
    """Load a pipeline, and set up each of its `negation_scope` components.

    model: A pipeline's name or folder. None is the bundled model.
    gold_cues: Whether the Docs will come with their cues. If not, the model finds cues its own way.
    is_sem: Whether the input is *SEM columns, whose sentences and convention are then followed.
    lexicon: Further cues.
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
    """Predict the negations of *SEM sentences.

    nlp: A pipeline from `load_resolver`.
    sentences: The sentences. Their own scopes and events never reach the model.
    gold_cues: Whether their own cues reach the model.
    RETURNS: Each sentence, with the predicted negations in the place of its own.
    """
    if gold_cues:
        inputs = (only_cues(sentence) for sentence in sentences)
    else:
        inputs = (replace(sentence, negations=[]) for sentence in sentences)
    docs = nlp.pipe(sentence_to_doc(nlp.vocab, sentence) for sentence in inputs)
    resolved = []
    for sentence, doc in zip(sentences, docs, strict=True):
        # A fresh Doc, in case the pipeline has merged tokens or split the sentence.
        words = sentence_to_doc(nlp.vocab, Sentence(sentence.words))
        (found,) = DocSentences(words, doc._.negations, use_sents=True).sentences()
        resolved.append(replace(sentence, negations=found.negations))
    return resolved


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
    """Find the cues, scopes and events in some files, and write them to one file.

    inputs: Files that are all *SEM columns, or all notes as `negnap annotate` reads them.
    output: The file to write.
    model: A pipeline's name or folder. None is the bundled model.
    gold_cues: Whether to keep the cues that *SEM columns mark.
    as_jsonl: Whether to write JSONL with character offsets, and not *SEM columns.
    lexicon: Further cues.
    reading: What the user said of the notes' format and columns.
    """
    sentences = _read_starsem_inputs(inputs, reading, gold_cues)
    nlp = load_resolver(model, gold_cues=gold_cues, is_sem=bool(sentences), lexicon=lexicon)
    if sentences:
        resolved = resolve_sentences(nlp, sentences, gold_cues=gold_cues)
        if as_jsonl:
            _save_as_jsonl(output, _as_docs(nlp, resolved))
        else:
            _save_as_starsem(output, [resolved])
    else:
        docs = _resolve_notes(nlp, good_rows(read_inputs(inputs, reading)))
        if as_jsonl:
            _save_as_jsonl(output, docs)
        else:
            _save_as_starsem(output, (_as_sentences(doc, note_id) for doc, note_id in docs))


def _read_starsem_inputs(
    inputs: Sequence[str], reading: ReadOptions, gold_cues: bool
) -> list[Sentence]:
    """The sentences of inputs that are all *SEM columns, or none if the inputs are all notes."""
    sentences = []
    note_files = []
    for path in inputs:
        if of_file := _starsem_sentences(path, reading, gold_cues):
            sentences.extend(of_file)
        else:
            note_files.append(path)
    if note_files and (gold_cues or sentences):
        problem = "this is plain text, which marks no cues" if gold_cues else "this is not *SEM"
        fix = "Give only *SEM columns, or give only notes and leave out --gold-cues."
        raise InputError(note_files[0], None, problem, fix)
    return sentences


def _starsem_sentences(path: str, reading: ReadOptions, gold_cues: bool) -> list[Sentence]:
    """A file's sentences if it has *SEM columns, and else none."""
    suffix = format_suffix(path)
    is_text = suffix != ".zip" and FORMAT_BY_SUFFIX.get(suffix, "text") in ("text", "tsv", "csv")
    if reading.format or not is_text or not Path(path).is_file():
        return []
    with open_source(path, reading.encoding) as source:
        if not looks_like_starsem(source.preview):
            return []
        return parse_starsem(source.read(), path, negations=gold_cues)


def _resolve_notes(nlp: Language, rows: Iterable[Row]) -> Iterator[tuple[Doc, str]]:
    """Each note as a Doc with its negations, and the note's id."""
    # Unlike `nlp.make_doc`, the tokenizer has no limit on a text's length.
    docs = ((nlp.tokenizer(row["text"]), row["id"]) for row in rows)
    return nlp.pipe(docs, as_tuples=True, batch_size=_NOTES_AT_ONCE)


def _as_docs(nlp: Language, sentences: Iterable[Sentence]) -> Iterator[tuple[Doc, str]]:
    for sentence in sentences:
        yield sentence_to_doc(nlp.vocab, sentence), f"{sentence.document}-{sentence.number}"


def _as_sentences(doc: Doc, note_id: str) -> list[Sentence]:
    sentences = DocSentences(doc, doc._.negations, use_sents=False).sentences()
    # White space would split a *SEM column.
    document = "_".join(str(note_id).split()) or "text"
    return [
        replace(sentence, document=document, number=str(number))
        for number, sentence in enumerate(sentences)
    ]


def _save_as_jsonl(output: Path, docs: Iterable[tuple[Doc, str]]) -> None:
    rows = (
        {"id": doc_id, "text": doc.text, "negations": negations_as_json(doc)}
        for doc, doc_id in docs
    )
    save_jsonl(output, rows)


def _save_as_starsem(output: Path, documents: Iterable[Sequence[Sentence]]) -> None:
    with replacing(output) as file:
        for sentences in documents:
            file.write(format_starsem(sentences).encode())
