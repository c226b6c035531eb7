"""Changes to a labelled row that leave its labels as they are."""

import random
import re
from collections.abc import Iterable, Sequence
from copy import deepcopy

from ...lang import DEFAULT_LANGUAGE
from ...lexicon import default_lexicon
from ...types import Row

_WORD = re.compile(r"[^\W\d_]{3,}")
_PLAIN_PHRASE = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_LINKING_WORD = re.compile(r"\b(?:of|in|on|to|for|with|and|or|from|at|by)\b", re.IGNORECASE)
# These say whether a finding is there, so another finding cannot take their place.
_CHANGE_WORD = re.compile(r"chang|increas|improv|worse|progress|recurr|relie|histor", re.IGNORECASE)


def replace_text(row: Row, start: int, end: int, new: str) -> None:
    """Edit in place. Offsets at or after `end` move with the text."""
    row["text"] = row["text"][:start] + new + row["text"][end:]
    for span in row["spans"]:
        for item in (span, span.get("cue") or {}):
            for key in ("start", "end"):
                if item and item[key] >= end and (key == "start" or item[key] > start):
                    item[key] += len(new) - (end - start)


class Augmenter:
    """`alike` holds groups of terms, and `terms` may replace a mention that is in no group.

    One in a group gives way only to another of it, since "allergic to rash" would teach that an
    allergen looks like its reaction.
    """

    def __init__(
        self,
        seed: int,
        terms: Sequence[str],
        language: str = DEFAULT_LANGUAGE,
        *,
        alike: Iterable[Sequence[str]] = (),
    ) -> None:
        self._rng, self._lexicon = random.Random(seed), default_lexicon(language)
        self._terms = self._without_cues(terms)
        groups = map(self._without_cues, alike)
        self._groups = {term.lower(): group for group in groups for term in group}

    def _without_cues(self, terms: Sequence[str]) -> list[str]:
        return [term for term in terms if not self._lexicon.find(term)]

    def with_other_terms(self, row: Row) -> Row:
        """A copy with another term in the place of each mention that allows it."""
        row = deepcopy(row)
        for span in row["spans"]:
            self._swap_term(row, span)
        return row

    def __call__(self, row: Row, *, swap_terms: bool, neighbour: Row | None = None) -> Row:
        row, chance = deepcopy(row), self._rng.random
        for span in row["spans"]:
            if swap_terms and chance() < 0.3:
                self._swap_term(row, span)
        for span in row["spans"]:
            if chance() < 0.25:
                self._narrow(row, span)
            elif chance() < 0.12:
                self._take_in_cue(row, span)
        if "\n" not in row["text"]:
            if neighbour and "\n" not in neighbour["text"] and chance() < 0.15:
                self._append(row, neighbour)
            elif chance() < 0.2:
                self._wrap(row)
            if row["text"].endswith(".") and chance() < 0.15:
                row["text"] = row["text"][:-1] + self._rng.choice([" ", ".,", " "])
        if chance() < 0.15:
            changed = row["text"].upper() if chance() < 0.6 else row["text"].lower()
            row["text"] = changed if len(changed) == len(row["text"]) else row["text"]
        return row

    def _is_plain(self, row: Row, span: Row) -> bool:
        text, start, end = row["text"], span["start"], span["end"]
        cue = span.get("cue")
        return bool(
            _PLAIN_PHRASE.fullmatch(text, start, end)
            and not (text[max(0, start - 1) : start] + text[end : end + 1]).strip(" \n,.:;/?)(")
            and not _CHANGE_WORD.search(text, start, end)
            and not self._lexicon.find(text, start, end)
            and not (cue and cue["start"] < end and start < cue["end"])
        )

    def _swap_term(self, row: Row, span: Row) -> None:
        terms = self._groups.get(row["text"][span["start"] : span["end"]].lower(), self._terms)
        if terms and self._is_plain(row, span):
            term = self._rng.choice(terms)
            if row["text"][span["start"]].isupper():
                term = term[0].upper() + term[1:]
            replace_text(row, span["start"], span["end"], term)

    def _narrow(self, row: Row, span: Row) -> None:
        """Some entity recognizers mark only the head word, and some only a modifier."""
        words = list(_WORD.finditer(row["text"], span["start"], span["end"]))
        linked = _LINKING_WORD.search(row["text"], span["start"], span["end"])
        if len(words) > 1 and self._is_plain(row, span):
            word = words[0] if linked or self._rng.random() < 0.2 else words[-1]
            span["start"], span["end"] = word.span()

    def _take_in_cue(self, row: Row, span: Row) -> None:
        if cue := span.get("cue"):
            between = row["text"][min(cue["end"], span["end"]) : max(cue["start"], span["start"])]
            if between in ("", " ", "-", " any "):
                span["start"] = min(span["start"], cue["start"])
                span["end"] = max(span["end"], cue["end"])

    def _wrap(self, row: Row) -> None:
        width, line_start = self._rng.randint(12, 70), 0
        for space in re.finditer(r"(?<=\S) (?=[^\W\d_])", row["text"]):
            if space.start() - line_start >= width:
                replace_text(row, *space.span(), "\n")
                line_start = space.start()

    def _append(self, row: Row, other: Row) -> None:
        """Two statements with a bare line break, or no space, between them."""
        if not (row["text"].endswith(".") and other["text"][:1].isupper()):
            return
        other = deepcopy(other)
        joiner = self._rng.choice(["\n", "\n", "\n", "."])
        replace_text(other, 0, 0, row["text"][:-1] + joiner)
        row["text"], row["spans"] = other["text"], row["spans"] + other["spans"]
