"""The first two steps: sample the notes, and write the next questions."""

import random
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from ..errors import InputError
from ..formats.jsonl import save_jsonl
from ..types import Row
from .mentions import count_spans, mention_row, mentions_of
from .note_sample import can_find_mentions, first_mentions, sample_notes
from .nouns import NounFinder, span_of_token
from .work_files import ASKED_FOLDER, NOTES_FILE, NOTES_FOLDER, QUESTIONS_FILE
from .workspace import StepSummary, Workspace

# These bound memory and time however many notes come. They allow about 2,000 hospital notes.
_MOST_CHARACTERS = 6_000_000
_MOST_MENTIONS = 30_000
# How many more mentions with a corrected wording are read before the questions are chosen.
_MORE_WITH_WORDINGS = 150


def sample_mentions(workspace: Workspace) -> StepSummary:
    """Save a random sample of the notes, with their mentions, in the working folder.

    workspace: The working folder.
    """
    inputs = workspace.inputs
    rng = random.Random(workspace.seed)
    notes, notes_read = sample_notes(inputs.read_notes(), _MOST_CHARACTERS, rng)

    notices = []
    finder = workspace.mention_finder()
    with_progress = tqdm(notes, desc="Finding mentions", unit="note", mininterval=2, delay=2)
    if can_find_mentions(finder, notes):
        found = finder(with_progress)
    else:
        found = _with_nouns(with_progress, NounFinder(workspace.lexicon.language, inputs.tagger))
        notices.append("No spans, terms or NER were given, so the mentions are nouns.")
    rows = workspace.without_gold(list(first_mentions(found, _MOST_MENTIONS)))
    if not rows:
        fix = "Give a term list or NER pipeline that fits these notes, or neither, to use nouns."
        raise InputError(inputs.notes, None, "no mention was found to ask about", fix)

    workspace.new_folder(NOTES_FOLDER)
    save_jsonl(workspace.folder / NOTES_FILE, rows)
    counts = {"Notes read": notes_read, "Mentions found": count_spans(rows)}
    return {"counts": counts, "notices": notices}


def _with_nouns(notes: Iterable[Row], finder: NounFinder) -> Iterator[Row]:
    for note in notes:
        _, nouns = next(finder([note["text"]]))
        yield {**note, "spans": [span_of_token(noun) for noun in nouns]}


def write_questions(workspace: Workspace) -> StepSummary:
    """Choose the next questions from all the answers so far, and save them.

    workspace: A working folder whose notes have been sampled.
    """
    learner = workspace.new_learner(workspace.source, workspace.attributes)
    learner.learn(mentions_of(workspace.answers, workspace.lexicon))
    learner.read_more(_MORE_WITH_WORDINGS)
    questions = learner.ask(workspace.settings.corrections.questions)
    predictions = learner.predict(questions)

    rows = []
    for number, (question, labels) in enumerate(zip(questions, predictions, strict=True), 1):
        # The labels are nested, so that a question which the user skips is not read as an answer.
        rows.append(mention_row(question, number, {"predicted": labels}))
    path = workspace.folder / QUESTIONS_FILE
    save_jsonl(path, rows)
    workspace.new_folder(ASKED_FOLDER)
    counts = {
        "Mentions answered so far": count_spans(workspace.answers),
        "Next questions": len(rows),
    }
    return {"counts": counts, "notices": [f"The questions are in {path}."]}
