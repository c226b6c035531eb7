"""The step that samples the notes: as sentences labelled by rule, and as unlabelled mentions."""

import random
from collections.abc import Iterable

from tqdm import tqdm

from ...batch.mentions import MentionFinder
from ...errors import NegnapError
from ...formats.jsonl import save_jsonl
from ...training.mention_items import to_items
from ...types import NEGATED, Row
from ..mentions import count_spans
from ..note_sample import FEWEST_NOTES, can_find_mentions, first_mentions, sample_notes
from ..nouns import NounFinder
from ..work_files import MARKER_SOURCE_FOLDER, PSEUDO_FILE, PSEUDO_FOLDER, UNLABELLED_FILE
from ..workspace import StepSummary, Workspace
from .items import has_both_classes, titled_class_counts, unlabelled_items
from .marker_source import marker_copy, needs_marker_copy
from .punkt import nltk_sentences
from .sentences import SentenceSampler
from .stage_data import StageData

_FEWEST_SENTENCES = 20
# For each sentence that the config asks for, this much text and this many mentions are sampled.
# That is enough to find the sentences, and it bounds memory however many notes come.
_CHARACTERS_PER_SENTENCE = 1500
_MENTIONS_PER_SENTENCE = 8


class _TooFewError(NegnapError):
    """The notes hold too little for these steps."""


def make_pseudo_data(workspace: Workspace) -> StepSummary:
    """Save the data that pre-training and self-training need.

    If the notes hold too little, the run stops, unless there are answers to learn from instead.

    workspace: The working folder.
    RETURNS: The summary, which has `skipped` if the notes hold too little.
    """
    try:
        return _sample_and_label(workspace)
    except _TooFewError as error:
        if not workspace.answers:
            other_way = "Or answer some questions with `negnap teach`, which has no such need."
            raise NegnapError(f"{error} {other_way}") from None
        workspace.new_folder(PSEUDO_FOLDER)
        return {"skipped": True, "notices": [f"Only your answers are learned from. {error}"]}


def _sample_and_label(workspace: Workspace) -> StepSummary:
    rng = random.Random(workspace.seed)
    data = StageData(workspace)
    notes = _sampled_notes(workspace, rng)
    sampler = SentenceSampler(workspace.settings.data, workspace.lexicon, rng)
    with_cue, without_cue = sampler.draw(notes, data.reserved)
    fix = "Give more notes, or a lexicon with their own wordings of negation."
    _require(len(with_cue), _FEWEST_SENTENCES, "different sentences with a negation cue", fix)

    finder = workspace.mention_finder()
    noun_finder = NounFinder(workspace.lexicon.language, workspace.inputs.tagger, finder.ner)
    noun_rows = sampler.label_nouns(with_cue + without_cue, noun_finder)
    unlabelled_rows = _rows_for_self_training(workspace, notes, finder, noun_rows.unlabelled)
    items = to_items(noun_rows.labelled, workspace.lexicon, [NEGATED], gate=False)
    if not has_both_classes(items):
        raise _TooFewError(
            "The rule found no negated nouns in these notes, or none that are not negated. "
            "Pre-training needs both: give more notes, or a lexicon with more cues."
        )

    workspace.new_folder(PSEUDO_FOLDER)
    save_jsonl(workspace.folder / PSEUDO_FILE, noun_rows.labelled)
    save_jsonl(workspace.folder / UNLABELLED_FILE, unlabelled_rows)
    notices = []
    if not noun_finder.has_tagger:
        notices.append("No spaCy tagger is installed or named, so a simpler rule found the nouns.")
    if needs_marker_copy(workspace):
        network = marker_copy(workspace, data, data.items_with_cues + items)
        network.to_disk(workspace.folder / MARKER_SOURCE_FOLDER)
        notices.append("The source was first taught to a model with <e> markers.")
    counts = {
        "Notes sampled for pre-training": len(notes),
        "Sentences with a cue": len(with_cue),
        "Sentences without a cue": len(without_cue),
        "Mentions sampled for self-training": count_spans(unlabelled_rows),
    }
    return {"counts": counts | titled_class_counts("Rule's", items), "notices": notices}


def _sampled_notes(workspace: Workspace, rng: random.Random) -> list[Row]:
    gold_texts = {row["text"] for row in workspace.gold}
    stream = (row for row in workspace.inputs.read_notes() if row["text"] not in gold_texts)
    characters = workspace.settings.data.sentences * _CHARACTERS_PER_SENTENCE
    notes, notes_read = sample_notes(stream, characters, rng)
    fix = "Give more; fifty short ones are enough."
    _require(notes_read, FEWEST_NOTES, "notes to train on", fix)
    return notes


def _rows_for_self_training(
    workspace: Workspace, notes: list[Row], finder: MentionFinder, noun_rows: list[Row]
) -> list[Row]:
    """The rows that the source is to label. `noun_rows` serve if nothing else gives mentions."""
    settings = workspace.settings.data
    found: Iterable[Row]
    if can_find_mentions(finder, notes):
        found = finder(tqdm(notes, desc="Finding mentions", unit="note", mininterval=2))
    else:
        found = noun_rows
    rows = list(first_mentions(found, settings.sentences * _MENTIONS_PER_SENTENCE))
    if settings.splitter == "nltk":
        sentences = []
        for row in rows:
            sentences += [sentence for sentence in nltk_sentences(row) if sentence["spans"]]
        rows = sentences

    with_cues = unlabelled_items(rows, workspace.lexicon, gate=True)
    fix = "Give a term list or NER pipeline that fits these notes, or neither, to use nouns."
    _require(len(with_cues), _FEWEST_SENTENCES, "sentences with a mention and a cue", fix)
    return rows


def _require(found: int, needed: int, what: str, fix: str) -> None:
    if found < needed:
        raise _TooFewError(f"Pre-training needs at least {needed} {what}, and found {found}. {fix}")
