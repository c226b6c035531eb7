"""A bounded sample of the notes, as pseudo data and as mentions to label."""

import random
from collections.abc import Iterator
from itertools import islice

from tqdm import tqdm

from ...errors import NegnapError
from ...formats.jsonl import save_jsonl
from ...lexicon import NEGATING_LABELS
from ...text.lines import unwrap
from ...text.segments import find_segments
from ...training.mention_data.context_rows import context_rows
from ...training.mention_items import to_items
from ...types import NEGATED, Row
from ..asking import mention_finder
from ..notes import FEWEST_NOTES, first_mentions, sample_notes
from ..nouns import NounFinder
from ..run import Run, Summary
from .items import unlabelled_items
from .marker_source import marker_copy, needs_marker_copy
from .material import Material
from .pseudo import Sentence, knows_scopes
from .punkt import nltk_sentences
from .search import class_counts, named_counts

FEWEST_SENTENCES = 20
# Enough text to fill the sample of sentences, and what bounds memory however many notes come.
_CHARACTERS_PER_SENTENCE = 1500
_MENTIONS_PER_SENTENCE = 8
_MOST_NOUNS = 8


class _TooFewError(NegnapError):
    """The notes hold too little for these steps."""


def make_pseudo_data(run: Run) -> Summary:
    """`pseudo.jsonl` is labelled by rule. `targets.jsonl` holds unlabelled mentions."""
    try:
        return _sample_and_label(run)
    except _TooFewError as error:
        if not run.answers:
            raise
        run.new_folder("pseudo")
        return {"skipped": True, "notices": [f"Only your answers are learned from. {error}"]}


def _sample_and_label(run: Run) -> Summary:
    size, notices = run.settings.data.sentences, []
    finder = mention_finder(run)
    sampler = _Sampler(run, NounFinder(run.lexicon.language, run.inputs.tagger, finder.ner))
    gold_texts = {row["text"] for row in run.gold}
    stream = (row for row in run.inputs.read_notes() if row["text"] not in gold_texts)
    notes, read = sample_notes(stream, size * _CHARACTERS_PER_SENTENCE, sampler.rng)
    _require(read, FEWEST_NOTES, "notes to train on", "Give more; fifty short ones are enough.")
    with_cue, plain = sampler.sentences(notes)
    pseudo, noun_rows = sampler.label_nouns(with_cue + plain)
    if finder.terms or finder.ner or any(note.get("spans") for note in notes):
        found = finder(tqdm(notes, desc="Finding mentions", unit="note", mininterval=2))
    else:
        found = iter(noun_rows)
    targets = list(first_mentions(found, size * _MENTIONS_PER_SENTENCE))
    if run.settings.data.splitter == "nltk":
        targets = [row for note in targets for row in nltk_sentences(note) if row["spans"]]
    near_cues = unlabelled_items(targets, run.lexicon, gate=True)
    fix = "Give a term list or NER pipeline that fits these notes, or neither, to use nouns."
    _require(len(near_cues), FEWEST_SENTENCES, "sentences with a mention and a cue", fix)
    items = to_items(pseudo, run.lexicon, [NEGATED], gate=False)
    if len(class_counts(items)) < 2:
        raise _TooFewError(
            "The rule found no negated nouns in these notes, or none that are not negated. "
            "Adapting needs both: give more notes, or a lexicon with more cues."
        )
    folder = run.new_folder("pseudo")
    save_jsonl(folder / "pseudo.jsonl", pseudo)
    save_jsonl(folder / "targets.jsonl", targets)
    if not sampler.nouns.has_tagger:
        notices.append("No spaCy tagger is installed or named, so a simpler rule found the nouns.")
    if needs_marker_copy(run):
        marker_copy(run, Material(run).near_cues + items).to_disk(folder / "marker-source")
        notices.append("The source was first taught to a model with <e> markers.")
    counts = {
        "Notes sampled for pre-training": len(notes),
        "Sentences with a cue": len(with_cue),
        "Sentences without a cue": len(plain),
        "Mentions sampled for self-training": sum(len(row["spans"]) for row in targets),
    }
    return {"counts": counts | named_counts("Rule's", items), "notices": notices}


class _Sampler:
    def __init__(self, run: Run, nouns: NounFinder) -> None:
        self.nouns, self.rng = nouns, random.Random(run.seed)
        self._settings, self._lexicon = run.settings.data, run.lexicon
        self._reserved = Material(run).reserved

    def sentences(self, notes: list[Row]) -> tuple[list[Row], list[Row]]:
        """Distinct sentences with a cue, and some without."""
        rows = list({row["text"].lower(): row for n in notes for row in self._split(n)}.values())
        self.rng.shuffle(rows)

        def first(count: int, has_cue: bool) -> list[Row]:
            fitting = (row for row in rows if row["has_cue"] == has_cue)
            return list(islice((r for r in fitting if r["text"] not in self._reserved), count))

        with_cue = first(self._settings.sentences, True)
        fix = "Give more notes, or a lexicon with their own wordings of negation."
        _require(len(with_cue), FEWEST_SENTENCES, "different sentences with a negation cue", fix)
        return with_cue, first(int(len(with_cue) * self._settings.plain_sentences), False)

    def _split(self, note: Row) -> Iterator[Row]:
        if self._settings.splitter == "nltk":
            for row in nltk_sentences(note):
                labels = (cue.label for cue in self._lexicon.find(row["text"]))
                yield {**row, "has_cue": any(label in NEGATING_LABELS for label in labels)}
            return
        segments = find_segments(unwrap(note["text"]), self._lexicon.language)
        spans = [{"start": segment.start, "end": segment.start + 1} for segment in segments]
        for row in context_rows({"text": note["text"], "spans": spans}, self._lexicon):
            yield {"id": note["id"], "text": row["text"], "has_cue": row["has_cue"]}

    def label_nouns(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        """The rows with the nouns that the rule labels, and the rows with any nouns."""
        texts = tqdm([row["text"] for row in rows], desc="Nouns", unit="sentence", mininterval=2)
        follows_scopes = self._settings.rule == "scope" and knows_scopes(self._lexicon.language)
        pseudo, noun_rows = [], []
        for row, (doc, nouns) in zip(rows, self.nouns(texts), strict=True):
            sentence = Sentence(doc, nouns, self._lexicon)
            some = self._some(sentence.nouns, _MOST_NOUNS)
            if row["has_cue"]:
                labels = sentence.scope_labels() if follows_scopes else sentence.paper_labels()
            else:
                labels = dict.fromkeys(self._some(some, 1), False)
            ranges = {t.i: {"start": t.idx, "end": t.idx + len(t)} for t in nouns}
            noun_rows.append({**row, "spans": [ranges[index] for index in some]})
            if kept := self._some(list(labels), _MOST_NOUNS):
                spans = [{**ranges[index], NEGATED: labels[index]} for index in kept]
                pseudo.append({"text": row["text"], "spans": spans})
        return pseudo, noun_rows

    def _some(self, indices: list[int], most: int) -> list[int]:
        return sorted(self.rng.sample(indices, min(most, len(indices))))


def _require(found: int, needed: int, what: str, fix: str) -> None:
    if found < needed:
        raise _TooFewError(f"Pre-training needs at least {needed} {what}, and found {found}. {fix}")
