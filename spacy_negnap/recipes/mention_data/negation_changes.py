"""Changes to a language's short examples of negation, beyond those of `augmenter`."""

import random
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

from ...formats.rows import gold_labels
from ...lang import DEFAULT_LANGUAGE, load_language
from ...lexicon import Cue, default_lexicon
from ...types import NEGATED, Row
from .augmenter import Augmenter
from .row_edits import overlaps, replace_text, text_of

# The mentions in these kinds of example are nouns, which can take one another's place.
_KINDS_OF_NOUNS = ("list", "form", "header", "pseudo", "exception", "shorthand")
# These kinds of example are whole sentences, which can be joined to one another.
_KINDS_OF_SENTENCES = ("plain", "list", "contrast", "postposed", "concord", "resolved", "report")
_PUNCTUATION_AFTER_WORD = re.compile(r"(?<=[^\W\d_])[,.:;](?=\s|\Z)")
_ONE_SHORT_CLAUSE = re.compile(r"[^,;:?\n]{1,45}")
# In letters. A shorter cue, such as "no" or "sans", is not a word that anyone would mark.
_SHORTEST_MARKED_CUE = 7
_FEWEST_ADDED_ITEMS = 2
_MOST_ADDED_ITEMS = 9

_SWAP_NOUN_CHANCE = 0.45
_MARK_CUES_CHANCE = 0.3
_ADD_CLAUSE_CHANCE = 0.3
_SPACE_PUNCTUATION_CHANCE = 0.1
_STAND_INS_CHANCE = 0.06


class NegationChanges:
    """Gives an example other nouns, another clause, or English words for its cues.

    written: The language's examples of negation, from which nouns and clauses are drawn.
    language: The code of their language.
    rng: The generator for every draw.
    """

    def __init__(self, written: list[Row], language: str, rng: random.Random) -> None:
        self._written = written
        self._language = language
        self._rng = rng
        self._lexicon = default_lexicon(language)
        self._augmenter = Augmenter(rng.getrandbits(32), (), language)

        nouns: set[str] = set()
        self._clauses_without_cue = []
        for row in written:
            if row["kind"] in _KINDS_OF_NOUNS:
                nouns.update(text_of(row, span).lower() for span in row["spans"])
            if row["kind"] in _KINDS_OF_SENTENCES and not self._lexicon.find(row["text"]):
                self._clauses_without_cue.append(row)
        self._nouns = sorted(noun for noun in nouns if not self._lexicon.find(noun))

    def __call__(self, row: Row) -> tuple[Row, str]:
        """Make a copy of an example with some changes drawn at random.

        row: One of the written examples.
        RETURNS: The copy, and the language of the lexicon that the copy is to be read with.
        """
        row = deepcopy(row)
        self._swap_nouns(row)
        if self._happens(_MARK_CUES_CHANCE):
            self._mark_cues_as_mentions(row)
        is_sentence = row["kind"] in _KINDS_OF_SENTENCES and "\n" not in row["text"]
        if is_sentence and self._happens(_ADD_CLAUSE_CHANCE) and self._clauses_without_cue:
            row = self._with_added_clause(row)
        row = self._augmenter(row, swap_terms=False, neighbour=self._rng.choice(self._written))
        if self._happens(_SPACE_PUNCTUATION_CHANCE):
            _put_spaces_before_punctuation(row)
        _trim_mentions(row)
        if self._happens(_STAND_INS_CHANCE) and self._try_stand_ins(row):
            return row, DEFAULT_LANGUAGE
        return row, self._language

    def _happens(self, chance: float) -> bool:
        return self._rng.random() < chance

    def _swap_nouns(self, row: Row) -> None:
        # Before "negative" it matters whether the noun is a test, or what was tested for.
        if any(cue.label == "POSN" for cue in self._lexicon.find(row["text"])):
            return
        for span in row["spans"]:
            old = text_of(row, span)
            if self._happens(_SWAP_NOUN_CHANCE) and old.lower() in self._nouns:
                new = self._rng.choice(self._nouns)
                if old.istitle():
                    new = new.capitalize()
                replace_text(row, span["start"], span["end"], new)

    def _mark_cues_as_mentions(self, row: Row) -> None:
        """As a mention, "disappeared" or "excluded" is something that did happen."""
        for cue in self._lexicon.find(row["text"]):
            word = row["text"][cue.start : cue.end]
            is_long_word = word.isalpha() and len(word) >= _SHORTEST_MARKED_CUE
            if is_long_word and not _overlaps_mention(cue, row):
                row["spans"].append({"start": cue.start, "end": cue.end, NEGATED: False})

    def _with_added_clause(self, row: Row) -> Row:
        """Real sentences are longer than written ones, so add a clause that negates nothing."""
        clause = deepcopy(self._rng.choice(self._clauses_without_cue))
        first, second = self._rng.sample([row, clause], 2)
        # After a mere comma, the example's cue might seem to cover the clause too.
        joiner = "; " if first is row else self._rng.choice([", ", ", ", "; "])
        return row | _joined(first, joiner, second)

    def _try_stand_ins(self, row: Row) -> bool:
        """Put in each cue's place the English word that the model sees for a user's own cue.

        RETURNS: False, with the row unchanged, if a cue has no such word or overlaps a mention.
        """
        stand_ins = load_language().stand_ins
        cues = self._lexicon.find(row["text"])
        for cue in cues:
            if (NEGATED, cue.label) not in stand_ins or _overlaps_mention(cue, row):
                return False
        for span in row["spans"]:
            span.pop("cue", None)
        for cue in reversed(cues):
            stand_in = stand_ins[NEGATED, cue.label]
            # A cue such as French "n'" runs straight into the next word.
            if row["text"][cue.end : cue.end + 1].isalpha():
                stand_in += " "
            replace_text(row, cue.start, cue.end, stand_in)
        return True


