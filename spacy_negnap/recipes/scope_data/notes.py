"""The clinical text that scope models learn from, and the real sentences with model-made scopes."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...datasets.corpora import read_maccrobat, read_notes
from ...lexicon import Lexicon
from ...lexicon.terms import TermMatcher
from ...ml.scope.candidates import Passage
from ...project import project_template
from ...text.lines import WRAP
from ...training.context_rows import context_rows
from ...training.written import read_written
from ...types import Row
from ..mention_data.augmenter import Augmenter
from ..mention_data.contrast import generate_pairs
from ..mention_data.mention_terms import other_terms, read_terms
from ..mention_data.mixture import evaluation_texts
from ..mention_data.note_labels import labelled_notes, notes_by_key
from .silver import SilverLabeller

_MOST_WORDS_A_PASSAGE = 60


def read_scope_labels(data: Path, path: Path) -> list[Row]:
    """Join labels that are stored as hashes and offsets to the text of their notes.

    data: The folder of public corpora. A line is passed over if its note is not there.
    path: A file with a line for each stretch of a note: the note's hash, the stretch as START-END,
        and then CUE/SCOPE/EVENT for each negation. Each of those three is a list of START-END,
        with commas between, counted from the start of the stretch.
    RETURNS: Rows with `id`, `text` and `negations`.
    """
    notes = dict(notes_by_key(data))
    rows = []
    for line in path.read_text("utf8").splitlines():
        if line.startswith("#"):
            continue
        key, stretch_field, *negation_fields = line.split()
        if key in notes:
            (stretch,) = _parse_ranges(stretch_field)
            text = notes[key][stretch["start"] : stretch["end"]]
            negations = [_parse_negation(field) for field in negation_fields]
            rows.append({"id": key, "text": text, "negations": negations})
    return rows


def _parse_negation(field: str) -> Row:
    cue, scope, event = field.split("/")
    return {"cue": _parse_ranges(cue), "scope": _parse_ranges(scope), "event": _parse_ranges(event)}


def _parse_ranges(field: str) -> list[Row]:
    ranges = []
    for written in field.split(","):
        if written:
            start, end = written.split("-")
            ranges.append({"start": int(start), "end": int(end)})
    return ranges


def evaluation_sentences(data: Path, assets: Path | None, others: Sequence[str]) -> Iterator[str]:
    """The texts that no silver sentence may repeat, as far as they are at hand.

    data: The folder of public corpora, for the dev and test splits of NegEx and MACCROBAT.
    assets: The project's assets, for the dev sentences that have scopes. None leaves those out.
    others: More files of rows, or folders of them. An empty name is ignored, since a project
        passes one for a variable that is not set.
    """
    other_paths = [Path(name) for name in others if name]
    has_corpora = (data / "negex").is_dir() and (data / "maccrobat").is_dir()
    if other_paths or has_corpora:
        yield from evaluation_texts(data, other_paths)
    if assets:
        dev_labels = assets / "labels" / "scopes-dev.tsv"
        if dev_labels.is_file():
            yield from (row["text"] for row in read_scope_labels(data, dev_labels))


def unlabelled_passages(data: Path, labeller: SilverLabeller, seed: int) -> Iterator[Row]:
    """Find the distinct short passages of the public notes that have a candidate, note by note.

    data: The folder of public corpora.
    labeller: Cuts a note into passages. Its teacher says what the candidates are.
    seed: Decides the order of the notes.
    YIELDS: Rows whose `spans` are the mentions of the project's terms, with no labels.
    """
    notes = [row["text"] for name in ("mtsamples", "aci-bench") for row in read_notes(data, name)]
    random.Random(seed).shuffle(notes)
    find_terms = TermMatcher(read_terms(project_template() / "assets"))
    seen = set()
    for note in notes:
        for passage in labeller.view(note).sentences():
            is_short = len(passage.words) <= _MOST_WORDS_A_PASSAGE
            if not is_short or not labeller.teacher.find_candidates(passage):
                continue
            text = _text_of(passage)
            if text.lower() not in seen:
                seen.add(text.lower())
                yield {"text": text, "spans": find_terms(text)}


def _text_of(passage: Passage) -> str:
    text = "".join(gap + word for gap, word in zip(passage.gaps, passage.words, strict=True))
    return text.replace(WRAP, " ").strip()


def labelled_mentions(data: Path, assets: Path, pairs: int, seed: int) -> Iterator[Row]:
    """Find the classifier's own examples that have a cue: written, generated and real.

    data: The folder of public corpora.
    assets: The project's assets, with the written examples, the terms and the notes' labels.
    pairs: How many pairs of examples to generate.
    seed: Decides the generated examples.
    YIELDS: A row for each context, whose `spans` are labelled mentions.
    """
    lexicon = Lexicon()
    for row in _classifier_examples(data, assets, pairs, seed):
        for context in context_rows(row, lexicon):
            if lexicon.find(context["text"]):
                yield _without_done_studies(context)


def _classifier_examples(data: Path, assets: Path, pairs: int, seed: int) -> Iterator[Row]:
    augment = Augmenter(seed, read_terms(assets))
    for folder in (assets / "written", assets / "assertion"):
        if folder.is_dir():
            yield from read_written(folder).train
    for pair in generate_pairs(pairs, seed=seed):
        for row in pair:
            yield augment(row, swap_terms=False)
    note_labels = assets / "labels" / "notes.tsv"
    if note_labels.is_file():
        yield from labelled_notes(data, note_labels)
    yield from read_maccrobat(data, "train")


def _without_done_studies(row: Row) -> Row:
    """Drop the mentions of studies that are not negated.

    A study is no finding, so "CT" stays in the scope of "the CT showed no bleeding".
    """
    studies = {term.lower() for term in other_terms()["study"]}
    spans = [
        span
        for span in row["spans"]
        if span.get("negated") or row["text"][span["start"] : span["end"]].lower() not in studies
    ]
    return row | {"spans": spans}
