"""Draw a frame, add other sentences and typing noise to it, and parse it into two rows.

A frame is a template of `templates` for a whole example. Its rule's name is the rows' `kind`.
"""

from collections.abc import Iterator, Sequence
from random import Random

from ....formats.markup import parse_markup
from ....types import Row
from ..row_edits import replace_text
from .noise import add_noise
from .rendering import capitalise, render
from .templates import GRAMMAR, Expansion, Template, read_rules

# A kind with more frames has more to teach, but must not crowd out the others. So its weight is
# its number of frames to this power.
_KIND_WEIGHT_POWER = 0.7
_CAPITALISED_CHANCE = 0.8
_SURROUNDED_CHANCE = 0.35
# The chance that another marked sentence is added to a frame with one mention, and with several.
_NEIGHBOUR_CHANCE_FOR_ONE = 0.7
_NEIGHBOUR_CHANCE_FOR_SEVERAL = 0.15


def generate_pairs(
    count: int, *, seed: int, surroundings: Sequence[str] = (), assertion: bool = False
) -> Iterator[tuple[Row, Row]]:
    """Generate pairs of rows with the same mentions, at least one of which changes its label.

    count: The number of pairs.
    seed: The seed for every draw.
    surroundings: Sentences with no negation in them. Some pairs are set among these.
    assertion: Whether to use the frames that label all five attributes. Many of those frames hold
        their contrast within one row, and then the two rows of the pair are the same.
    """
    rng = Random(seed)
    vocabulary = read_rules(GRAMMAR / "vocabulary.txt")
    rules = read_rules(GRAMMAR / "phrases.txt", GRAMMAR / "layout.txt")
    if assertion:
        vocabulary |= read_rules(GRAMMAR / "other_mentions.txt")
        rules |= read_rules(GRAMMAR / "assertion" / "phrases.txt")
        frames_by_kind = read_rules(GRAMMAR / "assertion" / "frames.txt")
    else:
        frames_by_kind = read_rules(*sorted((GRAMMAR / "frames").glob("*.txt")))

    weights = [len(frames) ** _KIND_WEIGHT_POWER for frames in frames_by_kind.values()]
    for kind in rng.choices(list(frames_by_kind), weights, k=count):
        frame = rng.choice(frames_by_kind[kind])
        first, second = _draw_markups(frame, Expansion(rules, vocabulary, rng))
        first, second = add_noise(first, second, rng)
        first, second = _draw_case(first, second, kind, rng)
        before, after = _draw_surroundings(first, second, surroundings, rng)
        yield _to_row(first, kind, before, after), _to_row(second, kind, before, after)


def _draw_markups(frame: Template, expansion: Expansion) -> tuple[str, str]:
    first, second = expansion.expand(frame)
    before, after = _draw_neighbour(first, expansion)
    return render(before + first + after, first=True), render(before + second + after, first=False)


def _draw_neighbour(expanded: str, expansion: Expansion) -> tuple[str, str]:
    """Maybe draw another marked sentence, so that no label can be guessed from the row as a whole.

    RETURNS: The text to put before the frame and the text to put after it. At most one has any.
    """
    rng = expansion.rng
    has_one_mention = render(expanded, first=True).count("{") == 1
    chance = _NEIGHBOUR_CHANCE_FOR_ONE if has_one_mention else _NEIGHBOUR_CHANCE_FOR_SEVERAL
    if rng.random() > chance:
        return "", ""
    sentence, _ = expansion.rule("neighbour")
    is_prose = expanded.endswith(".") and "\n" not in expanded
    gap = rng.choice((" ", " ", " ", "\n")) if is_prose else "\n\n"
    if rng.random() < 0.5:
        return sentence + gap, ""
    return "", gap + sentence


def _draw_case(first: str, second: str, kind: str, rng: Random) -> tuple[str, str]:
    if kind == "all_caps":
        return first.upper(), second.upper()
    if rng.random() < _CAPITALISED_CHANCE:
        # A line of wrapped text starts in the middle of a sentence.
        lines = kind != "hard_wrap"
        return capitalise(first, lines=lines), capitalise(second, lines=lines)
    return first, second


def _draw_surroundings(
    first: str, second: str, sentences: Sequence[str], rng: Random
) -> tuple[str, str]:
    """Maybe draw unmarked text to put before both rows of a pair, and text to put after them."""
    if not sentences or rng.random() > _SURROUNDED_CHANCE:
        return "", ""
    opening = rng.choice(sentences)
    closing = rng.choice(sentences)
    before = opening + _draw_gap(rng, after_full_stop=opening.endswith("."))
    after = _draw_gap(rng, after_full_stop=first.endswith(".") and second.endswith(".")) + closing
    return rng.choice(((before, ""), ("", after), (before, after)))


def _draw_gap(rng: Random, *, after_full_stop: bool) -> str:
    if after_full_stop:
        return rng.choices((" ", "\n", "\n\n", ""), weights=(10, 5, 3, 1))[0]
    # Without a full stop, running on would let "Fever: no" negate whatever follows.
    return rng.choice(("\n", "\n\n"))


def _to_row(markup: str, kind: str, before: str, after: str) -> Row:
    # The surroundings are added after parsing, since a brace in real text is no mark.
    row = parse_markup(markup)
    replace_text(row, 0, 0, before)
    return {"kind": kind, "text": row["text"] + after, "spans": row["spans"]}
