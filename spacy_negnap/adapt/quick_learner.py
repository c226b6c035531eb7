"""The quick learner: what the answers so far imply for other mentions, and what to ask next.

It trains no network and needs no PyTorch. It holds words and hidden states of the notes, so it is
never packaged.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..formats.rows import gold_labels
from ..types import NEGATED
from .belief import MOST_TRUSTED_LOG_ODDS, Belief
from .changes import ChangeGroup, group_changes
from .corrected_wordings import find_corrected_wordings, wording_features
from .gated_network import GatedNetwork
from .gaussian_process import GaussianProcess
from .mentions import Labels, MentionInContext
from .note_sample import NoteSample
from .pool import Pool
from .questions import choose_questions
from .wordings import MentionWording

# The source reads this much of the notes before the first question, in about ten seconds.
_CHARACTERS_READ = 250_000
# The prior log-odds of an attribute that the source lacks.
_NEW_ATTRIBUTE_LOG_ODDS = -2.0
# The highest prior log-odds of negation for a mention that the gate calls not negated.
_GATED_LOG_ODDS = -1.0
# The time to fit grows with the cube of the answers. The network still learns from them all.
_MOST_FITTED_ANSWERS = 600
_MOST_READ_PER_WORDING = 75
# An attribute that the source lacks gets questions as if it had been corrected this many times.
_NEW_ATTRIBUTE_WEIGHT = 10
# An attribute's corrections are varied if at least this many, and this fraction, are isolated.
_VARIED_COUNT = 5
_VARIED_SHARE = 0.2


class QuickLearner:
    """Corrects the source's labels for the mentions that are similar to the user's corrections.

    source: The model to be taught.
    notes: The notes to ask about. The source reads the first of them now.
    attributes: The attributes to ask about. The source may lack some.
    seed: For the choice among equally good questions.
    cache: A file in which the pool keeps the source's output between commands.
    """

    def __init__(
        self,
        source: GatedNetwork,
        notes: NoteSample,
        attributes: Sequence[str],
        *,
        seed: int = 0,
        cache: Path | None = None,
    ) -> None:
        self.source = source
        self.notes = notes
        self.attributes = list(attributes)
        self.seed = seed
        self.pool = Pool(source.network, notes.first(_CHARACTERS_READ), cache)
        #: The labels that the user gave, by the mention's index in the pool.
        self.answers: dict[int, Labels] = {}
        #: For each attribute, the wordings that its corrections share.
        self.wordings: dict[str, list[MentionWording]] = {}
        self._beliefs: dict[str, Belief] = {}
        self._searched: set[tuple[NoteSample, MentionWording]] = set()

    # What the source says

    @property
    def new_attributes(self) -> list[str]:
        """The attributes that the source lacks."""
        return [name for name in self.attributes if name not in self.source.network.attributes]

    def prior(self, attribute: str) -> np.ndarray:
        """The source's log-odds for each mention of the pool, clipped to how far they are trusted.

        attribute: Any attribute. One that the source lacks starts as false everywhere.
        """
        source_attributes = self.source.network.attributes
        if attribute not in source_attributes:
            return np.full(len(self.pool), _NEW_ATTRIBUTE_LOG_ODDS)
        log_odds = self.pool.log_odds[:, source_attributes.index(attribute)]
        log_odds = log_odds.clip(-MOST_TRUSTED_LOG_ODDS, MOST_TRUSTED_LOG_ODDS)
        if attribute == NEGATED and self.source.gate:
            has_cue = [mention.has_negation_cue for mention in self.pool.mentions]
            return np.where(has_cue, log_odds, log_odds.clip(max=_GATED_LOG_ODDS))
        return log_odds

    def source_labels(self, attribute: str) -> np.ndarray:
        """The source's label for each mention of the pool.

        attribute: Any attribute.
        """
        return self.prior(attribute) > 0

    # What the user says

    def learn(self, answers: Sequence[MentionInContext]) -> None:
        """Take all the answers, in place of any that were given before.

        answers: Mentions whose spans have the user's labels. Of two answers about the same words
            in the same sentence, the later one counts.
        """
        self.answers = {}
        self.pool.add(answers)
        for answer in answers:
            labels = gold_labels(answer.span, self.attributes)
            if labels:
                for index in self.pool.indices_of(answer):
                    self.answers.setdefault(index, {}).update(labels)
        self.wordings = {
            name: find_corrected_wordings(
                self.pool, self.corrections(name), self.source_labels(name)
            )
            for name in self.attributes
        }
        self._beliefs = {}

    def corrections(self, attribute: str) -> list[int]:
        """The indices in the pool of the answers that contradict the source.

        attribute: The attribute in which they contradict it.
        """
        source_labels = self.source_labels(attribute)
        return [
            index
            for index, labels in self.answers.items()
            if attribute in labels and labels[attribute] != source_labels[index]
        ]

    def has_varied_corrections(self, attribute: str) -> bool:
        """Whether so many corrections are isolated that there must be more wordings to find.

        A correction is *isolated* if it shares no wording with other corrections.

        attribute: The attribute whose corrections are counted.
        """
        corrections = self.corrections(attribute)
        has_wording = self.beliefs[attribute].has_corrected_wording[corrections]
        isolated = int(np.count_nonzero(~has_wording))
        return isolated >= max(_VARIED_COUNT, _VARIED_SHARE * len(corrections))

    def read_more(self, most: int, notes: NoteSample | None = None) -> None:
        """Add mentions to the pool whose sentences have a wording that corrections share.

        most: The most mentions to add.
        notes: Where to search. None means the notes that are being asked about.
        """
        if notes is None:
            notes = self.notes
        found: list[MentionInContext] = []
        for wording in chain.from_iterable(self.wordings.values()):
            if len(found) >= most or (notes, wording) in self._searched:
                continue
            self._searched.add((notes, wording))
            matches = notes.search(wording.phrase)
            unread = (mention for mention in matches if mention not in self.pool)
            found += islice(unread, min(_MOST_READ_PER_WORDING, most - len(found)))
        self.pool.add(found)

    # What the answers imply

    @property
    def beliefs(self) -> Mapping[str, Belief]:
        """Each attribute's belief. They are fitted again when the answers or the pool change."""
        if not self._beliefs or len(self._beliefs[self.attributes[0]].log_odds) < len(self.pool):
            self._beliefs = self._fit_beliefs()
        return self._beliefs

    def _fit_beliefs(self) -> dict[str, Belief]:
        fitted = {name: self._answers_to_fit(name) for name in self.attributes}
        # Similarities are slow to compute, so they are computed once for all the attributes.
        all_fitted = sorted(set(chain.from_iterable(fitted.values())))
        similarity = self.pool.similarity.between(np.arange(len(self.pool)), all_fitted)
        beliefs = {}
        for name, answered in fitted.items():
            columns = np.searchsorted(all_fitted, answered)
            beliefs[name] = self._fit_belief(name, answered, similarity[:, columns])
        return beliefs

    def _answers_to_fit(self, attribute: str) -> list[int]:
        """If there are too many answers, corrections are taken first, and then the latest."""
        latest = [index for index in reversed(self.answers) if attribute in self.answers[index]]
        by_priority = list(dict.fromkeys([*self.corrections(attribute), *latest]))
        return sorted(by_priority[:_MOST_FITTED_ANSWERS])

    def _fit_belief(self, attribute: str, answered: list[int], similarity: np.ndarray) -> Belief:
        """`similarity` has a row for each mention, and a column for each of `answered`."""
        wordings = self.wordings.get(attribute, [])
        features = wording_features(self.pool, attribute, wordings, self.corrections(attribute))
        similarity = similarity + features @ features[answered].T
        prior = self.prior(attribute)
        labels = np.array([self.answers[index][attribute] for index in answered], bool)
        process = GaussianProcess.fit(similarity[answered], prior[answered], labels.astype(float))

        # An answer can change a mention's label only if the answer is a correction, and the source
        # gave the mention the label that was corrected. Rows are mentions, and columns answers.
        source_labels = prior > 0
        is_correction = source_labels[answered] != labels
        can_change = is_correction & (source_labels[:, None] != labels)
        to_corrections = np.where(can_change, similarity, 0)
        is_isolated = ~features[answered].any(axis=1)
        return Belief(
            log_odds=process.log_odds(similarity, prior),
            explained=process.explained(similarity),
            wording_features=features,
            correction_similarity=to_corrections.max(axis=1, initial=0),
            isolated_correction_similarity=to_corrections[:, is_isolated].max(axis=1, initial=0),
        )

    def expected_labels(self, attribute: str) -> np.ndarray:
        """The label that is expected for each mention. Far from any correction, it is the source's.

        attribute: One of `attributes`.
        """
        belief = self.beliefs[attribute]
        return np.where(belief.is_near_correction, belief.log_odds, self.prior(attribute)) > 0

    def _answered_or_expected(self) -> np.ndarray:
        """The answer or else the expected label, by mention (rows) and attribute (columns)."""
        table = np.stack([self.expected_labels(name) for name in self.attributes], axis=1)
        for index, labels in self.answers.items():
            for name, label in labels.items():
                table[index, self.attributes.index(name)] = label
        return table

    def predict(self, mentions: Sequence[MentionInContext]) -> list[Labels]:
        """Give each mention the user's answer, or else the labels that the answers lead to expect.

        mentions: Any mentions. They are added to the pool.
        """
        indices = self.pool.add(mentions)
        rows = self._answered_or_expected()[indices].tolist()
        return [dict(zip(self.attributes, row, strict=True)) for row in rows]

    def changes(self, *, with_answers: bool = False) -> list[ChangeGroup]:
        """Group the mentions of the pool whose labels the answers change.

        with_answers: Whether the corrections themselves are included.
        """
        before = np.stack([self.source_labels(name) for name in self.attributes], axis=1)
        after = self._answered_or_expected()
        if not with_answers:
            answered = list(self.answers)
            after[answered] = before[answered]
        return group_changes(self.pool.mentions, self.attributes, before, after)

    # What to ask next

    def ask(self, count: int, skipped: Iterable[MentionInContext] = ()) -> list[MentionInContext]:
        """Choose mentions that have no answer yet, with the most useful first.

        count: The most mentions to choose.
        skipped: Mentions that the user has skipped, which are not to be asked about again.
        """
        excluded = self.pool.add(list(skipped))
        # A mention is asked about again if its answer says nothing of a new attribute.
        new_attributes = set(self.new_attributes)
        for index, labels in self.answers.items():
            if new_attributes.issubset(labels):
                excluded.append(index)
        may_ask = np.ones(len(self.pool), bool)
        may_ask[excluded] = False

        rng = np.random.default_rng([self.seed, len(self.answers)])
        weights = self._question_weights()
        indices = choose_questions(self.pool.similarity, self.beliefs, weights, may_ask, count, rng)
        return [self.pool.mentions[index] for index in indices]

    def _question_weights(self) -> dict[str, float]:
        """An attribute gets more questions the more corrections it has.

        If the user answers only about some of the source's attributes, the rest get no questions.
        """
        answered = {name for labels in self.answers.values() for name in labels}
        weights: dict[str, float] = {}
        for name in self.attributes:
            if name in self.new_attributes:
                weights[name] = _NEW_ATTRIBUTE_WEIGHT + len(self.corrections(name))
            elif name in answered or not answered:
                weights[name] = 1 + len(self.corrections(name))
        return weights
