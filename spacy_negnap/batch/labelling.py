"""The second step: labelling batches of notes. Of the three steps, only this one runs a model."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace

from .batches import Batch
from .errors import NOTHING_TO_LABEL, UnresumableError
from .label_settings import LabelSettings, ModelFacts
from .labeller import shared_labeller
from .summary import JobSummary
from .workers import label_in_this_process, label_in_workers


def label_batches(
    batches: Iterable[Batch], settings: LabelSettings, summary: JobSummary, workers: int = 1
) -> Generator[Batch, None, None]:
    """Find and label the mentions of each batch, and count the batch in the summary.

    batches: The batches to label. A few are read ahead, to keep the model busy.
    settings: The model, and where mentions come from.
    summary: The counts so far, which are brought up to date before each batch is given.
    workers: How many processes label notes. With 1, this process does.
    YIELDS: Each batch in order, with its labelled `notes` and its `tally`.
    """
    if workers == 1:
        labelled = label_in_this_process(batches, settings)
    else:
        labelled = label_in_workers(batches, settings, workers)
    with closing(labelled):
        for batch in labelled:
            tally = summary.tally(batch)
            summary.add(tally)
            yield replace(batch, tally=tally)

    # Any note may bring spans of its own, so only the end shows that none did.
    totals = summary.totals
    if totals["without_mentions"] and not totals["with_spans"] and not totals["mentions"]:
        _check_that_mentions_were_sought(settings)


def describe_model(settings: LabelSettings) -> ModelFacts:
    """Load the model in this process, and give what a writer may need to know of it.

    settings: The model, and where mentions come from.
    """
    labeller = shared_labeller(settings)
    return ModelFacts(labeller.threshold, labeller.language, labeller.finds_mentions)


def _check_that_mentions_were_sought(settings: LabelSettings) -> None:
    if settings.finds_mentions:
        return
    # The user's own pipeline may set entities.
    if settings.model and describe_model(settings).finds_mentions:
        return
    raise UnresumableError(NOTHING_TO_LABEL)
