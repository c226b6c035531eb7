"""The comparison's sources: models that know one corpus alone, and read no tags or layout."""

import random
from pathlib import Path

import spacy
import torch

from ...adapt.unlabelled.items import negation_labels
from ...adapt.unlabelled.marker_source import without_tags
from ...adapt.unlabelled.stage_choice import model_labeller, score_rows
from ...datasets.corpora import read_maccrobat, split_chia
from ...lexicon import default_lexicon
from ...ml.devices import default_device
from ...ml.mention.items import TrainingItem
from ...ml.mention.one_pass import OnePassNetwork
from ...pipeline.loader import NEGATION_FACTORY
from ...scoring.mentions import MentionScore
from ...training.mention_items import fine_tune, to_items
from ...types import NEGATED, Row

# So that two cores can repeat the comparison with several seeds.
_LAYERS = 3
_CONTEXTS_OF_EACH_KIND = 500
# One pass leaves the first weak. The second is to be strong at home, and sure of itself.
_EPOCHS = {"chia": 1, "maccrobat": 4}


def train_source(corpus: str, data: Path, encoder: str, output: Path) -> MentionScore:
    """Returns its score on held-out documents of its own corpus."""
    train, held_out = _documents(corpus, data)
    torch.manual_seed(0)
    network = without_tags(OnePassNetwork.from_pretrained(encoder))
    network.encoder.keep_first_layers(_LAYERS)
    settings = {"epochs": _EPOCHS[corpus], "batch_size": 16, "learn_rate": 2e-4, "seed": 0}
    fine_tune(network.to(default_device()), _balanced(train), title="Source", **settings)
    nlp = spacy.blank(default_lexicon().language.code)
    classifier = nlp.add_pipe(NEGATION_FACTORY)
    classifier.network = network  # type: ignore[attr-defined]
    output.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(output)
    return score_rows(model_labeller(classifier), held_out)  # type: ignore[arg-type]


def _documents(corpus: str, data: Path) -> tuple[list[Row], list[Row]]:
    if corpus == "maccrobat":
        return list(read_maccrobat(data, "train")), list(read_maccrobat(data, "dev"))
    return split_chia(data)


def _balanced(rows: list[Row]) -> list[TrainingItem]:
    """Contexts with a negated mention, others with a cue, and a quarter as many with none."""
    kinds: list[list[TrainingItem]] = [[], [], []]
    for item in to_items(rows, default_lexicon(), [NEGATED], gate=False):
        kind = 0 if any(negation_labels(item)) else 1 if any(item.context.candidates) else 2
        kinds[kind].append(item)
    rng, sizes = random.Random(0), [_CONTEXTS_OF_EACH_KIND] * 2 + [_CONTEXTS_OF_EACH_KIND // 4]
    drawn = (rng.sample(kind, min(n, len(kind))) for kind, n in zip(kinds, sizes, strict=True))
    return [item for kind in drawn for item in kind]
