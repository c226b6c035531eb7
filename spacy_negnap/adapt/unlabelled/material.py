"""What the steps that use no labels train on, and start from."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import srsly

from ...ml.mention.items import Item
from ...ml.mention.network import MentionNetwork
from ...training.mention_data.overlap import OverlapIndex
from ...training.mention_items import to_items
from ...types import NEGATED, Row
from ..examples import written_rows
from ..run import Run
from .items import anchored, unlabelled_items


class Material:
    """A run's pseudo data, once that step is done, and the bundled examples."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.written, self.check = written_rows(run.lexicon.language.code)

    @cached_property
    def reserved(self) -> OverlapIndex:
        return OverlapIndex(row["text"] for row in [*self._run.gold, *self.check])

    @cached_property
    def start(self) -> MentionNetwork:
        """What training starts from: the source with no student, or its marker copy."""
        if (self._run.work / "pseudo/marker-source").is_dir():
            return self._run.network("pseudo/marker-source")
        network = self._run.source.network.clone()
        network.mark_updated()
        return network

    @cached_property
    def targets(self) -> list[Row]:
        """The sampled notes, with their mentions."""
        return self.rows("targets.jsonl")

    def rows(self, name: str) -> list[Row]:
        return list(srsly.read_jsonl(self._run.work / "pseudo" / name))

    @cached_property
    def near_cues(self) -> list[Item]:
        """The contexts of the mentions that a cue could negate, which may be trained on."""
        items = self.unreserved(unlabelled_items(self.targets, self._run.lexicon, gate=True))
        return self.sample(items, self._run.settings.data.sentences)

    def unreserved(self, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if item.context.text not in self.reserved]

    def sample(self, items: Sequence[Any], count: int, round_: int = 0) -> list[Any]:
        return random.Random(self._run.seed + round_).sample(list(items), min(count, len(items)))

    def replayed(self, count: int, round_: int) -> list[Item]:
        rows = self.sample(self.written, count, round_)
        items = to_items(rows, self._run.lexicon, self.start.attributes, gate=False)
        return self.sample(self.unreserved(items), count)

    def keeping_other_attributes(self, items: Sequence[Item]) -> list[Item]:
        return anchored(self.start, items, [a for a in self.start.attributes if a != NEGATED])
