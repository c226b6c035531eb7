"""The pool: the mentions that the source has read, with its output for each."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from spacy.util import minibatch

from ..formats.whole_files import write_whole
from ..ml.mention.network import MentionNetwork
from ..text.contexts import Context
from .mentions import MentionInContext, group_by_sentence
from .similarity import Similarity

_SENTENCES_AT_ONCE = 512


class Readings(NamedTuple):
    """A network's output for some mentions. Each array has a row for each mention.

    log_odds: The calibrated log-odds, with a column for each of the network's attributes.
    summaries: The vector of hidden states that the heads read.
    """

    log_odds: np.ndarray
    summaries: np.ndarray


def read_mentions(network: MentionNetwork, contexts: Sequence[Context]) -> Readings:
    """Run a network on some mentions.

    network: The network. Its student, if it has one, is not used.
    contexts: Contexts with one mention each.
    """
    log_odds = np.zeros((len(contexts), len(network.attributes)), np.float32)
    summaries = np.zeros((len(contexts), 3 * network.width), np.float16)
    # The encoder's runtime batches texts of equal length, so it is faster on sorted sentences.
    sentences = sorted(group_by_sentence(contexts), key=lambda sentence: len(sentence.context.text))
    for batch in minibatch(sentences, _SENTENCES_AT_ONCE):
        indices = [index for sentence in batch for index in sentence.indices]
        joined = [sentence.context for sentence in batch]
        log_odds[indices], summaries[indices] = network.log_odds_and_summaries(joined)
    return Readings(log_odds, summaries)


class Pool:
    """Mentions with distinct contexts, each known by its index. More can be added at the end.

    network: The source's network.
    sample: A random sample of the notes' mentions, which come first. It may have repeats.
    cache: A file that keeps the sample's readings between commands. It holds patient data.
    """

    def __init__(
        self, network: MentionNetwork, sample: Sequence[MentionInContext], cache: Path | None = None
    ) -> None:
        self._network = network
        self.mentions: list[MentionInContext] = []
        self._index_by_context: dict[Context, int] = {}
        self._indices_by_key: dict[tuple[str, int, int], set[int]] = defaultdict(set)
        contexts = self._register(sample)
        #: How many of the mentions are from the random sample.
        self.sample_size = len(contexts)
        readings = _cached_readings(network, contexts, cache)
        #: The source's log-odds, with a column for each of its attributes.
        self.log_odds = readings.log_odds
        self.similarity = Similarity(network.encoder, contexts, readings.summaries)

    def __len__(self) -> int:
        return len(self.mentions)

    def __contains__(self, mention: MentionInContext) -> bool:
        return mention.context in self._index_by_context

    def add(self, mentions: Sequence[MentionInContext]) -> list[int]:
        """Have the source read any of some mentions that are new.

        mentions: Mentions, which may be in the pool already.
        RETURNS: The index of each.
        """
        new_contexts = self._register(mentions)
        if new_contexts:
            readings = read_mentions(self._network, new_contexts)
            self.log_odds = np.concatenate([self.log_odds, readings.log_odds])
            self.similarity.add(new_contexts, readings.summaries)
        return [self._index_by_context[mention.context] for mention in mentions]

    def indices_of(self, mention: MentionInContext) -> list[int]:
        """Find every index at which the pool has a mention's span.

        There is usually one. A very long sentence is read in windows that depend on the note's
        other spans, so there the same span can have several contexts.

        mention: A mention that has been added.
        """
        return sorted(self._indices_by_key[mention.key])

    def _register(self, mentions: Sequence[MentionInContext]) -> list[Context]:
        """Give each mention an index, and return the contexts that had none."""
        new_contexts = []
        for mention in mentions:
            if mention not in self:
                self._index_by_context[mention.context] = len(self.mentions)
                self.mentions.append(mention)
                new_contexts.append(mention.context)
            self._indices_by_key[mention.key].add(self._index_by_context[mention.context])
        return new_contexts


def _cached_readings(
    network: MentionNetwork, contexts: Sequence[Context], cache: Path | None
) -> Readings:
    if cache is not None and cache.is_file():
        tensors = safetensors.numpy.load(cache.read_bytes())
        return Readings(tensors["log_odds"], tensors["summaries"])
    readings = read_mentions(network, contexts)
    if cache is not None:
        write_whole(cache, safetensors.numpy.save(readings._asdict()))
    return readings
