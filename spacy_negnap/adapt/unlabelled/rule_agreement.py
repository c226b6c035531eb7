"""With no labels, a changed label is defended only if the rule for scopes gives it too."""

from functools import cached_property

import numpy as np

from ...text.lines import WRAP
from ...types import NEGATED, Row
from ..mentions import Mention, mentions_of, rows_of
from ..nouns import NounFinder
from ..quick_learner import Model
from ..workspace import Run
from .noun_rules import Sentence, knows_scopes


class Defence:
    """Compares models with the source on `notes`, which are rows with unlabelled spans."""

    def __init__(self, run: Run, notes: list[Row]) -> None:
        self._run, self._mentions = run, mentions_of(notes, run.lexicon)
        self._notes = rows_of(self._mentions)
        self._before = self._labels(run.source, [NEGATED])[:, 0]

    def _labels(self, model: Model, attributes: list[str]) -> np.ndarray:
        return self._run.holds(self._run.scores(model, self._notes, attributes))

    def of(self, model: Model) -> dict[str, int]:
        """How many labels a model has `changed`, and how many of the changes are `defended`."""
        run, after = self._run, self._labels(model, [NEGATED])[:, 0]
        flips = np.flatnonzero(after != self._before)
        changed = len(flips)
        defended = sum(self._rule_label(self._mentions[i]) == bool(after[i]) for i in flips)
        others = [name for name in run.attributes if name != NEGATED]
        # No rule defends a change in another attribute. Counting them is slow, so it comes last.
        if defended and others:
            changed += int((self._labels(model, others) != self._labels(run.source, others)).sum())
        return {"changed": changed, "defended": defended}

    @cached_property
    def _nouns(self) -> NounFinder:
        return NounFinder(self._run.lexicon.language, self._run.inputs.tagger)

    def _rule_label(self, mention: Mention) -> bool | None:
        """What the rule for scopes says of a mention's last word, if anything."""
        if not knows_scopes(self._run.lexicon.language):
            return None
        ((doc, nouns),) = self._nouns([mention.context.text.replace(WRAP, " ")])
        start, end = mention.context.mentions[0]
        words = doc.char_span(start, end, alignment_mode="expand")
        if not words:
            return None
        last = words[-1].i
        tokens = [doc[index] for index in sorted({last, *(noun.i for noun in nouns)})]
        return Sentence(doc, tokens, self._run.lexicon).scope_labels().get(last)
