"""Changes to a language's short examples of negation, beyond those of `augmenter`."""

import random
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

from ...formats.rows import gold_labels, ranges_of
from ...lang import DEFAULT_LANGUAGE, load_language
from ...lexicon import default_lexicon
from ...types import NEGATED, Row
from .augmenter import Augmenter, replace_text

# The mentions in these kinds of example are nouns, which can take one another's place.
_KINDS_OF_NOUNS = ("list", "form", "header", "pseudo", "exception", "shorthand")
_KINDS_OF_SENTENCES = ("plain", "list", "contrast", "postposed", "concord", "resolved", "report")
_PUNCTUATION = re.compile(r"(?<=[^\W\d_])[,.:;](?=\s|\Z)")
_ONE_CLAUSE = re.compile(r"[^,;:?\n]{1,45}")
_SHORTEST_CUE_WORD = 7
# The fewest and the most.
_ADDED_ITEMS = 2, 9


class NegationChanges:
    """Gives an example other nouns, another clause, or English words for its cues.

    written: the language's examples, from which nouns and clauses are drawn.
    language: their code.
    rng: for every draw.
    """

    def __init__(self, written: list[Row], language: str, rng: random.Random) -> None:
        self._written, self._language, self._rng = written, language, rng
        self._lexicon = default_lexicon(language)
        self._augment = Augmenter(rng.getrandbits(32), (), language)
        nouns = {
            row["text"][span["start"] : span["end"]].lower()
            for row in written
            for span in row["spans"]
            if row["kind"] in _KINDS_OF_NOUNS
        }
        self._nouns = sorted(noun for noun in nouns if not self._lexicon.find(noun))
        self._clauses = [
            row
            for row in written
            if row["kind"] in _KINDS_OF_SENTENCES and not self._lexicon.find(row["text"])
        ]

    def __call__(self, row: Row) -> tuple[Row, str]:
        """A changed copy, and the language of the lexicon that it is to be read with."""
        row, chance = deepcopy(row), self._rng.random
        self._swap_nouns(row)
        if chance() < 0.3:
            self._mark_cue_words(row)
        is_sentence = row["kind"] in _KINDS_OF_SENTENCES and "\n" not in row["text"]
        if is_sentence and chance() < 0.3 and self._clauses:
            row = self._lengthened(row)
        row = self._augment(row, swap_terms=False, neighbour=self._rng.choice(self._written))
        if chance() < 0.1:
            for mark in reversed(list(_PUNCTUATION.finditer(row["text"]))):
                replace_text(row, mark.start(), mark.start(), " ")
        for span in row["spans"]:  # The last stop of "p.d.c." may have been replaced.
            words = row["text"][span["start"] : span["end"]]
            span["end"] = span["start"] + len(words.rstrip(" \n,;"))
        if chance() < 0.06 and self._use_stand_ins(row):
            return row, DEFAULT_LANGUAGE
        return row, self._language

    def _swap_nouns(self, row: Row) -> None:
        # Before "negative" it matters whether the noun is a test, or what was tested for.
        if any(cue.label == "POSN" for cue in self._lexicon.find(row["text"])):
            return
        for span in row["spans"]:
            old = row["text"][span["start"] : span["end"]]
            if self._rng.random() < 0.45 and old.lower() in self._nouns:
                new = self._rng.choice(self._nouns)
                new = new.capitalize() if old.istitle() else new
                replace_text(row, span["start"], span["end"], new)

    def _mark_cue_words(self, row: Row) -> None:
        """As a mention, "disappeared" or "excluded" is something that did happen."""
        for cue in self._lexicon.find(row["text"]):
            word = row["text"][cue.start : cue.end]
            is_free = all(s["end"] <= cue.start or cue.end <= s["start"] for s in row["spans"])
            if is_free and word.isalpha() and len(word) >= _SHORTEST_CUE_WORD:
                row["spans"].append({"start": cue.start, "end": cue.end, NEGATED: False})

    def _lengthened(self, row: Row) -> Row:
        """Real sentences are longer than written ones, so add a clause that negates nothing."""
        clause = deepcopy(self._rng.choice(self._clauses))
        first, second = self._rng.sample([row, clause], 2)
        joiner = "; " if first is row else self._rng.choice([", ", ", ", "; "])
        return row | _joined(first, joiner, second)

    def _use_stand_ins(self, row: Row) -> bool:
        """Make a row look as it does to the model when all its cues are a user's."""
        stand_ins, cues = load_language().stand_ins, self._lexicon.find(row["text"])
        if any(
            (NEGATED, cue.label) not in stand_ins
            or any(start < cue.end and cue.start < end for start, end in ranges_of(row))
            for cue in cues
        ):
            return False
        for span in row["spans"]:
            span.pop("cue", None)
        for cue in reversed(cues):
            gap = " " * row["text"][cue.end : cue.end + 1].isalpha()
            replace_text(row, cue.start, cue.end, stand_ins[NEGATED, cue.label] + gap)
        return True


def with_longer_list(row: Row, findings: Sequence[str], rng: random.Random) -> Row | None:
    """A copy with more findings between two items of a list, or None if the row has no list.

    Real lists run far beyond their cue, and written ones seldom do.
    """
    row = deepcopy(row)
    pairs = [
        (first, second)
        for first, second in pairwise(row["spans"])
        if row["text"][first["end"] : second["start"]] == ", "
        and gold_labels(first) == gold_labels(second)
        and first.get("cue") == second.get("cue")
    ]
    if not pairs:
        return None
    _, second = rng.choice(pairs)
    for finding in rng.sample(findings, rng.randint(*_ADDED_ITEMS)):
        start = second["start"]
        replace_text(row, start, start, f"{finding}, ")
        row["spans"].append(deepcopy(second) | {"start": start, "end": start + len(finding)})
    return row


def joined_negations(rows: Sequence[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Two short negations with a comma between them, which are no double negative."""
    short = [
        row
        for row in rows
        if row["kind"] in _KINDS_OF_SENTENCES
        and _ONE_CLAUSE.fullmatch(row["text"])
        and any("cue" in span for span in row["spans"])
    ]
    opening = [
        row for row in short if any(s.get("cue", {}).get("start") == 0 for s in row["spans"])
    ]
    for _ in range(count if opening else 0):
        first, second = deepcopy(rng.choice(short)), deepcopy(rng.choice(opening))
        yield first | _joined(first, ", ", second)


def _joined(first: Row, joiner: str, second: Row) -> Row:
    """The text and spans of two sentences as one. `second` is changed."""
    second["text"] = second["text"][0].lower() + second["text"][1:]
    replace_text(second, 0, 0, first["text"].removesuffix(".") + joiner)
    return {"text": second["text"], "spans": first["spans"] + second["spans"]}
