"""Changes to a labelled row that leave its labels as they are."""

import random
import re
from collections.abc import Iterable, Sequence
from copy import deepcopy

from ...lang import DEFAULT_LANGUAGE
from ...lexicon import default_lexicon
from ...types import Row
from .row_edits import overlaps, replace_text, text_of

_WORD = re.compile(r"[^\W\d_]{3,}")
_PLAIN_PHRASE = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_SPACE_BEFORE_WORD = re.compile(r"(?<=\S) (?=[^\W\d_])")
_LINKING_WORD = re.compile(r"\b(?:of|in|on|to|for|with|and|or|from|at|by)\b", re.IGNORECASE)
# Such words say whether a finding is there, so another finding cannot take their place.
_CHANGE_WORD = re.compile(r"chang|increas|improv|worse|progress|recurr|relie|histor", re.IGNORECASE)
# The characters that may stand on either side of a mention that is whole words.
_WORD_BOUNDARIES = " \n,.:;/?)("

# The chance of each change to a mention.
_SWAP_CHANCE = 0.3
_NARROW_CHANCE = 0.25
_TAKE_IN_CUE_CHANCE = 0.12
# The chance of each change to a row.
_APPEND_CHANCE = 0.15
_WRAP_CHANCE = 0.2
_LAST_STOP_CHANCE = 0.15
_CASE_CHANCE = 0.15
# Of the narrowed mentions, the share that keep their first word and not their last.
_FIRST_WORD_SHARE = 0.2
# Of the rows whose case is changed, the share that go into capitals.
_CAPITALS_SHARE = 0.6


class Augmenter:
    """Makes changed copies of rows: other terms, other mention bounds, other layout and case.

    seed: The seed for every draw.
    terms: The terms that may replace a mention that is in none of the groups of `alike`.
    language: The code of the rows' language. A term that holds one of its cues is never used.
    alike: Groups of terms of one type. A term of a group is replaced only from the same group,
        since "allergic to rash" would teach that an allergen looks like its reaction.
    """

    def __init__(
        self,
        seed: int,
        terms: Sequence[str],
        language: str = DEFAULT_LANGUAGE,
        *,
        alike: Iterable[Sequence[str]] = (),
    ) -> None:
        self._rng = random.Random(seed)
        self._lexicon = default_lexicon(language)
        self._terms = self._without_cues(terms)
        self._group_by_term: dict[str, list[str]] = {}
        for group in alike:
            usable = self._without_cues(group)
            for term in usable:
                self._group_by_term[term.lower()] = usable

    def __call__(self, row: Row, *, swap_terms: bool, neighbour: Row | None = None) -> Row:
        """Make a copy of a row with some changes drawn at random, which may be none.

        row: A text with its `spans`.
        swap_terms: Whether a mention may be replaced by another term.
        neighbour: Another row, whose text and spans may be added at the end.
        """
        row = deepcopy(row)
        for span in row["spans"]:
            if swap_terms and self._happens(_SWAP_CHANCE):
                self._swap_term(row, span)
        for span in row["spans"]:
            if self._happens(_NARROW_CHANCE):
                self._narrow(row, span)
            elif self._happens(_TAKE_IN_CUE_CHANCE):
                _take_in_cue(row, span)
        if "\n" not in row["text"]:
            self._change_layout(row, neighbour)
        if self._happens(_CASE_CHANCE):
            self._change_case(row)
        return row

    def with_other_terms(self, row: Row) -> Row:
        """Make a copy of a row with another term in the place of each mention that allows it.

        row: A text with its `spans`.
        """
        row = deepcopy(row)
        for span in row["spans"]:
            self._swap_term(row, span)
        return row

    def _happens(self, chance: float) -> bool:
        return self._rng.random() < chance

    def _without_cues(self, terms: Sequence[str]) -> list[str]:
        return [term for term in terms if not self._lexicon.find(term)]

    def _is_plain(self, row: Row, span: Row) -> bool:
        """Whether a mention is whole words, none of which bears on its own labels."""
        text = row["text"]
        start, end = span["start"], span["end"]
        if not _PLAIN_PHRASE.fullmatch(text, start, end) or _CHANGE_WORD.search(text, start, end):
            return False
        on_either_side = text[max(0, start - 1) : start] + text[end : end + 1]
        if on_either_side.strip(_WORD_BOUNDARIES):
            return False
        marked_cue = span.get("cue")
        if marked_cue and overlaps(marked_cue, start, end):
            return False
        return not self._lexicon.find(text, start, end)

    def _swap_term(self, row: Row, span: Row) -> None:
        mention = text_of(row, span)
        terms = self._group_by_term.get(mention.lower(), self._terms)
        if terms and self._is_plain(row, span):
            term = self._rng.choice(terms)
            if mention[0].isupper():
                term = term[0].upper() + term[1:]
            replace_text(row, span["start"], span["end"], term)

    def _narrow(self, row: Row, span: Row) -> None:
        """Shorten a mention to one word. Some recognizers mark only its head, or a modifier."""
        words = list(_WORD.finditer(row["text"], span["start"], span["end"]))
        if len(words) <= 1 or not self._is_plain(row, span):
            return
        # In "shortness of breath" the head comes first.
        has_link = _LINKING_WORD.search(row["text"], span["start"], span["end"])
        word = words[0] if has_link or self._happens(_FIRST_WORD_SHARE) else words[-1]
        span["start"], span["end"] = word.span()

    def _change_layout(self, row: Row, neighbour: Row | None) -> None:
        """Vary the line breaks and the last full stop of a row that has one line."""
        if neighbour and "\n" not in neighbour["text"] and self._happens(_APPEND_CHANCE):
            self._append(row, neighbour)
        elif self._happens(_WRAP_CHANCE):
            self._wrap(row)
        if row["text"].endswith(".") and self._happens(_LAST_STOP_CHANCE):
            row["text"] = row["text"][:-1] + self._rng.choice([" ", ".,", " "])

    def _append(self, row: Row, neighbour: Row) -> None:
        """Add another statement, after a bare line break or a full stop with no space."""
        if not row["text"].endswith(".") or not neighbour["text"][:1].isupper():
            return
        joined = deepcopy(neighbour)
        joiner = self._rng.choice(["\n", "\n", "\n", "."])
        replace_text(joined, 0, 0, row["text"][:-1] + joiner)
        row["text"] = joined["text"]
        row["spans"] = row["spans"] + joined["spans"]

    def _wrap(self, row: Row) -> None:
        """Break the text into lines of a random width."""
        width = self._rng.randint(12, 70)
        line_start = 0
        for space in _SPACE_BEFORE_WORD.finditer(row["text"]):
            if space.start() - line_start >= width:
                replace_text(row, space.start(), space.end(), "\n")
                line_start = space.start()

    def _change_case(self, row: Row) -> None:
        changed = row["text"].upper() if self._happens(_CAPITALS_SHARE) else row["text"].lower()
        # "ß" becomes "SS", which would put the offsets out.
        if len(changed) == len(row["text"]):
            row["text"] = changed


def _take_in_cue(row: Row, span: Row) -> None:
    """Widen a mention to include a cue that stands next to it, as in "no fever"."""
    cue = span.get("cue")
    if not cue:
        return
    gap_start = min(cue["end"], span["end"])
    gap_end = max(cue["start"], span["start"])
    if row["text"][gap_start:gap_end] in ("", " ", "-", " any "):
        span["start"] = min(span["start"], cue["start"])
        span["end"] = max(span["end"], cue["end"])
