"""Judge a model with no labels: count its changes, and those that the rule for scopes gives too."""

from functools import cached_property

import numpy as np

from ...types import NEGATED, Row
from ..gated_network import GatedNetwork
from ..mentions import MentionInContext, mentions_of, rows_of
from ..nouns import NounFinder
from ..workspace import Workspace
from .noun_rules import NounRules, supports_scope_rule


class RuleAgreement:
    """Compares models with the source on the user's notes.

    workspace: The working folder.
    notes: Rows with unlabelled `spans`.
    """

    def __init__(self, workspace: Workspace, notes: list[Row]) -> None:
        self._workspace = workspace
        self._mentions = mentions_of(notes, workspace.lexicon)
        self._rows = rows_of(self._mentions)
        self._source_labels = self._negation_labels(workspace.source)

    def count_changes(self, model: GatedNetwork) -> dict[str, int]:
        """Count the labels in which a model differs from the source.

        model: One of the stages.
        RETURNS: How many labels have `changed`, and how many of the changes are `defended`, which
            means that the rule gives the new label too.
        """
        labels = self._negation_labels(model)
        changed = 0
        defended = 0
        for index in np.flatnonzero(labels != self._source_labels):
            changed += 1
            if self._rule_label(self._mentions[index]) == bool(labels[index]):
                defended += 1
        # No rule defends a change in another attribute, so those count against a model. They are
        # slow to count, and cannot matter to a model that has no defended change.
        if defended:
            changed += self._count_other_changes(model)
        return {"changed": changed, "defended": defended}

    def _negation_labels(self, model: GatedNetwork) -> np.ndarray:
        return self._workspace.predict(model, self._rows, [NEGATED]).ravel()

    def _count_other_changes(self, model: GatedNetwork) -> int:
        workspace = self._workspace
        others = [name for name in workspace.attributes if name != NEGATED]
        if not others:
            return 0
        after = workspace.predict(model, self._rows, others)
        before = workspace.predict(workspace.source, self._rows, others)
        return int(np.count_nonzero(after != before))

    @cached_property
    def _noun_finder(self) -> NounFinder:
        return NounFinder(self._workspace.lexicon.language, self._workspace.inputs.tagger)

    def _rule_label(self, mention: MentionInContext) -> bool | None:
        """The label that the rule for scopes gives to a mention's last word, if it gives one."""
        lexicon = self._workspace.lexicon
        if not supports_scope_rule(lexicon.language):
            return None
        doc, nouns = next(self._noun_finder([mention.sentence]))
        start, end = mention.context.mentions[0]
        words = doc.char_span(start, end, alignment_mode="expand")
        if not words:
            return None
        # The last word counts as a noun, whatever the tagger says.
        last = words[-1].i
        noun_indices = sorted({last, *(noun.i for noun in nouns)})
        rules = NounRules(doc, [doc[index] for index in noun_indices], lexicon)
        return rules.scope_labels().get(last)
