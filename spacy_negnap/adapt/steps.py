"""The steps in order. Each reads the working folder, and adds a folder with its summary."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import work_files
from .asking import sample_mentions, write_questions
from .inputs import checksum
from .workspace import StepSummary, Workspace

# The later steps import PyTorch, which is slow and may not be installed. So each is imported only
# when it runs.


def _make_pseudo_data(workspace: Workspace) -> StepSummary:
    from .unlabelled.pseudo_data import make_pseudo_data

    return make_pseudo_data(workspace)


def _pretrain_source(workspace: Workspace) -> StepSummary:
    from .unlabelled.pretraining import pretrain_source

    return pretrain_source(workspace)


def _find_thresholds(workspace: Workspace) -> StepSummary:
    from .unlabelled.threshold_search import find_thresholds

    return find_thresholds(workspace)


def _self_train_source(workspace: Workspace) -> StepSummary:
    from .unlabelled.self_training import self_train_source

    return self_train_source(workspace)


def _choose_stage(workspace: Workspace) -> StepSummary:
    from .unlabelled.stage_choice import choose_stage

    return choose_stage(workspace)


def _learn_from_answers(workspace: Workspace) -> StepSummary:
    from .corrections import learn_from_answers

    return learn_from_answers(workspace)


def _write_results(workspace: Workspace) -> StepSummary:
    from .report import write_results

    return write_results(workspace)


class _Step(NamedTuple):
    """One step of the workflow.

    folder: Where in the working folder the step's summary is saved.
    function: Does the step, and gives its summary.
    reads_answers: Whether the step is out of date whenever the answers change.
    """

    folder: str
    function: Callable[[Workspace], StepSummary]
    reads_answers: bool = False


_STEPS = {
    "notes": _Step(work_files.NOTES_FOLDER, sample_mentions),
    "questions": _Step(work_files.ASKED_FOLDER, write_questions, reads_answers=True),
    "pseudo-data": _Step(work_files.PSEUDO_FOLDER, _make_pseudo_data),
    "pretrain": _Step(work_files.PRETRAINED_FOLDER, _pretrain_source),
    "search": _Step(work_files.SEARCH_FOLDER, _find_thresholds),
    "self-train": _Step(work_files.SELF_TRAINED_FOLDER, _self_train_source),
    "choose": _Step(work_files.CHOSEN_FOLDER, _choose_stage),
    "correct": _Step(work_files.CORRECTED_FOLDER, _learn_from_answers, reads_answers=True),
    "report": _Step(work_files.REPORTED_FOLDER, _write_results, reads_answers=True),
}
# The steps that adapt the source with no labels. They may be skipped when there are answers.
_UNLABELLED_STEPS = ("pseudo-data", "pretrain", "search", "self-train", "choose")


def run_through(workspace: Workspace, last: str) -> Iterator[str]:
    """Run a step, after any earlier step that is out of date.

    workspace: The working folder.
    last: The name of the step, such as "questions" or "report". It runs even if it is up to date.
    YIELDS: The lines to show to the user, as each step finishes.
    """
    for name in _STEPS:
        if name == last:
            break
        if _is_out_of_date(workspace, name):
            yield from _messages(_run_step(workspace, name))
    summary = _run_step(workspace, last)
    yield from _messages(summary)
    if summary.get("skipped"):
        yield "This step is passed over: the model learns from your answers alone."


def sample_if_needed(workspace: Workspace) -> None:
    """Bring the sample of the notes up to date, for a caller that asks its own questions.

    workspace: The working folder.
    """
    if _is_out_of_date(workspace, "notes"):
        _run_step(workspace, "notes")


def _run_step(workspace: Workspace, name: str) -> StepSummary:
    step = _STEPS[name]
    fingerprint = _fingerprint(workspace, name)
    if _should_skip(workspace, name):
        workspace.new_folder(step.folder)
        result: StepSummary = {"skipped": True}
    else:
        result = step.function(workspace)
    summary = {"counts": {}, "notices": [], **result, "read": fingerprint}
    workspace.save_summary(step.folder, summary)
    return summary


def _messages(summary: StepSummary) -> list[str]:
    counts = [f"{what}: {count:,}" for what, count in summary["counts"].items()]
    return counts + summary["notices"]


def _is_out_of_date(workspace: Workspace, name: str) -> bool:
    summary = workspace.summary(_STEPS[name].folder)
    if summary.get("skipped") and not workspace.answers:
        # Only a run with answers skips a step, so the answers must have been deleted since.
        return True
    return summary.get("read") != _fingerprint(workspace, name)


def _fingerprint(workspace: Workspace, name: str) -> list[str | int | None]:
    """What a step's result depends on. It is saved in the step's summary as `read`."""
    fingerprint: list[str | int | None] = [checksum(workspace.folder / work_files.INPUTS_FILE)]
    if _STEPS[name].reads_answers:
        fingerprint.append(checksum(workspace.folder / work_files.CORRECTIONS_FILE))
    if name == "questions":
        # `--count` changes this setting without changing the files.
        fingerprint.append(workspace.settings.corrections.questions)
    return fingerprint


def _should_skip(workspace: Workspace, name: str) -> bool:
    if name not in _UNLABELLED_STEPS:
        return False
    # With answers to learn from, the bundled model gains too little to wait for these steps.
    keeps_architecture = workspace.settings.data.architecture == "source"
    if workspace.answers and workspace.inputs.source == "bundled" and keeps_architecture:
        return True
    if name == "pseudo-data":
        return False
    # The other steps have nothing to train on without the pseudo data.
    return workspace.summary(work_files.PSEUDO_FOLDER).get("skipped", False)
