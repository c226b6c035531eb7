"""Train a scope transformer.

The bundled model is made in steps: large teachers are trained, they label more sentences (see
`scope_teachers.py`), and a small model is trained on the gold examples and on those labels.
"""

from collections.abc import Iterable

import spacy

from ..errors import NegnapError
from ..ml.devices import default_device
from ..ml.scope.cells import word_count
from ..ml.scope.one_pass import OnePassScope
from ..ml.scope.transformer import ScopeTransformer
from ..training.loop import fit
from .scope_data.examples import ScopeExample
from .scope_pipelines import as_network_input

_BATCH_SIZE = 16
_BATCH_SIZE_WITH_SILVER = 32


def new_network(encoder: str, *, decoder: str, one_pass: bool) -> ScopeTransformer:
    """Make an untrained network.

    encoder: A Hugging Face encoder's name or folder.
    decoder: "crf" to decode a scope as a whole, or "tokens" to decide each word alone.
    one_pass: Whether to make a `OnePassScope`, and not one that finds cues in a pass of its own.
    """
    network_class = OnePassScope if one_pass else ScopeTransformer
    return network_class.from_pretrained(encoder, decoder=decoder)


def train_transformer(
    network: ScopeTransformer,
    gold: Iterable[ScopeExample],
    silver: Iterable[ScopeExample] = (),
    *,
    gold_repeats: int = 2,
    dropout: bool = True,
    epochs: int,
    learn_rate: float,
    seed: int = 0,
) -> None:
    """Train a network in place, on the GPU if one is in use.

    network: A new network, or a trained one to train further.
    gold: The examples whose labels are trusted. At least one must have a negation.
    silver: Examples that a teacher labelled.
    gold_repeats: How many times an epoch each gold example is shown if there are silver ones,
        which are usually many more.
    dropout: Whether to keep the encoder's dropout on.
    epochs: Passes over the examples.
    learn_rate: The encoder's highest learning rate.
    seed: Decides the batches, the dropout and the first weights of new heads.
    """
    network.to(default_device())
    gold_sentences = as_network_input(network, gold)
    silver_sentences = as_network_input(network, silver)
    if not any(sentence.negations for sentence in gold_sentences):
        raise NegnapError("The training data has no negations. Give annotated *SEM columns.")
    # A one-pass network learns its cue phrases from the gold examples alone.
    if isinstance(network, OnePassScope):
        network.prepared(gold_sentences, spacy.Vocab())
    else:
        network.prepared(gold_sentences + silver_sentences, spacy.Vocab())
    if not dropout:
        network.encoder.module.switch_off_dropout()

    instances = network.training_instances(gold_sentences)
    batch_size = _BATCH_SIZE
    if silver_sentences:
        instances = instances * gold_repeats + network.training_instances(silver_sentences)
        batch_size = _BATCH_SIZE_WITH_SILVER
    fit(
        network,
        instances,
        lambda batch: {"loss": network(batch)},
        length=word_count,
        epochs=epochs,
        batch_size=batch_size,
        learn_rate=learn_rate,
        seed=seed,
        title="Training scopes",
    )
