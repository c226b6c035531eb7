"""The steps in order. Each reads the working folder, and adds a folder with its summary."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, NamedTuple

from .inputs import CORRECTIONS_FILE, INPUTS_FILE, checksum
from .workspace import Run, Summary


class _Step(NamedTuple):
    """`function` is imported only when it runs, as the first two steps need no PyTorch."""

    folder: str
    function: str
    reads_answers: bool = False

    @property
    def is_unlabelled(self) -> bool:
        return self.function.startswith("unlabelled.")

    def do(self, run: Run) -> Summary:
        module, _, name = self.function.rpartition(".")
        return getattr(import_module(f".{module}", __package__), name)(run)


STEPS = {
    "notes": _Step("notes", "asking.sample_mentions"),
    "questions": _Step("asked", "asking.write_questions", reads_answers=True),
    "pseudo-data": _Step("pseudo", "unlabelled.pseudo_data.make_pseudo_data"),
    "pretrain": _Step("pretrained", "unlabelled.pretraining.pretrain_source"),
    "search": _Step("search", "unlabelled.threshold_search.find_thresholds"),
    "self-train": _Step("self-trained", "unlabelled.self_training.self_train_source"),
    "choose": _Step("chosen", "unlabelled.stage_choice.choose_stage"),
    "correct": _Step("corrected", "corrections.learn_from_answers", reads_answers=True),
    "report": _Step("reported", "report.write_results", reads_answers=True),
}


def sample_if_needed(run: Run) -> None:
    """Bring the sample of the notes up to date, for a caller that asks its own questions."""
    if run.summary("notes").get("read") != _what_it_reads(STEPS["notes"], run):
        list(run_through(run, "notes"))


def run_through(run: Run, last: str) -> Iterator[str]:
    """Do a step, after any earlier one whose inputs have changed. Yields what to tell the user."""
    for name, step in STEPS.items():
        read = _what_it_reads(step, run)
        earlier = run.summary(step.folder)
        # Only answers are a reason to skip a step.
        is_stale = earlier.get("read") != read or earlier.get("skipped") and not run.answers
        if is_stale or name == last:
            if step.is_unlabelled and _skips_unlabelled(run, name):
                run.new_folder(step.folder)
                found: Summary = {"skipped": True}
            else:
                found = step.do(run)
            summary: Summary = {"counts": {}, "notices": [], **found, "read": read}
            run.save_summary(step.folder, summary)
            yield from (f"{what}: {count:,}" for what, count in summary["counts"].items())
            yield from summary["notices"]
            if name == last and summary.get("skipped"):
                yield "This step is passed over: the model learns from your answers alone."
        if name == last:
            return


def _what_it_reads(step: _Step, run: Run) -> list[Any]:
    read: list[Any] = [checksum(run.work / INPUTS_FILE)]
    if step.reads_answers:
        read.append(checksum(run.work / CORRECTIONS_FILE))
    if step.folder == "asked":
        read.append(run.settings.corrections.questions)
    return read


def _skips_unlabelled(run: Run, name: str) -> bool:
    """With answers to learn from, the bundled model gains too little to wait for these steps."""
    is_bundled = run.inputs.source == "bundled" and run.settings.data.architecture == "source"
    has_no_data = name != "pseudo-data" and run.summary("pseudo").get("skipped", False)
    return bool(run.answers) and is_bundled or has_no_data
