"""The clinical text that scope models learn from, and the real sentences with model-made scopes."""

import random
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from ...datasets.corpora import read_maccrobat, read_notes
from ...extensions.negations import Negation
from ...lexicon import Lexicon
from ...lexicon.terms import TermMatcher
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

_LONGEST_PASSAGE = 60


def read_scope_labels(data: Path, path: Path) -> list[Row]:
    """A line is a note's hash, a stretch of the note, and its negations: CUE/SCOPE/EVENT."""
    notes, rows = dict(notes_by_key(data)), []
    for line in path.read_text("utf8").splitlines():
        if not line.startswith("#") and (key := line.split()[0]) in notes:
            (stretch,), *negations = (
                [_ranges(part) for part in field.split("/")] for field in line.split()[1:]
            )
            text = notes[key][stretch[0]["start"] : stretch[0]["end"]]
            named = [dict(zip(Negation._fields, parts, strict=True)) for parts in negations]
            rows.append({"id": key, "text": text, "negations": named})
    return rows


def evaluation_sentences(data: Path, assets: Path | None, others: list[Path]) -> Iterator[str]:
    """The texts that no silver sentence may repeat, as far as they are at hand."""
    if others or all((data / name).is_dir() for name in ("negex", "maccrobat")):
        yield from evaluation_texts(data, others)
    if assets and (dev := assets / "labels" / "scopes-dev.tsv").is_file():
        yield from (row["text"] for row in read_scope_labels(data, dev))


def _ranges(field: str) -> list[Row]:
    pairs = (map(int, part.split("-")) for part in field.split(",") if part)
    return [dict(zip(("start", "end"), pair, strict=True)) for pair in pairs]


def unlabelled_passages(data: Path, labeller: SilverLabeller, seed: int) -> Iterator[Row]:
    """The distinct passages of the public notes that could hold a cue, note by note.

    Their `spans` are the project's findings, with no labels.
    """
    notes = [row["text"] for name in ("mtsamples", "aci-bench") for row in read_notes(data, name)]
    random.Random(seed).shuffle(notes)
    findings, seen = TermMatcher(read_terms(project_template() / "assets")), set()
    for passage in chain.from_iterable(labeller.view(note).sentences() for note in notes):
        if len(passage.words) <= _LONGEST_PASSAGE and labeller.teacher.candidates(passage):
            spaced = chain.from_iterable(zip(passage.gaps, passage.words, strict=True))
            if (text := "".join(spaced).replace(WRAP, " ").strip()).lower() not in seen:
                seen.add(text.lower())
                yield {"text": text, "spans": findings(text)}


def labelled_mentions(data: Path, assets: Path, pairs: int, seed: int) -> Iterator[Row]:
    """The classifier's own examples that have a cue: written, generated and real."""
    lexicon, augment = Lexicon(), Augmenter(seed, read_terms(assets))
    folders = [assets / name for name in ("written", "assertion") if (assets / name).is_dir()]
    labels = assets / "labels" / "notes.tsv"
    sources: list[Iterable[Row]] = [
        *(read_written(folder)[0] for folder in folders),
        (
            augment(row, swap_terms=False)
            for pair in generate_pairs(pairs, seed=seed)
            for row in pair
        ),
        labelled_notes(data, labels) if labels.is_file() else (),
        read_maccrobat(data, "train"),
    ]
    for row in chain.from_iterable(sources):
        for context in context_rows(row, lexicon):
            if lexicon.find(context["text"]):
                yield _without_done_studies(context)


def _without_done_studies(row: Row) -> Row:
    """A test is no finding, and so stays in the scope of "the CT showed no bleeding"."""
    studies = {term.lower() for term in other_terms()["study"]}
    spans = [
        span
        for span in row["spans"]
        if span.get("negated") or row["text"][span["start"] : span["end"]].lower() not in studies
    ]
    return row | {"spans": spans}
