"""Whether to install the adapted model, and why."""

from typing import NamedTuple

from .unlabelled.stage_choice import GOLD_CHOOSING, SOURCE
from .workspace import Summary

TAUGHT = "taught"


class Verdict(NamedTuple):
    advice: str
    reason: str


def verdict_of(chosen: str, stages: Summary, taught: Summary, unlearned: int) -> Verdict:
    """The report's opening words.

    chosen: the stage that is packaged.
    stages: each stage's scores and changes.
    taught: the summary of learning from the answers.
    unlearned: how many answers the model contradicts that no other answer does.
    """
    if chosen == TAUGHT:
        return _of_taught(stages, taught["held_back"], unlearned)
    if chosen == SOURCE:
        why = "The notes gave it nothing that it can defend"
        if taught["counts"]:
            why = "It gives all of your answers already"
        return Verdict(
            "Keep the model that you have.", f"{why}, so the SOURCE is packaged unchanged."
        )
    stage = stages[chosen]
    agreed = f"A rule for scopes agrees with {stage['defended']} of its {stage['changed']} changes."
    advice = "Use the adapted model if its changes look right to you."
    return Verdict(advice, f"The {chosen} stage is packaged. {agreed}")


def _of_taught(stages: Summary, held_back: dict[str, int] | None, unlearned: int) -> Verdict:
    if unlearned:
        reason = f"It still contradicts {unlearned:,} of your answers. Check those, and add more."
        return Verdict("The model has not learned all of your corrections.", reason)
    if not held_back:
        reason = "It gives your answers. Correct mentions in more notes, so that some can test it."
        return Verdict("The taught model is untested.", reason)
    reason = (
        f"It gives your answers. Of {held_back['mentions']:,} answered mentions that were held "
        f"back at first, the source had {held_back['before']:,} wrong, and the model that had "
        f"learned the others had {held_back['after']:,}."
    )
    if held_back["after"] > held_back["before"]:
        return Verdict("The taught model is not yet better. Answer more questions.", reason)
    if stages and GOLD_CHOOSING in stages[TAUGHT]["scores"]:
        before, after = (stages[name]["scores"][GOLD_CHOOSING] for name in (SOURCE, TAUGHT))
        if after["accuracy"] < before["accuracy"]:
            return Verdict("The taught model does worse on your gold labels.", reason)
    return Verdict("Install the taught model.", reason)
