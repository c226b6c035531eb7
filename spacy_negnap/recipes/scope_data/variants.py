"""Put new cues into tagged English sentences, so that a teacher has more scopes to label."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...lang import load_language
from ...types import NegationCells, Sentence

_AUXILIARIES = {"am", "is", "are", "was", "were", "has", "have", "had", "do", "does", "did"}
_BEFORE_NT = {"can": "ca", "will": "wo", "shall": "sha"}
_DO = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_OPPOSITES = {
    **dict.fromkeys(("a", "an", "some", "any", "every"), "no"),
    **dict.fromkeys(("something", "everything", "anything"), "nothing"),
    **dict.fromkeys(("someone", "anyone", "everyone"), "nobody"),
    **dict.fromkeys(("always", "ever", "often"), "never"),
    "with": "without",
}
_AFFIXES = ["un-"] * 9 + ["-less", "in-"] * 4 + ["im-", "im-", "ir-", "il-", "dis-"]


class _Edit(NamedTuple):
    """Word `at` gives way to `words`, of which number `cue_at` is the cue or holds `affix`."""

    at: int
    words: list[str]
    cue_at: int = 0
    affix: str = ""


def negated_variants(sentences: Sequence[Sentence], count: int, seed: int) -> list[Sentence]:
    """Up to `count` sentences with one new cue each, which comes last among their negations."""
    rng = random.Random(seed)
    edits = [(s, edit) for s in sentences if s.tags for edit in _edits(s, rng)]
    # Adjectives offer many places, and affixes are about a sixth of real cues.
    edits = [(s, edit) for s, edit in edits if not edit.affix or rng.random() < 0.5]
    return [_apply(*chosen) for chosen in rng.sample(edits, min(count, len(edits)))]


def _edits(sentence: Sentence, rng: random.Random) -> Iterator[_Edit]:
    words, tags = sentence.words, sentence.tags or []
    near_cues = {i + d for n in sentence.negations for i in n.cue for d in range(-2, 3)}
    for i, (word, tag) in enumerate(zip(words, tags, strict=True)):
        lower = word.lower()
        if i in near_cues:
            continue
        if lower in _OPPOSITES:
            opposite = _OPPOSITES[lower]
            yield _Edit(i, [opposite.capitalize() if word.istitle() else opposite])
        elif tag == "MD" or lower in _AUXILIARIES:
            cue = rng.choice(["not"] * 6 + ["n't", "n't", "never"])
            if tags[i + 1 : i + 2] == ["PRP"]:  # A question: "did he not".
                cue = "n't"
            yield _Edit(i, [_BEFORE_NT.get(lower, word) if cue == "n't" else word, cue], 1)
        elif tag in _DO and sentence.lemmas and word.isalpha() and lower != "said":
            with_do = _Edit(i, [_DO[tag], rng.choice(["not", "not", "n't"]), sentence.lemmas[i]], 1)
            yield with_do if rng.random() < 0.75 else _Edit(i, ["never", word])
        elif tag == "TO" and tags[i + 1 : i + 2] == ["VB"] and rng.random() < 0.3:
            yield _Edit(i, ["not", word])
        elif tag == "JJ" and word.islower():
            name = rng.choice(_AFFIXES)
            stem = rng.choice(list(filter(str.isalpha, load_language().affixes[name])))
            yield _Edit(i, [name.replace("-", stem)], affix=name.strip("-"))


def _apply(sentence: Sentence, edit: _Edit) -> Sentence:
    words = sentence.words[: edit.at] + edit.words + sentence.words[edit.at + 1 :]
    shift = len(edit.words) - 1
    cues = [
        {i + shift * (i > edit.at): cell for i, cell in negation.cue.items()}
        for negation in sentence.negations
    ]
    cues.append({edit.at + edit.cue_at: edit.affix or edit.words[edit.cue_at]})
    return Sentence(words, [NegationCells(cue) for cue in cues])
