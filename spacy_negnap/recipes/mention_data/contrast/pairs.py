"""Draw a frame, dress it, and parse it into two rows."""

from collections.abc import Iterator, Sequence
from random import Random

from ....formats.markup import parse_markup
from ....types import Row
from ..augmenter import replace_text
from .noise import add_noise
from .rendering import capitalise, render
from .templates import GRAMMAR, Expansion, read_rules

_SURROUNDED_CHANCE = 0.35


def generate_pairs(
    count: int, *, seed: int, surroundings: Sequence[str] = (), assertion: bool = False
) -> Iterator[tuple[Row, Row]]:
    """Yield `count` pairs of rows with the same mentions, at least one of which changes label.

    `surroundings` are sentences with no negation in them. Some pairs are set among them.
    With `assertion` the frames are those that label all five attributes. Many of these hold their
    contrast within one row, and then the two rows are the same.
    """
    random = Random(seed)
    vocabulary = read_rules(GRAMMAR / "vocabulary.txt")
    rules = read_rules(GRAMMAR / "phrases.txt", GRAMMAR / "layout.txt")
    if assertion:
        vocabulary |= read_rules(GRAMMAR / "other_mentions.txt")
        rules |= read_rules(GRAMMAR / "assertion" / "phrases.txt")
        frames = read_rules(GRAMMAR / "assertion" / "frames.txt")
    else:
        frames = read_rules(*sorted((GRAMMAR / "frames").glob("*.txt")))
    # A kind with more frames has more to teach, but must not crowd out the others.
    weights = [len(templates) ** 0.7 for templates in frames.values()]
    for kind in random.choices(list(frames), weights, k=count):
        expansion = Expansion(rules, vocabulary, random)
        first, second = expansion.expand(random.choice(frames[kind]))
        before, after = _neighbours(first, expansion)
        pair = (
            render(before + first + after, first=True),
            render(before + second + after, first=False),
        )
        markups: Sequence[str] = add_noise(*pair, random)
        if kind == "all_caps":
            markups = [markup.upper() for markup in markups]
        elif random.random() < 0.8:
            markups = [capitalise(markup, lines=kind != "hard_wrap") for markup in markups]
        lead, tail = _surround(markups, surroundings, random)
        one, other = (_row(markup, kind, lead, tail) for markup in markups)
        yield one, other


def _neighbours(expanded: str, expansion: Expansion) -> tuple[str, str]:
    """Other marked sentences, so that no label can be guessed from the row as a whole."""
    alone = render(expanded, first=True).count("{") == 1
    if expansion.random.random() > (0.7 if alone else 0.15):
        return "", ""
    sentence = expansion.rule("neighbour")[0]
    if expanded.endswith(".") and "\n" not in expanded:
        gap = expansion.random.choice("   \n")
    else:
        gap = "\n\n"
    return (sentence + gap, "") if expansion.random.random() < 0.5 else ("", gap + sentence)


def _surround(markups: Sequence[str], sentences: Sequence[str], random: Random) -> tuple[str, str]:
    if not sentences or random.random() > _SURROUNDED_CHANCE:
        return "", ""
    before, after = random.choice(sentences), random.choice(sentences)
    lead, tail = before + _gap([before], random), _gap(markups, random) + after
    return random.choice(((lead, ""), ("", tail), (lead, tail)))


def _gap(preceding: Sequence[str], random: Random) -> str:
    # Without a full stop, running on would let "Fever: no" negate whatever follows.
    if all(text.endswith(".") for text in preceding):
        return random.choices((" ", "\n", "\n\n", ""), (10, 5, 3, 1))[0]
    return random.choice(("\n", "\n\n"))


def _row(markup: str, kind: str, lead: str, tail: str) -> Row:
    row = parse_markup(markup)
    replace_text(row, 0, 0, lead)
    return {"kind": kind, "text": row["text"] + tail, "spans": row["spans"]}
