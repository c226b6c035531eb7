"""Make new sentences from the parts of two others, since the notes have few of a taught wording.

A sentence has three parts: the text before the mention, the mention itself, and the text after it.
The new mentions have no labels. The quick learner or the trained network labels them later.
"""

import random
import re
from collections.abc import Container
from itertools import compress

from ..lexicon import Lexicon
from .mentions import MentionInContext, mentions_of
from .quick_learner import QuickLearner
from .wordings import AFTER, BEFORE, ITSELF, SIDES, MentionWording

# For a wording on each side, the sets of parts that can be swapped without losing the wording.
_SWAPS_THAT_KEEP: dict[str, list[tuple[str, ...]]] = {
    BEFORE: [(ITSELF,), (ITSELF, AFTER)],
    ITSELF: [(BEFORE, AFTER)],
    AFTER: [(ITSELF,), (BEFORE, ITSELF)],
}
# How many sentences `with_corrected_wordings` makes, and the share that it makes by insertion.
_PER_WORDING = 200
_MOST_WITH_WORDINGS = 450
_INSERTED_SHARE = 0.6
# How many sentences `with_nearest_words` makes, and the most words that it keeps on each side.
_PER_CORRECTION = 25
_MOST_WITH_NEAREST = 300
_MOST_NEAREST_WORDS = 4
# How many sentences `around_changes` makes.
_PER_CHANGE = 20
_MOST_AROUND_CHANGES = 1000

_WORD_THEN_SPACE = re.compile(r"\S+\s*")
_SPACE_THEN_WORD = re.compile(r"\s*\S+")


def with_corrected_wordings(learner: QuickLearner, rng: random.Random) -> list[MentionInContext]:
    """Put each wording that corrections share with other mentions, or in other sentences.

    learner: A quick learner that has learned the answers.
    rng: Draws the sentences and their parts.
    """
    lexicon = learner.notes.lexicon
    wording_count = sum(len(wordings) for wordings in learner.wordings.values())
    made = []
    for attribute, wordings in learner.wordings.items():
        is_changed = learner.expected_labels(attribute) != learner.source_labels(attribute)
        is_changed[learner.corrections(attribute)] = True
        changed = list(compress(learner.pool.mentions, is_changed))
        for wording in wordings:
            with_wording = [mention for mention in changed if wording.is_in(mention.context)]
            for _ in range(min(_PER_WORDING, _MOST_WITH_WORDINGS // wording_count)):
                other = rng.choice(learner.pool.mentions)
                if wording.side != ITSELF and rng.random() < _INSERTED_SHARE:
                    made += _insert_wording(other, wording, lexicon)
                else:
                    swapped = rng.choice(_SWAPS_THAT_KEEP[wording.side])
                    made += _swap_parts(rng.choice(with_wording), other, swapped, lexicon)
    return made


def with_nearest_words(learner: QuickLearner, rng: random.Random) -> list[MentionInContext]:
    """Put the corrections of new attributes, with only their nearest words, in other sentences.

    The head of a new attribute has only a few true mentions to learn from, and would otherwise
    learn their whole sentences.

    learner: A quick learner that has learned the answers.
    rng: Draws the sentences, and the number of words to keep.
    """
    corrected = []
    for attribute in learner.new_attributes:
        corrected += [learner.pool.mentions[index] for index in learner.corrections(attribute)]

    made = []
    for _ in range(min(_MOST_WITH_NEAREST, _PER_CORRECTION * len(corrected))):
        before, words, after = rng.choice(corrected).parts
        count_before = rng.randint(1, _MOST_NEAREST_WORDS)
        count_after = rng.randint(1, _MOST_NEAREST_WORDS)
        near_before = "".join(_WORD_THEN_SPACE.findall(before)[-count_before:])
        near_after = "".join(_SPACE_THEN_WORD.findall(after)[:count_after])
        other = rng.choice(learner.pool.mentions)
        far_before, _, far_after = other.parts
        made += _new_mention(
            far_before + near_before,
            words,
            near_after + far_after,
            other.context.section,
            learner.notes.lexicon,
        )
    return made


def around_changes(learner: QuickLearner, rng: random.Random) -> list[MentionInContext]:
    """Swap one or two parts of each changed mention's sentence for those of any other sentence.

    learner: A quick learner that has learned the answers.
    rng: Draws the sentences and their parts.
    """
    changed = []
    for group in learner.changes(with_answers=True):
        changed += group.mentions

    made = []
    for _ in range(min(_MOST_AROUND_CHANGES, _PER_CHANGE * len(changed))):
        part_count = rng.choice((1, 1, 2))
        swapped = rng.sample(SIDES, part_count)
        mention = rng.choice(changed)
        other = rng.choice(learner.pool.mentions)
        made += _swap_parts(mention, other, swapped, learner.notes.lexicon)
    return made


def _swap_parts(
    mention: MentionInContext, other: MentionInContext, swapped: Container[str], lexicon: Lexicon
) -> list[MentionInContext]:
    """Copy a mention's sentence, but take the `swapped` parts from the sentence of `other`."""
    before, words, after = mention.parts
    section = mention.context.section
    other_before, other_words, other_after = other.parts
    if BEFORE in swapped:
        before = other_before
        section = other.context.section
    if ITSELF in swapped:
        words = other_words
    if AFTER in swapped:
        after = other_after
    return _new_mention(before, words, after, section, lexicon)


def _insert_wording(
    mention: MentionInContext, wording: MentionWording, lexicon: Lexicon
) -> list[MentionInContext]:
    """Copy a mention's sentence, with the wording right beside the mention."""
    before, words, after = mention.parts
    if wording.side == BEFORE:
        before = f"{before}{wording.phrase} "
    else:
        after = f" {wording.phrase}{after}"
    return _new_mention(before, words, after, mention.context.section, lexicon)


def _new_mention(
    before: str, words: str, after: str, section: str | None, lexicon: Lexicon
) -> list[MentionInContext]:
    """Join three parts into a sentence. The list has its one mention, unless `words` is blank."""
    span = {"start": len(before), "end": len(before) + len(words)}
    row = {"text": before + words + after, "spans": [span]}
    return [
        mention._replace(context=mention.context._replace(section=section))
        for mention in mentions_of([row], lexicon)
    ]
