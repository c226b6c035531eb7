"""Whether to install the adapted model, and why. The report opens with this."""

from typing import NamedTuple

from .unlabelled.stage_choice import GOLD_CHOOSING, SOURCE, Stage
from .workspace import StepSummary

#: The name of the stage that has learned the answers.
TAUGHT = "taught"


class InstallVerdict(NamedTuple):
    """Advice to the user, in whole sentences.

    advice: What to do. It starts with "Install" only if the taught model has passed its tests.
    reason: The evidence for the advice.
    """

    advice: str
    reason: str


def install_verdict(
    chosen: str, stages: dict[str, Stage], teaching: StepSummary, unlearned: int
) -> InstallVerdict:
    """Advise the user on the model that is packaged.

    chosen: The name of the stage that is packaged.
    stages: Each stage's scores and changes, by name. It is empty if no stage was scored.
    teaching: The summary of `learn_from_answers`.
    unlearned: How many answers the model contradicts, apart from those that another answer
        contradicts too.
    """
    if chosen == TAUGHT:
        return _verdict_on_taught(stages, teaching["held_back"], unlearned)
    if chosen == SOURCE:
        # `learn_from_answers` counts nothing unless there are answers.
        has_answers = bool(teaching["counts"])
        if has_answers:
            cause = "It gives all of your answers already"
        else:
            cause = "The notes gave it nothing that it can defend"
        reason = f"{cause}, so the SOURCE is packaged unchanged."
        return InstallVerdict("Keep the model that you have.", reason)
    stage = stages[chosen]
    reason = (
        f"The {chosen} stage is packaged. A rule for scopes agrees with {stage['defended']} of its "
        f"{stage['changed']} changes."
    )
    return InstallVerdict("Use the adapted model if its changes look right to you.", reason)


def _verdict_on_taught(
    stages: dict[str, Stage], held_back: dict[str, int] | None, unlearned: int
) -> InstallVerdict:
    if unlearned:
        reason = f"It still contradicts {unlearned:,} of your answers. Check those, and add more."
        return InstallVerdict("The model has not learned all of your corrections.", reason)
    if not held_back:
        reason = "It gives your answers. Correct mentions in more notes, so that some can test it."
        return InstallVerdict("The taught model is untested.", reason)
    reason = (
        f"It gives your answers. Of {held_back['mentions']:,} answered mentions that were held "
        f"back at first, the source had {held_back['before']:,} wrong, and the model that had "
        f"learned the others had {held_back['after']:,}."
    )
    if held_back["after"] > held_back["before"]:
        return InstallVerdict("The taught model is not yet better. Answer more questions.", reason)
    if _is_worse_on_gold(stages):
        return InstallVerdict("The taught model does worse on your gold labels.", reason)
    return InstallVerdict("Install the taught model.", reason)


def _is_worse_on_gold(stages: dict[str, Stage]) -> bool:
    if not stages or GOLD_CHOOSING not in stages[TAUGHT]["scores"]:
        return False
    before = stages[SOURCE]["scores"][GOLD_CHOOSING]
    after = stages[TAUGHT]["scores"][GOLD_CHOOSING]
    return after["accuracy"] < before["accuracy"]
