"""The comparison's sources: models that know one corpus alone, and read no tags or layout."""

import random
from pathlib import Path

import spacy
import torch

from ...adapt.unlabelled.items import negation_labels
from ...adapt.unlabelled.marker_source import without_tags
from ...datasets.corpora import read_maccrobat, split_chia
from ...lexicon import default_lexicon
from ...ml.devices import default_device
from ...ml.mention.items import TrainingItem
from ...ml.mention.one_pass import OnePassNetwork
from ...pipeline.loader import NEGATION_FACTORY, classifier_of
from ...scoring.mentions import MentionScore
from ...training.mention_items import fine_tune, to_items
from ...training.negation_labellers import model_labeller, score_rows
from ...types import NEGATED, Row

# The sources are small, so that two cores can repeat the comparison with several seeds.
_LAYERS = 3
_CONTEXTS_OF_EACH_KIND = 500
# One epoch leaves the Chia source weak. The MACCROBAT source is meant to be strong on its own
# corpus, and sure of itself.
_EPOCHS = {"chia": 1, "maccrobat": 4}


def train_source(corpus: str, data: Path, encoder: str, output: Path) -> MentionScore:
    """Train a source, and save it as a pipeline.

    corpus: "chia" or "maccrobat".
    data: The folder of public corpora.
    encoder: The folder or the name of a Hugging Face encoder, whose first layers are used.
    output: The folder for the pipeline, which is made if it is missing.
    RETURNS: The source's score on held-out documents of its own corpus.
    """
    train, held_out = _documents(corpus, data)
    torch.manual_seed(0)
    network = without_tags(OnePassNetwork.from_pretrained(encoder))
    network.encoder.keep_first_layers(_LAYERS)
    fine_tune(
        network.to(default_device()),
        _balanced_items(train),
        epochs=_EPOCHS[corpus],
        batch_size=16,
        learn_rate=2e-4,
        seed=0,
        title="Source",
    )

    nlp = spacy.blank(default_lexicon().language.code)
    nlp.add_pipe(NEGATION_FACTORY)
    classifier = classifier_of(nlp)
    classifier.network = network
    output.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(output)
    return score_rows(model_labeller(classifier), held_out)


def _documents(corpus: str, data: Path) -> tuple[list[Row], list[Row]]:
    """A corpus's documents for training, and those that are held out."""
    if corpus == "maccrobat":
        return list(read_maccrobat(data, "train")), list(read_maccrobat(data, "dev"))
    return split_chia(data)


def _balanced_items(rows: list[Row]) -> list[TrainingItem]:
    """Draw contexts with a negated mention, as many others with a cue, and a quarter with none."""
    negated = []
    with_cue = []
    without_cue = []
    for item in to_items(rows, default_lexicon(), [NEGATED], gate=False):
        if any(negation_labels(item)):
            negated.append(item)
        elif any(item.context.candidates):
            with_cue.append(item)
        else:
            without_cue.append(item)

    rng = random.Random(0)

    def sample(items: list[TrainingItem], most: int) -> list[TrainingItem]:
        return rng.sample(items, min(most, len(items)))

    return [
        *sample(negated, _CONTEXTS_OF_EACH_KIND),
        *sample(with_cue, _CONTEXTS_OF_EACH_KIND),
        *sample(without_cue, _CONTEXTS_OF_EACH_KIND // 4),
    ]
