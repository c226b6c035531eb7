"""New sentences made from parts of two, since the notes hold few of a wording that is taught."""

import random
import re
from collections.abc import Container, Iterator
from itertools import compress

from .mentions import Mention, mentions_of
from .quick_learner import Lesson
from .wordings import AFTER, BEFORE, ITSELF, Wording

_BEFORE, _MENTION, _AFTER = _PARTS = range(3)
# The parts that can be swapped while a wording on each side stays.
_SWAPS: dict[str, list[tuple[int, ...]]] = {
    BEFORE: [(_MENTION,), (_MENTION, _AFTER)],
    ITSELF: [(_BEFORE, _AFTER)],
    AFTER: [(_MENTION,), (_BEFORE, _MENTION)],
}
_PER_WORDING, _MOST_WITH_WORDINGS = 200, 450
_INSERTED_SHARE = 0.6
_PER_CORRECTION, _MOST_WITH_NEAREST = 25, 300
# The fewest and the most that are kept on each side.
_NEAREST_WORDS = 1, 4
_WORD_BEFORE, _WORD_AFTER = re.compile(r"\S+\s*"), re.compile(r"\s*\S+")
_PER_CHANGE, _MOST_CHANGED = 20, 1000


def with_corrected_wordings(lesson: Lesson, rng: random.Random) -> list[Mention]:
    """Each wording that corrections share, with other mentions or in other sentences."""
    made: list[Mention] = []
    count = sum(map(len, lesson.wordings.values()))
    for attribute, wordings in lesson.wordings.items():
        is_changed = lesson.expected(attribute) != (lesson.prior(attribute) > 0)
        is_changed[lesson.corrections(attribute)] = True
        changed = list(compress(lesson.pool.mentions, is_changed))
        for wording in wordings:
            having = [mention for mention in changed if wording.is_in(mention.context)]
            for _ in range(min(_PER_WORDING, _MOST_WITH_WORDINGS // count)):
                other = rng.choice(lesson.pool.mentions)
                if wording.side != ITSELF and rng.random() < _INSERTED_SHARE:
                    made += _with_wording(other, wording, lesson)
                else:
                    taken = rng.choice(_SWAPS[wording.side])
                    made += _cross(rng.choice(having), other, taken, lesson)
    return made


def with_nearest_words(lesson: Lesson, rng: random.Random) -> list[Mention]:
    """Each correction of a new attribute, with its nearest words alone, in other sentences.

    A new head has only a few true mentions to go by, and would learn their whole sentences.
    """
    new = [name for name in lesson.attributes if name not in lesson.source.network.attributes]
    corrected = [lesson.pool.mentions[place] for name in new for place in lesson.corrections(name)]
    made: list[Mention] = []
    for _ in range(min(_MOST_WITH_NEAREST, _PER_CORRECTION * len(corrected))):
        before, words, after = rng.choice(corrected).parts
        near_before = "".join(_WORD_BEFORE.findall(before)[-rng.randint(*_NEAREST_WORDS) :])
        near_after = "".join(_WORD_AFTER.findall(after)[: rng.randint(*_NEAREST_WORDS)])
        other = rng.choice(lesson.pool.mentions)
        before, after = other.parts[_BEFORE] + near_before, near_after + other.parts[_AFTER]
        made += _made(before, words, after, other.context.section, lesson)
    return made


def around_changes(lesson: Lesson, rng: random.Random) -> list[Mention]:
    """Any one or two parts of a changed mention's sentence, with the rest from any other."""
    changed = [m for change in lesson.changes(with_answers=True) for m in change.mentions]
    made: list[Mention] = []
    for _ in range(min(_MOST_CHANGED, _PER_CHANGE * len(changed))):
        taken = rng.sample(_PARTS, rng.choice((1, 1, 2)))
        made += _cross(rng.choice(changed), rng.choice(lesson.pool.mentions), taken, lesson)
    return made


def _cross(
    one: Mention, other: Mention, taken: Container[int], lesson: Lesson
) -> Iterator[Mention]:
    """The sentence of `one`, with the parts that are `taken` from that of `other`."""
    before, words, after = ((other if part in taken else one).parts[part] for part in _PARTS)
    return _made(before, words, after, (other if _BEFORE in taken else one).context.section, lesson)


def _with_wording(mention: Mention, wording: Wording, lesson: Lesson) -> Iterator[Mention]:
    """The mention's own sentence, with the wording put right beside it."""
    before, words, after = mention.parts
    if wording.side == BEFORE:
        before = f"{before}{wording.phrase} "
    else:
        after = f" {wording.phrase}{after}"
    return _made(before, words, after, mention.context.section, lesson)


def _made(
    before: str, words: str, after: str, section: str | None, lesson: Lesson
) -> Iterator[Mention]:
    span = {"start": len(before), "end": len(before) + len(words)}
    row = {"text": before + words + after, "spans": [span]}
    for mention in mentions_of([row], lesson.notes.lexicon):
        yield mention._replace(context=mention.context._replace(section=section))
