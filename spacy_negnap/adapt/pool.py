"""The mentions that the source has read, with what it made of each."""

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
from .mentions import Mention, by_sentence
from .similarity import Similarity

_SENTENCES_AT_ONCE = 512


class Readings(NamedTuple):
    """A row for each mention: each attribute's calibrated log-odds, and what the heads read."""

    log_odds: np.ndarray
    summaries: np.ndarray


def read_mentions(network: MentionNetwork, contexts: Sequence[Context]) -> Readings:
    """Run a network, without its student, on contexts of one mention each."""
    log_odds = np.zeros((len(contexts), len(network.attributes)), np.float32)
    summaries = np.zeros((len(contexts), 3 * network.width), np.float16)
    # The runtime puts texts of one length together.
    sentences = sorted(by_sentence(contexts), key=lambda pair: len(pair[0].text))
    for batch in minibatch(sentences, _SENTENCES_AT_ONCE):
        places = [place for _, its_places in batch for place in its_places]
        joined = [context for context, _ in batch]
        log_odds[places], summaries[places] = network.log_odds_and_summaries(joined)
    return Readings(log_odds, summaries)


class Pool:
    """Distinct mentions, each known by its place. Those of the notes come first.

    network: the source.
    mentions: a sample of the notes' mentions, repeats included.
    cache: a file that keeps the sample's readings between commands. It holds patient data.
    """

    def __init__(
        self, network: MentionNetwork, mentions: Sequence[Mention], cache: Path | None = None
    ) -> None:
        self.network = network
        self.mentions: list[Mention] = []
        self._places: dict[Context, int] = {}
        self._places_by_span: dict[tuple[str, int, int], set[int]] = defaultdict(set)
        self._register(mentions)
        contexts = [mention.context for mention in self.mentions]
        if cache and cache.is_file():
            readings = Readings(**safetensors.numpy.load(cache.read_bytes()))
        else:
            readings = read_mentions(network, contexts)
            if cache:
                write_whole(cache, safetensors.numpy.save(readings._asdict()))
        #: The source's log-odds, with a column for each of its attributes.
        self.log_odds = readings.log_odds
        self.similarity = Similarity(network.encoder, contexts, readings.summaries)

    def __len__(self) -> int:
        return len(self.mentions)

    def __contains__(self, mention: Mention) -> bool:
        return mention.context in self._places

    def _register(self, mentions: Sequence[Mention]) -> list[Context]:
        new = []
        for mention in mentions:
            if mention not in self:
                self._places[mention.context] = len(self.mentions)
                self.mentions.append(mention)
                new.append(mention.context)
            self._places_by_span[mention.key].add(self._places[mention.context])
        return new

    def places_of(self, mention: Mention) -> list[int]:
        """A span has several in a very long sentence, whose window depends on the other spans."""
        return sorted(self._places_by_span[mention.key])

    def add(self, mentions: Sequence[Mention]) -> list[int]:
        """The places of some mentions. Those that are new are read first."""
        if new := self._register(mentions):
            readings = read_mentions(self.network, new)
            self.log_odds = np.concatenate([self.log_odds, readings.log_odds])
            self.similarity.add(new, readings.summaries)
        return [self._places[mention.context] for mention in mentions]
