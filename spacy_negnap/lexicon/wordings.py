"""Finding terms by their letters, whatever their spaces, hyphens, dots, possessives and number.

A term's key is its letters and symbols run together, so "COVID-19", "covid 19" and "COVID19" have
one. The keys are kept in a sorted list, which takes far less memory than a trie of a long list.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress, count, pairwise
from typing import NamedTuple

from ..formats.term_files import Term
from ..lang import LanguageData
from ..lang.spelling import plain
from .plurals import Plurals
from .words import split_at_symbols

_LETTER = r"[^\W\d_]"
_WORD = re.compile(
    # "d.v.t." is one word.
    rf"(?P<word>{_LETTER}(?:(?:\.{_LETTER}){{1,9}}(?![^\W_])\.?|(?:\. {_LETTER}){{2,9}}\.)|[^\W_]+)"
    r"(?P<possessive>'s(?![^\W_])|(?<=s)'(?![^\W_]))?"
)
# Between two words, a hyphen counts as a space, and so does the dot of "E. coli".
_GAP = re.compile(rf"(?:[^\S\r\n]*-|(?<=\b{_LETTER})\.)?\s*(?=[^\W_])|\s*")
_ATOM = re.compile(rf"(?P<gap>{_GAP.pattern})(?:{_WORD.pattern}|(?P<symbol>\S))")
# The "v" of "d.v.t." and the "s" of "Crohn's" start nothing.
_FIRST_ATOM = re.compile(
    rf"(?!(?<=\b{_LETTER}\.){_LETTER}\b|(?<=\w')s\b)(?:{_WORD.pattern}|(?P<symbol>\S))"
)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[ \t]*\r")
_DASHES = re.compile("[–−]")
_MORE_OF_A_NUMBER = re.compile(r"[.,/:]\d")
_ONLY_WORDS = re.compile(r"[a-z (),]*(?:(?<=[a-z])-(?=[a-z])[a-z (),]*)*")
_ROMAN = re.compile("[ivx]+")
_STOPS = frozenset(".,;:)")
_SHORTEST_PART = 3
_WORDS_REMEMBERED = 2**15


class Atom(NamedTuple):
    """A word or a symbol, in plain spelling. `end` is before any possessive, and `stop` after."""

    letters: str
    gap: str
    start: int
    end: int
    stop: int


class Wording(NamedTuple):
    """A term in a text. `word` is the last word there, and `listed` is the term's form of it."""

    start: int
    end: int
    term: Term
    word: str
    listed: str
    is_inflected: bool


def term_key(text: str) -> str:
    """The same for two terms that differ only in case, accents, spaces, hyphens, dots or "'s"."""
    spelled = plain(text).text
    if _ONLY_WORDS.fullmatch(spelled):  # Most are, and a list may have a million.
        return spelled.replace(" ", "").replace("-", "")
    key = ""
    for atom in _ATOM.finditer(_DASHES.sub("-", spelled)):
        key = _joined(key, _letters(atom) if key else atom["gap"].strip() + _letters(atom))
    return key


def _letters(atom: re.Match[str]) -> str:
    return atom["word"].replace(".", "").replace(" ", "") if atom["word"] else atom["symbol"]


def _joined(key: str, letters: str) -> str:
    """Two numbers stay apart: "C5-6" is not "C56"."""
    return f"{key} {letters}" if key[-1:].isdigit() and letters[0].isdigit() else key + letters


def _atom(found: re.Match[str], gap: str) -> Atom:
    part = "word" if found["word"] else "symbol"
    return Atom(_letters(found), gap, *found.span(part), found.end())


@lru_cache(_WORDS_REMEMBERED)
def _atoms_of(term: str) -> list[Atom]:
    spelled = _DASHES.sub("-", plain(term).text)
    return [_atom(found, found["gap"]) for found in _ATOM.finditer(spelled)]


