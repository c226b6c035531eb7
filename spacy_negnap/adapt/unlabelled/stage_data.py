"""The data and the network that the steps with no labels start from."""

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
from ..examples import written_examples
from ..work_files import MARKER_SOURCE_FOLDER, PSEUDO_FILE, UNLABELLED_FILE
from ..workspace import Workspace
from .items import unlabelled_items, with_present_scores

_DrawnT = TypeVar("_DrawnT")


class StageData:
    """The written examples, and what `make_pseudo_data` has saved, which is read when first needed.

    workspace: The working folder.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.written = written_examples(workspace.lexicon.language.code)

    @cached_property
    def reserved(self) -> OverlapIndex:
        """The texts that models are scored on, which must not be trained on."""
        return OverlapIndex(row["text"] for row in [*self._workspace.gold, *self.written.check])

    @cached_property
    def source(self) -> MentionNetwork:
        """The network that training starts from: the source with no student, or its marker copy."""
        if (self._workspace.folder / MARKER_SOURCE_FOLDER).is_dir():
            return self._workspace.load_network(MARKER_SOURCE_FOLDER)
        network = self._workspace.source.network.clone()
        # A network that is marked as updated drops its student.
        network.mark_updated()
        return network

    @cached_property
    def rule_labelled_rows(self) -> list[Row]:
        """The sampled sentences, with the nouns that the rule has labelled."""
        return list(srsly.read_jsonl(self._workspace.folder / PSEUDO_FILE))

    @cached_property
    def unlabelled_rows(self) -> list[Row]:
        """The sampled notes, with their mentions."""
        return list(srsly.read_jsonl(self._workspace.folder / UNLABELLED_FILE))

    @cached_property
    def items_with_cues(self) -> list[TrainingItem]:
        """A sample of the unlabelled mentions that a cue could negate. None is reserved."""
        items = unlabelled_items(self.unlabelled_rows, self._workspace.lexicon, gate=True)
        return self.sample(self._unreserved(items), self._workspace.settings.data.sentences)

    def _unreserved(self, items: Sequence[TrainingItem]) -> list[TrainingItem]:
        return [item for item in items if item.context.text not in self.reserved]

    def sample(self, population: Sequence[_DrawnT], most: int, draw: int = 0) -> list[_DrawnT]:
        """Draw without replacement. The same arguments always give the same sample.

        population: What to draw from.
        most: How many to draw, unless the population is smaller.
        draw: Is added to the run's seed, so that another value gives another sample.
        """
        rng = random.Random(self._workspace.seed + draw)
        return rng.sample(population, min(most, len(population)))

    def replayed(self, most: int, *, draw: int) -> list[TrainingItem]:
        """Draw some of the written examples, with their labels, to mix into training.

        most: The most items to give.
        draw: As for `sample`.
        """
        rows = self.sample(self.written.training, most, draw)
        items = to_items(rows, self._workspace.lexicon, self.source.attributes, gate=False)
        return self.sample(self._unreserved(items), most)

    def holding_other_attributes(self, items: Sequence[TrainingItem]) -> list[TrainingItem]:
        """Add targets that keep every attribute but negation at the source's scores.

        items: The items to train on.
        """
        others = [name for name in self.source.attributes if name != NEGATED]
        return with_present_scores(self.source, items, others)
