"""What the steps that use no labels train on, and start from."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import srsly

from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import to_items
from ...training.repeats import OverlapIndex
from ...types import NEGATED, Row
from ..examples import written_rows
from ..workspace import Run
from .items import anchored, unlabelled_items

PSEUDO_FOLDER, PSEUDO_FILE, TARGETS_FILE = "pseudo", "pseudo.jsonl", "targets.jsonl"
MARKER_SOURCE = f"{PSEUDO_FOLDER}/marker-source"

T = TypeVar("T")


class Material:
    """A run's pseudo data, once that step is done, and the bundled examples."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.written, self.check = written_rows(run.lexicon.language.code)

    @cached_property
    def reserved(self) -> OverlapIndex:
        """The texts that models are scored on, which must not be trained on."""
        return OverlapIndex(row["text"] for row in [*self._run.gold, *self.check])

    @cached_property
    def start(self) -> MentionNetwork:
        """What training starts from: the source with no student, or its marker copy."""
        if (self._run.work / MARKER_SOURCE).is_dir():
            return self._run.network(MARKER_SOURCE)
        network = self._run.source.network.clone()
        network.mark_updated()
        return network

    @cached_property
    def pseudo(self) -> list[Row]:
        """The sampled sentences, with the nouns that the rule has labelled."""
        return self._rows(PSEUDO_FILE)

    @cached_property
    def targets(self) -> list[Row]:
        """The sampled notes, with their mentions."""
        return self._rows(TARGETS_FILE)

    def _rows(self, name: str) -> list[Row]:
        return list(srsly.read_jsonl(self._run.work / PSEUDO_FOLDER / name))

    @cached_property
    def near_cues(self) -> list[TrainingItem]:
        """The contexts of the mentions that a cue could negate, which may be trained on."""
        items = self._unreserved(unlabelled_items(self.targets, self._run.lexicon, gate=True))
        return self.sample(items, self._run.settings.data.sentences)

    def _unreserved(self, items: Sequence[TrainingItem]) -> list[TrainingItem]:
        return [item for item in items if item.context.text not in self.reserved]

    def sample(self, items: Sequence[T], count: int, draw: int = 0) -> list[T]:
        """Up to `count` of the items, by the run's seed. Another `draw` gives others."""
        return random.Random(self._run.seed + draw).sample(list(items), min(count, len(items)))

    def replayed(self, count: int, *, draw: int) -> list[TrainingItem]:
        """Up to `count` of the bundled examples, with their labels."""
        rows = self.sample(self.written, count, draw)
        items = to_items(rows, self._run.lexicon, self.start.attributes, gate=False)
        return self.sample(self._unreserved(items), count)

    def keeping_other_attributes(self, items: Sequence[TrainingItem]) -> list[TrainingItem]:
        """The items, which now also ask that attributes other than negation stay as they are."""
        others = [name for name in self.start.attributes if name != NEGATED]
        return anchored(self.start, items, others)
