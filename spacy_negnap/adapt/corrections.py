"""The step that trains a model on the answers, and tests it on some that are held back at first."""

import random
from collections.abc import Sequence

from ..ml.mention.one_pass import OnePassNetwork
from ..types import Row
from .answers import answered_values
from .augmentation import with_corrected_wordings, with_nearest_words
from .examples import written_examples
from .gated_network import GatedNetwork
from .mentions import count_spans, mentions_of
from .note_groups import split_by_note
from .note_sample import NoteSample
from .quick_learner import QuickLearner
from .student import add_student
from .trainer import Trainer
from .unlabelled.stage_choice import chosen_model
from .work_files import CORRECTED_FOLDER
from .workspace import StepSummary, Workspace

# The answers are split into this many parts, of which one is held back for the test.
_PARTS = 5
# A part with more than this share of the corrections is too much to hold back.
_MOST_HELD_BACK = 0.5
# How many more mentions with a corrected wording are read, from the notes and the written examples.
_MORE_FROM_NOTES = 400
_MORE_FROM_EXAMPLES = 150
# A small set of notes lacks most wordings, so the written examples fill the pool up to this many
# times the config's `replay`.
_POOL_PER_REPLAYED = 4


def learn_from_answers(workspace: Workspace) -> StepSummary:
    """Train a model on the answers and save its network, unless no answer is a correction.

    workspace: A working folder whose earlier steps are done.
    RETURNS: The summary. If a model was trained, the summary has its `gate`, and the result of the
        test as `held_back`, which is None if no answers could be held back.
    """
    folder = workspace.new_folder(CORRECTED_FOLDER)
    answers = workspace.without_gold(workspace.answers)
    # If the steps in `unlabelled` chose a trained copy, that copy serves as the source from here.
    source = chosen_model(workspace)

    notices = []
    repeats = count_spans(workspace.answers) - count_spans(answers)
    if repeats:
        notices.append(f"{repeats:,} answers repeat a sentence of the gold file: not trained on.")
    values = answered_values(answers)
    attributes = []
    for name in workspace.attributes:
        if name in source.network.attributes or True in values.get(name, ()):
            attributes.append(name)
        else:
            notices.append(f"No answer has `{name}` true yet, so the model does not get it.")

    counts = {"Mentions answered": count_spans(answers)} if answers else {}
    correction_count = int(workspace.is_wrong(source, answers).any(axis=1).sum())
    if not correction_count:
        return {"counts": counts, "notices": notices}
    counts["Of those, corrections"] = correction_count

    model, held_back = _train(workspace, workspace.new_learner(source, attributes), answers)
    model.network.to_disk(folder)
    return {"counts": counts, "notices": notices, "gate": model.gate, "held_back": held_back}


def was_taught(workspace: Workspace) -> bool:
    """Whether `learn_from_answers` has trained a model.

    workspace: The working folder.
    """
    return "gate" in workspace.summary(CORRECTED_FOLDER)


def final_model(workspace: Workspace) -> GatedNetwork:
    """Load the model to package: the taught one, or else the one that teaching would start from.

    workspace: A working folder in which `learn_from_answers` has run.
    """
    if not was_taught(workspace):
        return chosen_model(workspace)
    gate = workspace.summary(CORRECTED_FOLDER)["gate"]
    return GatedNetwork(workspace.load_network(CORRECTED_FOLDER), gate)


def _train(
    workspace: Workspace, learner: QuickLearner, answers: list[Row]
) -> tuple[GatedNetwork, dict[str, int] | None]:
    """Train on most of the answers, test on the rest, and then train on them all.

    RETURNS: The model, and what `_test` gave if any answers were held back.
    """
    settings = workspace.settings.corrections
    examples = _shuffled_examples(workspace)
    shortfall = max(0, _POOL_PER_REPLAYED * settings.replay - len(learner.pool))
    learner.pool.add(mentions_of(examples.rows[:shortfall], workspace.lexicon)[:shortfall])

    held_back = _choose_held_back(workspace, learner.source, answers)
    _learn_and_widen_pool(learner, [row for row in answers if row not in held_back], examples)
    trainer = Trainer(learner, settings)
    trainer.fit()

    test_result = None
    if held_back:
        test_result = _test(workspace, learner.source, trainer.trial_model(), answers, held_back)
        _learn_and_widen_pool(learner, answers, examples)
    # The second fit also undoes unwanted changes, so it runs even if nothing was held back.
    trainer.fit()
    model = trainer.finish()
    if isinstance(model.network, OnePassNetwork):
        add_student(model.network, learner)
    return model, test_result


def _shuffled_examples(workspace: Workspace) -> NoteSample:
    rows = written_examples(workspace.lexicon.language.code).training
    return NoteSample(random.Random(workspace.seed).sample(rows, len(rows)), workspace.lexicon)


def _learn_and_widen_pool(
    learner: QuickLearner, answers: Sequence[Row], examples: NoteSample
) -> None:
    """Give the quick learner the answers, and then more mentions that the answers bear on."""
    learner.learn(mentions_of(answers, learner.notes.lexicon))
    learner.read_more(_MORE_FROM_NOTES)
    learner.read_more(_MORE_FROM_EXAMPLES, examples)
    learner.pool.add(with_corrected_wordings(learner, random.Random(learner.seed)))
    learner.pool.add(with_nearest_words(learner, random.Random(learner.seed)))


def _choose_held_back(workspace: Workspace, source: GatedNetwork, answers: list[Row]) -> list[Row]:
    """Choose the part of the answers whose share of the corrections is nearest to 1 / `_PARTS`.

    Nothing is held back if every part has either none of the corrections or most of them.
    """
    total = workspace.is_wrong(source, answers).sum()
    best_part: list[Row] = []
    best_distance = float("inf")
    for part in split_by_note(answers, _PARTS, workspace.seed):
        share = workspace.is_wrong(source, part).sum() / total
        distance = abs(share - 1 / _PARTS)
        if 0 < share <= _MOST_HELD_BACK and distance < best_distance:
            best_part = part
            best_distance = distance
    return best_part


def _test(
    workspace: Workspace,
    source: GatedNetwork,
    trained: GatedNetwork,
    answers: list[Row],
    held_back: list[Row],
) -> dict[str, int]:
    """Count the held-back `mentions`, and those that are wrong `before` and `after` training."""
    # Only the attributes with corrections count. Training holds the others to the source's labels.
    is_corrected_attribute = workspace.is_wrong(source, answers).any(axis=0)

    def count_wrong(model: GatedNetwork) -> int:
        is_wrong = workspace.is_wrong(model, held_back)[:, is_corrected_attribute]
        return int(is_wrong.any(axis=1).sum())

    return {
        "mentions": count_spans(held_back),
        "before": count_wrong(source),
        "after": count_wrong(trained),
    }
