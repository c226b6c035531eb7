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
from ..ml.mention.items import TrainingItem, labelled_item
from ..pipeline.loader import ASSERTION_FACTORY, NEGATION_FACTORY
from ..types import ATTRIBUTES, NEGATED, Row
from .hard_examples import HardExamples, piece_count
from .loop import fit
from .mention_items import TEACHER_SCORES, fine_tune, placed_contexts
from .processes import map_parts


def train_classifier(
    corpus: Path,
    encoder: str,
    *,
    batch_size: int,
    candidates: int,
    seed: int,
    workers: int = 1,
    **settings: Any,
) -> Language:
    """It decides all five attributes if the rows label them, and else negation.

    Each step trains on the hardest `batch_size` of `candidates` times as many examples.
    `settings` are those of `fit`.
    """
    rows = list(read_rows(corpus))
    labelled = {name for row in rows for span in row.get("spans", ()) for name in span}
    lacking = [attribute for attribute in ATTRIBUTES if attribute not in labelled]
    if lacking and labelled.intersection(ATTRIBUTES) - {NEGATED}:
        message = f"{corpus}: no span has {', '.join(lacking)}, so only negation is trained."
        warnings.warn(f"{message} Add rows that have them.", NegnapWarning, stacklevel=2)
    factory = NEGATION_FACTORY if lacking else ASSERTION_FACTORY
    nlp = spacy.blank(DEFAULT_LANGUAGE)
    classifier: Any = nlp.add_pipe(factory, config={"model": {"encoder": encoder}})
    torch.manual_seed(seed)
    classifier.network.add_attributes(classifier.attributes)
    classifier.adopt_language()
    items = [item for item in items_of(rows, classifier.attributes, workers) if any(item.targets)]
    settings |= {"batch_size": batch_size * candidates, "seed": seed, "title": "Training"}
    network = classifier.network
    if candidates > 1:
        hardest = HardExamples(network, batch_size, seed)

        def losses(batch: list[TrainingItem]) -> dict[str, torch.Tensor]:
            return {"labels": network(hardest(batch))}

        fit(network, items, losses, length=piece_count(network), **settings)
    else:
        fine_tune(network, items, workers=workers, **settings)
    return nlp


def items_of(
    rows: Iterable[Row], attributes: Sequence[str], workers: int = 1
) -> list[TrainingItem]:
    """Every context, each read in its row's language. A mention with no labels has no targets."""
    return map_parts(partial(_items_of, attributes), rows, workers)


def _items_of(attributes: Sequence[str], rows: list[Row]) -> list[TrainingItem]:
    items = []
    for row in rows:
        lexicon = default_lexicon(row.get("language", DEFAULT_LANGUAGE))
        # With the gate off a model also learns text that has no cue.
        for placed in placed_contexts(row, lexicon, gate=False):
            item = labelled_item(placed, row["spans"], attributes)
            for targets, index in zip(item.targets, placed.mention_indices, strict=True):
                scores = row["spans"][index].get(TEACHER_SCORES, {})
                for attribute in targets.keys() & scores.keys():
                    targets[attribute] = targets[attribute]._replace(label=scores[attribute])
            items.append(item)
    return items
