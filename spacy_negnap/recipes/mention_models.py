"""How the bundled classifiers are trained: on rows that were cut from notes, in any language."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import spacy
import torch
from spacy.language import Language

from ..errors import NegnapWarning
from ..formats import read_rows
from ..lang import DEFAULT_LANGUAGE
from ..lexicon import default_lexicon
from ..ml.mention.cue_head import Target
from ..ml.mention.items import TrainingItem, labelled_item
from ..pipeline.loader import ASSERTION_FACTORY, NEGATION_FACTORY, classifier_of
from ..training.checkpoints import Checkpoint
from ..training.hard_examples import HardExamples, piece_count
from ..training.loop import fit
from ..training.mention_items import fine_tune, placed_contexts
from ..types import ATTRIBUTES, NEGATED, Row
from .mention_data.teacher_labels import TEACHER_SCORES
from .processes import map_parts


def train_classifier(
    corpus: Path,
    encoder: str,
    *,
    epochs: int,
    batch_size: int,
    candidates: int,
    learn_rate: float,
    seed: int,
    workers: int = 1,
    checkpoint: Checkpoint | None = None,
) -> Language:
    """Train a classifier of all five attributes if the corpus labels them, and else of negation.

    corpus: A file of labelled mentions, such as `negnap corpus mix` writes.
    encoder: A Hugging Face name or folder, or a saved component's folder to go on from.
    epochs: The number of passes over the corpus.
    batch_size: The number of contexts that each step trains on.
    candidates: Each step picks its contexts as the hardest of this many times `batch_size`.
    learn_rate: The highest learning rate.
    seed: The seed for the new heads, the batches and dropout.
    workers: The number of processes that find the contexts. If `candidates` is 1, they also
        prepare the batches.
    checkpoint: Where the training is saved now and then, and resumed from.
    RETURNS: A pipeline whose only component is the classifier.
    """
    rows = list(read_rows(corpus))
    factory = _choose_factory(rows, corpus)
    nlp = spacy.blank(DEFAULT_LANGUAGE)
    nlp.add_pipe(factory, config={"model": {"encoder": encoder}})
    classifier = classifier_of(nlp)
    torch.manual_seed(seed)
    classifier.network.add_attributes(classifier.attributes)
    classifier.adopt_language()
    network = classifier.network
    items = [item for item in items_of(rows, classifier.attributes, workers) if any(item.targets)]

    settings: dict[str, Any] = {
        "epochs": epochs,
        "batch_size": batch_size * candidates,
        "learn_rate": learn_rate,
        "seed": seed,
        "title": "Training",
        "checkpoint": checkpoint,
    }
    if candidates > 1:
        pick_hardest = HardExamples(network, batch_size, seed)

        def losses(offered: list[TrainingItem]) -> dict[str, torch.Tensor]:
            return {"labels": network(pick_hardest(offered))}

        fit(network, items, losses, length=piece_count(network), **settings)
    else:
        fine_tune(network, items, workers=workers, **settings)
    return nlp


def _choose_factory(rows: list[Row], corpus: Path) -> str:
    """The component that the rows' labels can train. Warns if that leaves labels unused."""
    fields: set[str] = set()
    for row in rows:
        for span in row.get("spans", ()):
            fields.update(span)
    lacking = [attribute for attribute in ATTRIBUTES if attribute not in fields]
    if not lacking:
        return ASSERTION_FACTORY
    if any(attribute in fields for attribute in ATTRIBUTES if attribute != NEGATED):
        message = f"{corpus}: no span has {', '.join(lacking)}, so only negation is trained."
        warnings.warn(f"{message} Add rows that have them.", NegnapWarning, stacklevel=3)
    return NEGATION_FACTORY


def items_of(
    rows: Iterable[Row], attributes: Sequence[str], workers: int = 1
) -> list[TrainingItem]:
    """Make a training item of every context, even one whose mentions have no labels.

    rows: Texts with `spans`. A row that names a `language` is read with that language's lexicon.
    attributes: The attributes whose labels are taken.
    workers: The number of processes that share the work.
    """
    return map_parts(partial(_items_of_part, attributes), rows, workers)


def _items_of_part(attributes: Sequence[str], rows: list[Row]) -> list[TrainingItem]:
    items = []
    for row in rows:
        lexicon = default_lexicon(row.get("language", DEFAULT_LANGUAGE))
        # With the gate off a model also learns text that has no cue.
        for placed in placed_contexts(row, lexicon, gate=False):
            item = labelled_item(placed, row["spans"], attributes)
            for targets, index in zip(item.targets, placed.mention_indices, strict=True):
                _use_teacher_scores(targets, row["spans"][index])
            items.append(item)
    return items


def _use_teacher_scores(targets: dict[str, Target], span: Row) -> None:
    """Where a teacher gave a span's label, train on the teacher's score and not on 0 or 1."""
    for attribute, score in span.get(TEACHER_SCORES, {}).items():
        if attribute in targets:
            targets[attribute] = targets[attribute]._replace(label=score)
