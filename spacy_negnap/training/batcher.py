"""A batcher for `spacy train`."""

import random
from collections.abc import Iterable, Iterator

from spacy.training import Example
from spacy.util import minibatch

from ..errors import explain_missing_training_library

# `spacy train` resolves the batcher early, so a missing PyTorch is first noticed here.
with explain_missing_training_library():
    from .loop import length_batches


def batch_by_length(size: int, buffer: int, examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Cut examples into shuffled batches, each of about one length.

    spaCy's own batchers give such batches in order of length.

    size: The number of examples in a batch.
    buffer: How many examples are read before they are cut into batches.
    examples: One epoch's examples.
    """
    for buffered in minibatch(examples, buffer):
        # `spacy train` seeds the global generator, so the batches depend on the config's seed.
        rng = random.Random(random.random())
        yield from length_batches(buffered, size, len, rng)
