"""The step that learns from the answers, and tests itself on some that it holds back."""

import random
from collections.abc import Sequence

from ..ml.mention.one_pass import OnePassNetwork
from ..types import Row
from .answers import answered_attributes, split_by_note
from .augmentation import with_corrected_wordings, with_nearest_words
from .examples import written_rows
from .mentions import mentions_of
from .note_sample import Notes
from .quick_learner import Lesson, Model
from .student import add_student
from .trainer import Learner
from .unlabelled.stage_choice import chosen_model
from .workspace import Run, Summary

FOLDER = "corrected"
# One of this many parts of the answers is held back until the model has been tested on it.
_PARTS = 5
# How many more mentions with a changing wording are read, from the notes and from our examples.
_MORE_FROM_NOTES, _MORE_FROM_EXAMPLES = 400, 150
# Our examples fill the pool up to this many times `replay`. Few notes leave most wordings out.
_POOL_PER_REPLAYED = 4


def learn_from_answers(run: Run) -> Summary:
    """The summary has `gate` and `held_back` if a model was trained, which is then in `FOLDER`."""
    folder, answers = run.new_folder(FOLDER), run.apart_from_gold(run.answers)
    start, notices = chosen_model(run), []
    if repeats := _count(run.answers) - _count(answers):
        notices.append(f"{repeats:,} answers repeat a sentence of the gold file: not trained on.")
    values, attributes = answered_attributes(answers), []
    for name in run.attributes:
        if name in start.network.attributes or True in values.get(name, ()):
            attributes.append(name)
        else:
            notices.append(f"No answer has `{name}` true yet, so the model does not get it.")
    counts = {"Mentions answered": _count(answers)} if answers else {}
    corrections = int(run.is_wrong(start, answers).any(axis=1).sum())
    if not corrections:
        return {"counts": counts, "notices": notices}

    lesson = run.new_lesson(start, attributes)
    model, held_back = _teach(run, lesson, answers)
    model.network.to_disk(folder)
    counts["Of those, corrections"] = corrections
    return {"counts": counts, "notices": notices, "gate": model.gate, "held_back": held_back}


def final_model(run: Run) -> Model:
    summary = run.summary(FOLDER)
    return Model(run.network(FOLDER), summary["gate"]) if "gate" in summary else chosen_model(run)


def _teach(run: Run, lesson: Lesson, answers: list[Row]) -> tuple[Model, dict[str, int] | None]:
    """The model, and how many held-back mentions were wrong before and after the first training."""
    examples = Notes(_shuffled(written_rows(run.lexicon.language.code)[0], run.seed), run.lexicon)
    lacking = max(0, _POOL_PER_REPLAYED * run.settings.corrections.replay - len(lesson.pool))
    lesson.pool.add(mentions_of(examples.rows[:lacking], run.lexicon)[:lacking])

    def study(rows: Sequence[Row]) -> None:
        lesson.learn(mentions_of(rows, run.lexicon))
        lesson.read_more(_MORE_FROM_NOTES)
        lesson.read_more(_MORE_FROM_EXAMPLES, examples)
        lesson.pool.add(with_corrected_wordings(lesson, random.Random(run.seed)))
        lesson.pool.add(with_nearest_words(lesson, random.Random(run.seed)))

    held = _held_back(run, lesson.source, answers)
    study([row for row in answers if row not in held])
    learner = Learner(lesson, run.settings.corrections)
    learner.fit()
    held_back = None
    if held:
        first = learner.trial()
        # Only the attributes that are being taught count. The others are held to the source.
        is_corrected = run.is_wrong(lesson.source, answers).any(axis=0)
        before, after = (
            int(run.is_wrong(model, held)[:, is_corrected].any(axis=1).sum())
            for model in (lesson.source, first)
        )
        held_back = {"mentions": _count(held), "before": before, "after": after}
        study(answers)
    learner.fit()
    model = learner.finish()
    if isinstance(model.network, OnePassNetwork):
        add_student(model.network, lesson)
    return model, held_back


def _held_back(run: Run, start: Model, answers: list[Row]) -> list[Row]:
    """The part that comes nearest to its share of the corrections, if it has some and not most."""
    total = run.is_wrong(start, answers).sum()
    parts = split_by_note(answers, _PARTS, run.seed)
    shares = [run.is_wrong(start, part).sum() / total for part in parts]
    best = min(range(len(parts)), key=lambda index: abs((shares[index] or 1) - 1 / _PARTS))
    return parts[best] if 0 < shares[best] <= 0.5 else []


def _count(rows: Sequence[Row]) -> int:
    return sum(len(row["spans"]) for row in rows)


def _shuffled(rows: Sequence[Row], seed: int) -> list[Row]:
    return random.Random(seed).sample(rows, len(rows))
