"""Finding terms by their letters, whatever their spaces, hyphens, dots, possessives and number.

A term's key is its letters and symbols run together, so "COVID-19", "covid 19" and "COVID19" have
one. The keys are kept in a sorted list, which takes far less memory than a trie of a long list.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..formats.term_files import Term
from ..lang import LanguageData
from ..lang.spelling import plain
from .plurals import Plurals

_LETTER = r"[^\W\d_]"
_WORD = re.compile(
    # "d.v.t." is one word.
    rf"(?P<word>{_LETTER}(?:(?:\.{_LETTER})+(?![^\W_])\.?|(?:\. {_LETTER}){{2,}}\.)|[^\W_]+)"
    r"(?P<possessive>'s(?![^\W_])|(?<=s)'(?![^\W_]))?"
)
# Between two words, a hyphen counts as a space, and so does the dot of "E. coli".
_GAP = re.compile(rf"(?:[^\S\r\n]*-|(?<=\b{_LETTER})\.)?\s*(?=[^\W_])|\s*")
_ATOM = re.compile(rf"(?P<gap>{_GAP.pattern})(?:{_WORD.pattern}|(?P<symbol>\S))")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[ \t]*\r")
_DASHES = re.compile("[–−]")
_MORE_OF_A_NUMBER = re.compile(r"[.,/:]\d")
_ONLY_WORDS = re.compile(r"[a-z]+(?: [a-z]+)*")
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
    if _ONLY_WORDS.fullmatch(spelled):
        return spelled.replace(" ", "")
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
        symbol = f"[{re.escape(symbols)}]" if symbols else "(?!)"
        self._first_atom = re.compile(f"{_WORD.pattern}|(?P<symbol>{symbol})")
        self._forms = lru_cache(_WORDS_REMEMBERED)(self._all_forms)
        self._opens_a_key = lru_cache(_WORDS_REMEMBERED)(self._may_open_a_key)

    def find(self, text: str) -> list[Wording]:
        """In order of their starts. Terms with one key are in the order of the list."""
        spelled = plain(text)
        letters = _DASHES.sub("-", spelled.text)
        found: list[Wording] = []
        for first in self._first_atom.finditer(letters):
            if self._opens_a_key(first["word"] or first["symbol"]):
                found += self._going_on(letters, "", [], [_atom(first, "")])
        if not spelled.changes:
            return found
        return [Wording(*spelled.original(w.start, w.end), *w[2:]) for w in found]

    def _all_forms(self, letters: str) -> list[str]:
        return [letters, *self._plurals.other_forms(letters)]

    def _may_open_a_key(self, word: str) -> bool:
        return "." in word or any(map(self._starts_a_key, self._forms(word)))

    def _starts_a_key(self, part: str) -> bool:
        index = bisect_left(self._keys, part)
        return index < len(self._keys) and self._keys[index].startswith(part)

    def _going_on(
        self, text: str, before: str, forms: list[str], atoms: list[Atom]
    ) -> Iterator[Wording]:
        """The wordings that start with `atoms`. All but the last are read as `forms` already."""
        atom = atoms[-1]
        for form in self._forms(atom.letters):
            if not self._starts_a_key(key := _joined(before, form)):
                continue
            for index in range(bisect_left(self._keys, key), bisect_right(self._keys, key)):
                if wording := self._wording(text, self._terms[index], [*forms, form], atoms):
                    yield wording
            following = _ATOM.match(text, atom.stop)
            if following and not _BLANK_LINE.search(following["gap"]):
                longer = [*atoms, _atom(following, following["gap"])]
                yield from self._going_on(text, key, [*forms, form], longer)

    def _wording(
        self, text: str, term: Term, forms: list[str], atoms: list[Atom]
    ) -> Wording | None:
        """The atoms have the term's key. But "a trophy" is not "atrophy"."""
        listed = _atoms_of(term.text)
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
        last = atoms[-1]
        if len(atoms) == 1 < len(listed) and last.letters in self._function_words:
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
            return True
        if right.gap not in (" ", "\xa0"):
            return False
        if left.letters[-1].isdigit() or right.letters[0].isdigit():
            return in_phrase or len(left.letters) > 1  # "T 4" and "P 53" are readings.
        parts = left.letters, right.letters
        return all(len(p) >= _SHORTEST_PART and p not in self._function_words for p in parts)


def _parts_phrases(gap: str) -> bool:
    """Whether a gap has a dash with space before it, or on the same line after it."""
    return "-" in gap and gap.rstrip("\r\n") != "-" and "\n" not in gap