def _overlaps_mention(cue: Cue, row: Row) -> bool:
    return any(overlaps(span, cue.start, cue.end) for span in row["spans"])


def _put_spaces_before_punctuation(row: Row) -> None:
    marks = list(_PUNCTUATION_AFTER_WORD.finditer(row["text"]))
    for mark in reversed(marks):
        replace_text(row, mark.start(), mark.start(), " ")


def _trim_mentions(row: Row) -> None:
    """A mention such as "p.d.c." may have had its last full stop replaced by a separator."""
    for span in row["spans"]:
        span["end"] = span["start"] + len(text_of(row, span).rstrip(" \n,;"))


def with_longer_list(row: Row, findings: Sequence[str], rng: random.Random) -> Row | None:
    """Make a copy of an example with more findings between two items of a list.

    Real lists run far beyond their cue, and written ones seldom do.

    row: A written example.
    findings: The terms from which the new items are drawn.
    rng: The generator for every draw.
    RETURNS: The copy, or None if the example has no list.
    """
    row = deepcopy(row)
    later_items = []
    for first, second in pairwise(row["spans"]):
        is_next_item = row["text"][first["end"] : second["start"]] == ", "
        has_same_labels = gold_labels(first) == gold_labels(second)
        if is_next_item and has_same_labels and first.get("cue") == second.get("cue"):
            later_items.append(second)
    if not later_items:
        return None

    item = rng.choice(later_items)
    for finding in rng.sample(findings, rng.randint(_FEWEST_ADDED_ITEMS, _MOST_ADDED_ITEMS)):
        start = item["start"]
        replace_text(row, start, start, f"{finding}, ")
        row["spans"].append(deepcopy(item) | {"start": start, "end": start + len(finding)})
    return row


def joined_negations(rows: Sequence[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Join two short negations with a comma, to teach that they are not a double negative.

    rows: A language's examples of negation.
    count: How many rows to make. None are made if no short example starts with its cue.
    rng: The generator for every draw.
    """
    short = [row for row in rows if _is_short_negation(row)]
    starting_with_cue = [row for row in short if _starts_with_cue(row)]
    if not starting_with_cue:
        return
    for _ in range(count):
        first = deepcopy(rng.choice(short))
        second = deepcopy(rng.choice(starting_with_cue))
        yield first | _joined(first, ", ", second)


def _is_short_negation(row: Row) -> bool:
    if row["kind"] not in _KINDS_OF_SENTENCES or not _ONE_SHORT_CLAUSE.fullmatch(row["text"]):
        return False
    return any("cue" in span for span in row["spans"])


def _starts_with_cue(row: Row) -> bool:
    return any("cue" in span and span["cue"]["start"] == 0 for span in row["spans"])


def _joined(first: Row, joiner: str, second: Row) -> Row:
    """The text and spans of two sentences as one. `second` is changed."""
    second["text"] = second["text"][0].lower() + second["text"][1:]
    replace_text(second, 0, 0, first["text"].removesuffix(".") + joiner)
    return {"text": second["text"], "spans": first["spans"] + second["spans"]}