class WordingIndex:
    """Finds every wording of every term in a text, also those that overlap."""

    def __init__(self, terms: Sequence[Term], language: LanguageData) -> None:
        keys = [term_key(term.text) for term in terms]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        self._keys = [keys[index] for index in order]
        self._terms = [terms[index] for index in order]
        self._plurals = Plurals(language)
        self._function_words = frozenset(language.words("function_words"))
        symbols = "".join({key[0] for key in keys if key and not key[0].isalnum()})
        self._first_symbol = re.compile(f"[{re.escape(symbols)}]") if symbols else None
        self._forms = lru_cache(_WORDS_REMEMBERED)(self._all_forms)
        self._stem = lru_cache(_WORDS_REMEMBERED)(self._plurals.stem)
        self._look_up = lru_cache(_WORDS_REMEMBERED)(self._entry)
        self._opening_forms = lru_cache(_WORDS_REMEMBERED)(self._forms_in_keys)
        self._may_go_on = lru_cache(_WORDS_REMEMBERED)(self._may_be_or_open_a_key)

    def find(self, text: str) -> list[Wording]:
        """In order of their starts. Terms with one key are in the order of the list."""
        spelled = plain(text)
        letters = _DASHES.sub("-", spelled.text)
        found: list[Wording] = []
        for start in self._starts(letters):
            if first := _FIRST_ATOM.match(letters, start):
                found += self._going_on(letters, "", [], [_atom(first, "")])
        if not spelled.changes:
            return found
        places = (spelled.original(wording.start, wording.end) for wording in found)
        return [w._replace(start=a, end=b) for w, (a, b) in zip(found, places, strict=True)]

    def _starts(self, text: str) -> list[int]:
        """Where a wording may start. Most words start none, and Python never looks at those."""
        words = split_at_symbols(text)
        opening = set(filter(self._opening_forms, set(words)))
        starts, start, passed = [], 0, 0
        for index in compress(count(), map(opening.__contains__, words)):
            start += len("".join(words[passed:index])) + index - passed
            passed, word = index, words[index]
            following = text[start + len(word) : start + len(word) + 1]
            if following == " ":
                following = words[index + 1]
            elif following not in _STOPS or len(word) == 1:
                following = ""
            # Where the next atom is not so easily told, the slow way decides.
            if not following or self._may_go_on(word, following):
                starts.append(start)
        if self._first_symbol:
            starts += (symbol.start() for symbol in self._first_symbol.finditer(text))
        return sorted(starts)

    def _all_forms(self, letters: str) -> list[str]:
        return [letters, *self._plurals.other_forms(letters)]

    def _entry(self, key: str) -> tuple[list[Term], bool]:
        """The terms with this key, and whether a longer key starts with it."""
        first, after = bisect_left(self._keys, key), bisect_right(self._keys, key)
        goes_on = after < len(self._keys) and self._keys[after].startswith(key)
        return self._terms[first:after], goes_on

    def _opens_a_key(self, letters: str) -> bool:
        first = bisect_left(self._keys, letters)
        return first < len(self._keys) and self._keys[first].startswith(letters)

    def _forms_in_keys(self, word: str) -> list[str]:
        """The forms of a word that a key starts with."""
        if not word or not self._opens_a_key(self._stem(word)):
            return []
        return list(filter(self._opens_a_key, self._forms(word)))

    def _may_be_or_open_a_key(self, word: str, following: str) -> bool:
        stem = self._stem(following)
        for form in self._opening_forms(word):
            if self._look_up(form)[0] or not stem or self._opens_a_key(_joined(form, stem)):
                return True
        return False

    def _going_on(
        self, text: str, before: str, forms: list[str], atoms: list[Atom]
    ) -> Iterator[Wording]:
        """The wordings that start with `atoms`. All but the last are read as `forms` already."""
        atom = atoms[-1]
        for form in self._forms(atom.letters):
            terms, may_go_on = self._look_up(key := _joined(before, form))
            for term in terms:
                if wording := self._wording(text, term, [*forms, form], atoms):
                    yield wording
            if not may_go_on:
                continue
            following = _ATOM.match(text, atom.stop)
            if following and not _BLANK_LINE.search(following["gap"]):
                longer = [*atoms, _atom(following, following["gap"])]
                yield from self._going_on(text, key, [*forms, form], longer)

    def _wording(
        self, text: str, term: Term, forms: list[str], atoms: list[Atom]
    ) -> Wording | None:
        """The atoms have the term's key. But "a trophy" is not "atrophy"."""
        listed, last = _atoms_of(term.text), atoms[-1]
        if text[atoms[0].start : last.end] == term.text:
            return Wording(atoms[0].start, last.end, term, last.letters, last.letters, False)
        gaps = dict(zip(accumulate(len(a.letters) for a in listed), listed[1:], strict=False))
        ends = list(accumulate(map(len, forms)))
        for end, (left, right) in zip(ends, pairwise(atoms), strict=False):
            if end in gaps:
                if _parts_phrases(right.gap) and right.gap.strip() not in gaps[end].gap:
                    return None
            elif not self._may_split(text, left, right, in_phrase=len(listed) > 1):
                return None
        # An ending belongs at the end of a word of the term, and the word must be all there.
        inflected = [e for e, f, a in zip(ends, forms, atoms, strict=True) if f != a.letters]
        if any(end not in gaps and end != ends[-1] for end in inflected):
            return None
        # Run together, "a s" and "protein S" are other words.
        is_run_together = len(last.letters) > len(listed[-1].letters) and len(atoms) < len(listed)
        if is_run_together and (last.letters in self._function_words or listed[-1].letters == "s"):
            return None
        takes_possessive = listed[-1].stop > listed[-1].end or forms[-1] == last.letters + "s"
        end = last.stop if takes_possessive else last.end
        return Wording(atoms[0].start, end, term, last.letters, forms[-1], bool(inflected))

    def _may_split(self, text: str, left: Atom, right: Atom, *, in_phrase: bool) -> bool:
        """Whether these could be one word of a term: "head ache", "a-fib" or "COVID 19"."""
        if left.stop > left.end or _parts_phrases(right.gap):
            return False
        if right.letters.isdigit() and _MORE_OF_A_NUMBER.match(text, right.end):
            return False
        if right.gap.startswith("-"):
            return not _ROMAN.fullmatch(left.letters + right.letters)  # "I-II" is not III.
        if right.gap not in (" ", "\xa0"):
            return False
        if left.letters[-1].isdigit() or right.letters[0].isdigit():
            return in_phrase or len(left.letters) > 1  # "T 4" and "P 53" are readings.
        parts = left.letters, right.letters
        return all(len(p) >= _SHORTEST_PART and p not in self._function_words for p in parts)


def _parts_phrases(gap: str) -> bool:
    """Whether a gap has a dash with space before it, or on the same line after it."""
    return "-" in gap and gap.rstrip("\r\n") != "-" and "\n" not in gap
