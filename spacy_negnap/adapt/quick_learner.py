"""The loop of questions and answers. Nothing here trains a network or needs PyTorch."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..formats.rows import gold_labels
from ..ml.mention.network import MentionNetwork
from ..types import NEGATED, OTHER_SENSE
from .changes import Change, group_changes
from .gaussian_process import NEAR, SUREST, Belief, QuickLearner
from .mentions import Mention
from .note_sample import Notes
from .pool import Pool
from .questions import choose_questions
from .wordings import Wording, shared_wordings

# The source reads this much of the notes before the first question, in about ten seconds.
_CHARACTERS_READ = 250_000
# The log-odds of an attribute that the source lacks, and the most for a mention that is gated.
_UNTAUGHT, _GATED = -2.0, -1.0
# The quick learner's time grows with the cube of this. The network learns from every answer.
_MOST_ANSWERS = 600
_FOUND_PER_WORDING = 75
# What a wording that corrections share adds to the likeness of two mentions that have it, and
# what it adds again if both have it near.
_BY_WORDING, _BY_NEAR_WORDING = 20.0, 50.0
_RIVAL_WORDINGS = 2
_STEM_LENGTH = 6
# An attribute that the source lacks gets questions as if it had been corrected this often.
_NEW_ATTRIBUTE_SHARE = 10
# With this many corrections that share no wording, and this share of all, a policy is a loose one.
_LOOSE_CORRECTIONS, _LOOSE_SHARE = 5, 0.2


class Model(NamedTuple):
    """A network, and whether it calls a mention negated only where a cue could negate it."""

    network: MentionNetwork
    gate: bool = True


class Lesson:
    """What the answers so far imply for the notes, and what to ask next.

    source: the model to be taught.
    notes: the notes to ask about.
    attributes: those to ask about. The source may lack some.
    seed: for the choice among equally good questions.
    cache: a file in which `Pool` keeps its readings.
    """

    def __init__(
        self,
        source: Model,
        notes: Notes,
        attributes: Sequence[str],
        *,
        seed: int = 0,
        cache: Path | None = None,
    ) -> None:
        self.source, self.notes, self.attributes, self.seed = source, notes, list(attributes), seed
        self.pool = Pool(source.network, notes.first(_CHARACTERS_READ), cache)
        self._sample_size = len(self.pool)
        #: The labels that were given, by place in the pool.
        self.answers: dict[int, dict[str, bool]] = {}
        #: For each attribute, the wordings that its corrections share.
        self.wordings: dict[str, list[Wording]] = {}
        self._beliefs: dict[str, Belief] = {}
        self._searched: set[tuple[Notes, Wording]] = set()

    def learn(self, answers: Sequence[Mention]) -> None:
        """Take these in place of any earlier answers. Their labels are on their spans.

        Of two answers about the same words in the same sentence, the later one counts.
        """
        self.answers = {}
        self.pool.add(answers)
        for answer in answers:
            if labels := gold_labels(answer.span, self.attributes):
                for place in self.pool.places_of(answer):
                    self.answers.setdefault(place, {}).update(labels)
        self.wordings = {name: self._corrected_wordings(name) for name in self.attributes}
        self._beliefs = {}

    def _corrected_wordings(self, attribute: str) -> list[Wording]:
        """Those that corrections share. They are how a few examples state a rule."""
        contexts, said = [m.context for m in self.pool.mentions], self.prior(attribute) > 0
        corrections = self.corrections(attribute)
        # What was read later was read for its wording, which would then look common.
        sample = sorted({*range(self._sample_size), *corrections})
        everyone = [contexts[place] for place in sample]
        found: list[Wording] = []
        for label in (False, True):
            if corrected := [contexts[place] for place in corrections if said[place] == label]:
                alike = [contexts[place] for place in sample if said[place] == label]
                # Is "as needed for pain" about "as needed" or "pain"? Later answers will tell.
                for _ in range(_RIVAL_WORDINGS):
                    shared = shared_wordings(corrected, alike, out_of=everyone, besides=found)
                    found += [wording for wording, _ in shared]
        return list(dict.fromkeys(found))

    def prior(self, attribute: str) -> np.ndarray:
        """The source's log-odds for each mention of the pool, as far as they are trusted."""
        known = self.source.network.attributes
        if attribute not in known:
            return np.full(len(self.pool), _UNTAUGHT)
        log_odds = self.pool.log_odds[:, known.index(attribute)].clip(-SUREST, SUREST)
        if attribute == NEGATED and self.source.gate:
            is_gated = [not mention.context.candidates[0] for mention in self.pool.mentions]
            return np.where(is_gated, log_odds.clip(max=_GATED), log_odds)
        return log_odds

    def corrections(self, attribute: str) -> list[int]:
        """The places of the answers that contradict the source."""
        said = self.prior(attribute) > 0
        given = self.answers.items()
        return [p for p, labels in given if labels.get(attribute, said[p]) != said[p]]

    def is_loose(self, attribute: str) -> bool:
        """Whether its corrections come in so many wordings that there must be more to find."""
        corrections = self.corrections(attribute)
        unworded = int((~self.beliefs[attribute].wordings[corrections].any(axis=1)).sum())
        return unworded >= max(_LOOSE_CORRECTIONS, _LOOSE_SHARE * len(corrections))

    @property
    def beliefs(self) -> Mapping[str, Belief]:
        """For each attribute, what the quick learner thinks of every mention of the pool."""
        if not self._beliefs or len(self._beliefs[self.attributes[0]].log_odds) < len(self.pool):
            fitted = {name: self._fitted_answers(name) for name in self.attributes}
            answered = sorted({place for places in fitted.values() for place in places})
            likeness = self.pool.similarity.between(np.arange(len(self.pool)), answered)
            self._beliefs = {
                name: self._belief(name, places, likeness[:, np.searchsorted(answered, places)])
                for name, places in fitted.items()
            }
        return self._beliefs

    def _fitted_answers(self, attribute: str) -> list[int]:
        latest = [place for place in reversed(self.answers) if attribute in self.answers[place]]
        return sorted([*dict.fromkeys([*self.corrections(attribute), *latest])][:_MOST_ANSWERS])

    def _belief(self, attribute: str, places: list[int], likeness: np.ndarray) -> Belief:
        """`likeness` has a row for each mention of the pool, and a column for each of `places`."""
        wordings = self._wording_features(attribute)
        likeness = likeness + wordings @ wordings[places].T
        prior = self.prior(attribute)
        labels = np.array([self.answers[place][attribute] for place in places], float)
        learner = QuickLearner.fit(likeness[places], prior[places], labels)
        # For each mention and answer: whether the answer corrects the label that the mention has.
        corrects = ((prior[places] > 0) != labels) & ((prior[:, None] > 0) != labels)
        is_unworded = ~wordings[places].any(axis=1)
        nearness = (likeness * corrects).max(axis=1, initial=0)
        to_unworded = (likeness * corrects * is_unworded).max(axis=1, initial=0)
        return Belief(*learner.predict(likeness, prior), wordings, nearness, to_unworded)

    def _wording_features(self, attribute: str) -> np.ndarray:
        """Two columns for each wording: who has it, and who has it as near as a correction does."""
        corrections, columns = self.corrections(attribute), []
        for wording in self.wordings.get(attribute, []):
            distances = np.array([wording.distance(m.context) for m in self.pool.mentions])
            if attribute == OTHER_SENSE:
                holders = [place for place in corrections if np.isfinite(distances[place])]
                distances[~self._have_term_of(holders)] = np.inf
            has_it = np.isfinite(distances)
            reach = np.max(distances[corrections], where=has_it[corrections], initial=0)
            columns += [has_it * _BY_WORDING**0.5, (distances <= reach) * _BY_NEAR_WORDING**0.5]
        return np.array(columns, np.float32).reshape(-1, len(self.pool)).T

    def _have_term_of(self, places: Sequence[int]) -> np.ndarray:
        """For each mention, whether it starts as one at these places does.

        A sense belongs to a term: "ST" gives "depression" another, and leaves "MI" as it is.
        """
        stems = [mention.parts[1].lower()[:_STEM_LENGTH] for mention in self.pool.mentions]
        return np.isin(stems, [stems[place] for place in places])

    def expected(self, attribute: str) -> np.ndarray:
        """The quick learner's label for each mention. Only one near a correction can change."""
        belief = self.beliefs[attribute]
        return np.where(belief.nearness >= NEAR, belief.log_odds, self.prior(attribute)) > 0

    def _source_labels(self) -> np.ndarray:
        return np.stack([self.prior(name) > 0 for name in self.attributes], axis=1)

    def _labels(self) -> np.ndarray:
        """A row for each mention of the pool: the answer, or else the quick learner's label."""
        expected = [self.expected(name) for name in self.attributes]
        labels = np.stack(expected, axis=1)
        for place, given in self.answers.items():
            labels[place, [self.attributes.index(name) for name in given]] = list(given.values())
        return labels

    def guess(self, mentions: Sequence[Mention]) -> list[dict[str, bool]]:
        """The labels that the answers so far lead it to expect."""
        places = self.pool.add(mentions)
        return [dict(zip(self.attributes, r, strict=True)) for r in self._labels()[places].tolist()]

    def changes(self, *, with_answers: bool = False) -> list[Change]:
        """What the answers change in the mentions that have been read."""
        before, after = self._source_labels(), self._labels()
        if not with_answers:
            after[list(self.answers)] = before[list(self.answers)]
        return group_changes(self.pool.mentions, self.attributes, before, after)

    def read_more(self, most: int, others: Notes | None = None) -> None:
        """Read up to `most` more mentions that have a wording which corrections share.

        They come from `others`, or else from the part of the notes that has not been read.
        """
        notes = others or self.notes
        found: list[Mention] = []
        for wording in chain.from_iterable(self.wordings.values()):
            if len(found) < most and (notes, wording) not in self._searched:
                self._searched.add((notes, wording))
                unread = (m for m in notes.search(wording.phrase) if m not in self.pool)
                found += islice(unread, min(_FOUND_PER_WORDING, most - len(found)))
        self.pool.add(found)

    def ask(self, count: int, passed: Iterable[Mention] = ()) -> list[Mention]:
        """Up to `count` mentions that have no answer, the most useful first, and none `passed`."""
        closed = self.pool.add(list(passed))
        shares = self._shares()
        # An earlier answer leaves a mention open if it says nothing of a new attribute.
        new = {name for name in shares if name not in self.source.network.attributes}
        closed += [place for place, labels in self.answers.items() if new <= labels.keys()]
        is_open = np.ones(len(self.pool), bool)
        is_open[closed] = False
        rng = np.random.default_rng([self.seed, len(self.answers)])
        places = choose_questions(self.pool.similarity, self.beliefs, shares, is_open, count, rng)
        return [self.pool.mentions[place] for place in places]

    def _shares(self) -> dict[str, float]:
        """Questions go where the corrections are, and not to what the answers pass over."""
        answered = {name for labels in self.answers.values() for name in labels}
        shares: dict[str, float] = {}
        for name in self.attributes:
            if name not in self.source.network.attributes:
                shares[name] = _NEW_ATTRIBUTE_SHARE + len(self.corrections(name))
            elif name in answered or not answered:
                shares[name] = 1 + len(self.corrections(name))
        return shares
