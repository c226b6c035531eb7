"""The step that samples the notes, as pseudo data and as mentions for the source to label."""

import random
from collections.abc import Iterable

from tqdm import tqdm

from ...batch.mentions import MentionFinder
from ...errors import NegnapError
from ...formats.jsonl import save_jsonl
from ...training.mention_items import to_items
from ...types import NEGATED, Row
from ..asking import mention_finder
from ..note_sample import FEWEST_NOTES, first_mentions, sample_notes
from ..nouns import NounFinder
from ..workspace import Run, Summary
from .items import class_counts, named_counts, unlabelled_items
from .marker_source import marker_copy, needs_marker_copy
from .punkt import nltk_sentences
from .sentences import SentenceSampler
from .stage_data import MARKER_SOURCE, PSEUDO_FILE, PSEUDO_FOLDER, TARGETS_FILE, Material

_FEWEST_SENTENCES = 20
# Enough text to fill the sample of sentences, and what bounds memory however many notes come.
_CHARACTERS_PER_SENTENCE = 1500
_MENTIONS_PER_SENTENCE = 8


class _TooFewError(NegnapError):
    """The notes hold too little for these steps."""


def make_pseudo_data(run: Run) -> Summary:
    """Unfit notes stop the run, unless there are answers to learn from."""
    try:
        return _sample_and_label(run)
    except _TooFewError as error:
        if not run.answers:
            other_way = "Or answer some questions with `negnap teach`, which has no such need."
            raise NegnapError(f"{error} {other_way}") from None
        run.new_folder(PSEUDO_FOLDER)
        return {"skipped": True, "notices": [f"Only your answers are learned from. {error}"]}


def _sample_and_label(run: Run) -> Summary:
    rng, material = random.Random(run.seed), Material(run)
    notes = _sampled_notes(run, rng)
    sampler = SentenceSampler(run.settings.data, run.lexicon, rng)
    with_cue, plain = sampler.draw(notes, material.reserved)
    fix = "Give more notes, or a lexicon with their own wordings of negation."
    _require(len(with_cue), _FEWEST_SENTENCES, "different sentences with a negation cue", fix)

    finder = mention_finder(run)
    noun_finder = NounFinder(run.lexicon.language, run.inputs.tagger, finder.ner)
    nouns = sampler.find_nouns(with_cue + plain, noun_finder)
    targets = _targets(run, notes, finder, nouns.unlabelled)
    items = to_items(nouns.labelled, run.lexicon, [NEGATED], gate=False)
    if len(class_counts(items)) < 2:
        raise _TooFewError(
            "The rule found no negated nouns in these notes, or none that are not negated. "
            "Pre-training needs both: give more notes, or a lexicon with more cues."
        )

    folder, notices = run.new_folder(PSEUDO_FOLDER), []
    save_jsonl(folder / PSEUDO_FILE, nouns.labelled)
    save_jsonl(folder / TARGETS_FILE, targets)
    if not noun_finder.has_tagger:
        notices.append("No spaCy tagger is installed or named, so a simpler rule found the nouns.")
    if needs_marker_copy(run):
        marker_copy(run, material, material.near_cues + items).to_disk(run.work / MARKER_SOURCE)
        notices.append("The source was first taught to a model with <e> markers.")
    counts = {
        "Notes sampled for pre-training": len(notes),
        "Sentences with a cue": len(with_cue),
        "Sentences without a cue": len(plain),
        "Mentions sampled for self-training": sum(len(row["spans"]) for row in targets),
    }
    return {"counts": counts | named_counts("Rule's", items), "notices": notices}


def _sampled_notes(run: Run, rng: random.Random) -> list[Row]:
    gold_texts = {row["text"] for row in run.gold}
    stream = (row for row in run.inputs.read_notes() if row["text"] not in gold_texts)
    notes, read = sample_notes(stream, run.settings.data.sentences * _CHARACTERS_PER_SENTENCE, rng)
    _require(read, FEWEST_NOTES, "notes to train on", "Give more; fifty short ones are enough.")
    return notes


def _targets(run: Run, notes: list[Row], finder: MentionFinder, nouns: list[Row]) -> list[Row]:
    """The rows that the source is to label. `nouns` serve if nothing else gives mentions."""
    found: Iterable[Row] = nouns
    if finder.terms or finder.ner or any(note.get("spans") for note in notes):
        found = finder(tqdm(notes, desc="Finding mentions", unit="note", mininterval=2))
    targets = list(first_mentions(found, run.settings.data.sentences * _MENTIONS_PER_SENTENCE))
    if run.settings.data.splitter == "nltk":
        targets = [row for note in targets for row in nltk_sentences(note) if row["spans"]]
    near_cues = unlabelled_items(targets, run.lexicon, gate=True)
    fix = "Give a term list or NER pipeline that fits these notes, or neither, to use nouns."
    _require(len(near_cues), _FEWEST_SENTENCES, "sentences with a mention and a cue", fix)
    return targets


def _require(found: int, needed: int, what: str, fix: str) -> None:
    if found < needed:
        raise _TooFewError(f"Pre-training needs at least {needed} {what}, and found {found}. {fix}")
