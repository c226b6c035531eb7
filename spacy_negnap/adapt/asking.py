"""The first two steps: sample the notes, and write the next questions."""

import random
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from ..batch.mentions import MentionFinder
from ..errors import InputError
from ..formats.jsonl import save_jsonl
from ..types import DEFAULT_LABEL, Row
from .mentions import Mention, mentions_of
from .note_sample import first_mentions, sample_notes
from .nouns import NounFinder
from .workspace import NOTES_FILE, NOTES_FOLDER, Run, Summary

QUESTIONS_FILE = "uncertain.jsonl"
# These bound memory and time however many notes come. They hold about 2,000 hospital notes.
_MOST_CHARACTERS, _MOST_MENTIONS = 6_000_000, 30_000
_READ_MORE = 150


def mention_finder(run: Run) -> MentionFinder:
    return MentionFinder(run.inputs.terms or None, run.inputs.ner or None, lexicon=run.lexicon)


def sample_mentions(run: Run) -> Summary:
    """Keep a sample of the notes, with their mentions, in the working folder."""
    notes, read = sample_notes(run.inputs.read_notes(), _MOST_CHARACTERS, random.Random(run.seed))
    finder, notices = mention_finder(run), []
    counted = tqdm(notes, desc="Finding mentions", unit="note", mininterval=2, delay=2)
    if finder.terms or finder.ner or any(note.get("spans") for note in notes):
        found = finder(counted)
    else:
        found = _with_nouns(counted, NounFinder(run.lexicon.language, run.inputs.tagger))
        notices.append("No spans, terms or NER were given, so the mentions are nouns.")
    rows = run.apart_from_gold(list(first_mentions(found, _MOST_MENTIONS)))
    if not rows:
        fix = "Give a term list or NER pipeline that fits these notes, or neither, to use nouns."
        raise InputError(run.inputs.notes, None, "no mention was found to ask about", fix)
    save_jsonl(run.new_folder(NOTES_FOLDER) / NOTES_FILE, rows)
    counts = {"Notes read": read, "Mentions found": sum(len(row["spans"]) for row in rows)}
    return {"counts": counts, "notices": notices}


def _with_nouns(notes: Iterable[Row], finder: NounFinder) -> Iterator[Row]:
    for note in notes:
        ((_, nouns),) = finder([note["text"]])
        yield {**note, "spans": [{"start": t.idx, "end": t.idx + len(t)} for t in nouns]}


def write_questions(run: Run) -> Summary:
    """Choose the next questions from all the answers so far."""
    lesson = run.new_lesson(run.source, run.attributes)
    lesson.learn(mentions_of(run.answers, run.lexicon))
    lesson.read_more(_READ_MORE)
    questions = lesson.ask(run.settings.corrections.questions)
    # A question has no labels of its own, so one that was passed over is never taken for an answer.
    rows = [
        mention_row(question, number, {"predicted": guess})
        for number, (question, guess) in enumerate(
            zip(questions, lesson.guess(questions), strict=True), 1
        )
    ]
    save_jsonl(path := run.work / QUESTIONS_FILE, rows)
    run.new_folder("asked")
    answered = sum(len(row["spans"]) for row in run.answers)
    counts = {"Mentions answered so far": answered, "Next questions": len(rows)}
    return {"counts": counts, "notices": [f"The questions are in {path}."]}


def mention_row(mention: Mention, number: int, fields: Row) -> Row:
    """A row for one mention, with its whole note, in which it is to be read."""
    note, given = mention.note, mention.span
    place = {"start": given["start"], "end": given["end"]}
    span = {**place, "label": given.get("label", DEFAULT_LABEL), **fields}
    ids = {"id": f"{note['id']}#{number}", "note_id": note["id"]}
    return {**ids, "text": note["text"], "spans": [span]}
