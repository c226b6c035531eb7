"""Put new cues into tagged English sentences, so that a teacher has more scopes to label."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...lang import load_language
from ...types import Cells, NegationCells, Sentence

_AUXILIARIES = {"am", "is", "are", "was", "were", "has", "have", "had", "do", "does", "did"}
# How some modal verbs are spelled before "n't".
_BEFORE_NT = {"can": "ca", "will": "wo", "shall": "sha"}
_DO_BY_VERB_TAG = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_OPPOSITES = {
    **dict.fromkeys(("a", "an", "some", "any", "every"), "no"),
    **dict.fromkeys(("something", "everything", "anything"), "nothing"),
    **dict.fromkeys(("someone", "anyone", "everyone"), "nobody"),
    **dict.fromkeys(("always", "ever", "often"), "never"),
    "with": "without",
}
# In these lists an item is repeated so that it is drawn more often.
_CUES_AFTER_AUXILIARY = ["not"] * 6 + ["n't", "n't", "never"]
_CUES_AFTER_DO = ["not", "not", "n't"]
_AFFIXES = ["un-"] * 9 + ["-less", "in-"] * 4 + ["im-", "im-", "ir-", "il-", "dis-"]
# No word is edited that is this many words or fewer from a cue that the sentence has.
_NEAR_CUE = 2
# Adjectives offer many places for an affix, but affixes are only about a sixth of real cues.
_SHARE_OF_AFFIXES_KEPT = 0.5


class _Edit(NamedTuple):
    """A change that puts a cue into a sentence.

    at: The index of the word to replace.
    words: What replaces that word.
    cue_at: The index in `words` of the word that is the cue, or that holds the affix.
    affix: The part of that word which is the cue. It is empty if the cue is the whole word.
    """

    at: int
    words: list[str]
    cue_at: int = 0
    affix: str = ""


def negated_variants(sentences: Sequence[Sentence], count: int, seed: int) -> list[Sentence]:
    """Make copies of sentences that each have one new cue.

    sentences: Sentences of a corpus. Only those with Penn Treebank tags are used.
    count: The most variants to make. One sentence may give several.
    seed: Decides the edits, and which of them are used.
    RETURNS: Sentences whose negations have only their cues. The new cue is the last.
    """
    rng = random.Random(seed)
    possible = []
    for sentence in sentences:
        possible += [(sentence, edit) for edit in _possible_edits(sentence, rng)]
    kept = [
        (sentence, edit)
        for sentence, edit in possible
        if not edit.affix or rng.random() < _SHARE_OF_AFFIXES_KEPT
    ]
    chosen = rng.sample(kept, min(count, len(kept)))
    return [_apply(sentence, edit) for sentence, edit in chosen]


def _possible_edits(sentence: Sentence, rng: random.Random) -> Iterator[_Edit]:
    if not sentence.tags:
        return
    near_cues: set[int] = set()
    for negation in sentence.negations:
        for i in negation.cue:
            near_cues.update(range(i - _NEAR_CUE, i + _NEAR_CUE + 1))
    next_tags = [*sentence.tags[1:], None]
    for i, word in enumerate(sentence.words):
        if i in near_cues:
            continue
        lower = word.lower()
        tag = sentence.tags[i]
        if lower in _OPPOSITES:
            opposite = _OPPOSITES[lower]
            yield _Edit(i, [opposite.capitalize() if word.istitle() else opposite])
        elif tag == "MD" or lower in _AUXILIARIES:
            cue = rng.choice(_CUES_AFTER_AUXILIARY)
            # A pronoun next means a question. There only "n't" can follow the verb: "didn't he".
            if cue == "n't" or next_tags[i] == "PRP":
                yield _Edit(i, [_BEFORE_NT.get(lower, word), "n't"], cue_at=1)
            else:
                yield _Edit(i, [word, cue], cue_at=1)
        elif tag in _DO_BY_VERB_TAG and sentence.lemmas and word.isalpha() and lower != "said":
            cue = rng.choice(_CUES_AFTER_DO)
            if rng.random() < 0.75:
                yield _Edit(i, [_DO_BY_VERB_TAG[tag], cue, sentence.lemmas[i]], cue_at=1)
            else:
                yield _Edit(i, ["never", word])
        elif tag == "TO" and next_tags[i] == "VB" and rng.random() < 0.3:
            yield _Edit(i, ["not", word])
        elif tag == "JJ" and word.islower():
            yield _adjective_with_affix(i, rng)


def _adjective_with_affix(at: int, rng: random.Random) -> _Edit:
    """Replace a word with any adjective that has a negating affix, whatever the word meant."""
    affix_with_dash = rng.choice(_AFFIXES)
    # Some of the language's stems are regular expressions, which are no use here.
    stems = [stem for stem in load_language().affixes[affix_with_dash] if stem.isalpha()]
    adjective = affix_with_dash.replace("-", rng.choice(stems))
    return _Edit(at, [adjective], affix=affix_with_dash.strip("-"))


def _apply(sentence: Sentence, edit: _Edit) -> Sentence:
    words = sentence.words[: edit.at] + edit.words + sentence.words[edit.at + 1 :]
    added = len(edit.words) - 1

    def new_index(i: int) -> int:
        return i + added if i > edit.at else i

    cues: list[Cells] = []
    for negation in sentence.negations:
        cues.append({new_index(i): cell for i, cell in negation.cue.items()})
    cues.append({edit.at + edit.cue_at: edit.affix or edit.words[edit.cue_at]})
    return Sentence(words, [NegationCells(cue) for cue in cues])
