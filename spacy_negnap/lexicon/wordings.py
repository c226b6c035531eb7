"""Find terms by their letters, whatever their spaces, hyphens, dots, possessives and number.

The search has three steps:

1. Pick the words of the text that a term's key could start with. See `atoms` for keys.
2. From each such word, add one atom at a time for as long as some key starts with those letters.
3. Where the letters are a whole key, check that the text's spaces and endings fit the term.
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
from .atoms import (
    Atom,
    atoms_of_term,
    extend_key,
    first_atom,
    next_atom,
    term_key,
    with_plain_dashes,
)
from .plurals import Plurals
from .words import places_of, split_at_symbols

# The ".5" of "19.5", and the "/80" of "120/80".
_REST_OF_A_NUMBER = re.compile(r"[.,/:]\d")
_ROMAN_NUMERAL = re.compile("[ivx]+")
_CLOSING_PUNCTUATION = frozenset(".,;:)")
# The fewest letters in each part of a word that is split by a space, as in "head ache".
_SHORTEST_PART = 3
_CACHE_SIZE = 2**15


class Wording(NamedTuple):
    """A place where a text has a term, in any of the term's spellings.

    start: The offset in the text of the first character.
    end: The offset after the last character.
    term: The term that was found.
    word: The last word of the match, in plain spelling, such as "emboli".
    listed: The same word in the number that the term has it in, such as "embolus".
    is_inflected: Whether any word is plural in the text and singular in the term, or the reverse.
    """

    start: int
    end: int
    term: Term
    word: str
    listed: str
    is_inflected: bool


class WordingIndex:
    """Finds every wording of every term in a text, also the wordings that overlap.

    terms: The terms to find.
    language: The language that gives the plural endings and the function words.
    """

    def __init__(self, terms: Sequence[Term], language: LanguageData) -> None:
        # For a long list of terms, sorted keys take far less memory than a trie would.
        keys = [term_key(term.text) for term in terms]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        self._keys = [keys[index] for index in order]
        self._terms = [terms[index] for index in order]

        self._plurals = Plurals(language)
        self._function_words = frozenset(language.words("function_words"))
        symbols = "".join({key[0] for key in keys if key and not key[0].isalnum()})
        self._first_symbol = re.compile(f"[{re.escape(symbols)}]") if symbols else None

        # Notes repeat their words, so each index caches the results of these methods.
        cached = lru_cache(_CACHE_SIZE)
        self._stem = cached(self._plurals.stem)
        self._forms = cached(self._uncached_forms)
        self._look_up = cached(self._uncached_look_up)
        self._opening_forms = cached(self._uncached_opening_forms)
        self._may_start_term = cached(self._uncached_may_start_term)

    def find(self, text: str) -> list[Wording]:
        """Find the wordings in a text.

        text: The text as it was written.
        RETURNS: The wordings in order of their starts. Terms that share a key keep the order that
            they were listed in.
        """
        plain_text = plain(text)
        searched = with_plain_dashes(plain_text.text)
        wordings: list[Wording] = []
        for start in self._possible_starts(searched):
            if atom := first_atom(searched, start):
                wordings += self._wordings_from(searched, [atom], [], "")
        if plain_text.changes:
            for index, wording in enumerate(wordings):
                start, end = plain_text.original(wording.start, wording.end)
                wordings[index] = wording._replace(start=start, end=end)
        return wordings

    # Looking up keys.

    def _uncached_forms(self, word: str) -> list[str]:
        """List the word itself, and what its singular or plural could be."""
        return [word, *self._plurals.other_forms(word)]

    def _uncached_look_up(self, key: str) -> tuple[list[Term], bool]:
        """Give the terms that have a key, and whether any longer key starts with that key."""
        first = bisect_left(self._keys, key)
        after_last = bisect_right(self._keys, key)
        has_longer_key = after_last < len(self._keys) and self._keys[after_last].startswith(key)
        return self._terms[first:after_last], has_longer_key

    def _some_key_starts_with(self, letters: str) -> bool:
        first = bisect_left(self._keys, letters)
        return first < len(self._keys) and self._keys[first].startswith(letters)

    # Step 1: where a wording may start.

    def _possible_starts(self, text: str) -> list[int]:
        """List the offsets at which a wording may start, in order."""
        words = split_at_symbols(text)
        opening_words = set(filter(self._opening_forms, set(words)))
        starts = []
        # Most words start no term, and this loop never sees them.
        for index, start in places_of(opening_words, words):
            word = words[index]
            end = start + len(word)
            separator = text[end : end + 1]
            if separator == " ":
                following = words[index + 1]
            elif separator in _CLOSING_PUNCTUATION and len(word) > 1:
                following = separator
            else:
                following = ""
            # Where the next atom cannot be told so quickly, keep the start for step 2 to decide.
            if not following or self._may_start_term(word, following):
                starts.append(start)
        if self._first_symbol:
            starts.extend(symbol.start() for symbol in self._first_symbol.finditer(text))
        return sorted(starts)

    def _uncached_opening_forms(self, word: str) -> list[str]:
        """List the forms of a word that some key starts with."""
        if not word or not self._some_key_starts_with(self._stem(word)):
            return []
        return [form for form in self._forms(word) if self._some_key_starts_with(form)]

    def _uncached_may_start_term(self, word: str, following: str) -> bool:
        """Tell whether a word may be a whole term, or may start one with the atom that follows."""
        stem = self._stem(following)
        for form in self._opening_forms(word):
            terms, _ = self._look_up(form)
            # An empty stem says nothing about the following word, so it rules nothing out.
            if terms or not stem or self._some_key_starts_with(extend_key(form, stem)):
                return True
        return False

    # Step 2: adding atoms.

    def _wordings_from(
        self, text: str, atoms: list[Atom], earlier_forms: list[str], earlier_key: str
    ) -> Iterator[Wording]:
        """Find the wordings that start with some atoms, by trying each form of the last atom.

        text: The text in plain spelling.
        atoms: Atoms that follow one another in the text.
        earlier_forms: The form, singular or plural, that was chosen for each atom but the last.
        earlier_key: The key that `earlier_forms` make.
        """
        last = atoms[-1]
        for form in self._forms(last.letters):
            key = extend_key(earlier_key, form)
            terms, has_longer_key = self._look_up(key)
            for term in terms:
                if wording := self._checked_wording(text, term, atoms, [*earlier_forms, form]):
                    yield wording
            if not has_longer_key:
                continue
            if following := next_atom(text, last):
                forms = [*earlier_forms, form]
                yield from self._wordings_from(text, [*atoms, following], forms, key)

    # Step 3: checking a match.

    def _checked_wording(
        self, text: str, term: Term, atoms: list[Atom], forms: list[str]
    ) -> Wording | None:
        """Make the wording, or give None if the key is misleading: "a trophy" is not "atrophy".

        text: The text in plain spelling.
        term: A term whose key the forms make.
        atoms: The atoms of the match.
        forms: The form, singular or plural, that was chosen for each atom.
        """
        start = atoms[0].start
        last = atoms[-1]
        if text[start : last.end] == term.text:
            return Wording(start, last.end, term, last.letters, last.letters, False)

        # The term and the text are compared at their boundaries between atoms. A boundary is
        # known by the number of letters before it.
        term_atoms = atoms_of_term(term.text)
        term_boundaries = accumulate(len(atom.letters) for atom in term_atoms)
        term_atom_after = dict(zip(term_boundaries, term_atoms[1:], strict=False))
        boundaries = list(accumulate(map(len, forms)))

        for boundary, (left, right) in zip(boundaries, pairwise(atoms), strict=False):
            if boundary in term_atom_after:
                # "Chest - pain" is not "chest pain", unless the term has the dash too.
                term_gap = term_atom_after[boundary].gap
                if _separates_phrases(right.gap) and right.gap.strip() not in term_gap:
                    return None
            elif not self._may_be_one_word(text, left, right, in_phrase=len(term_atoms) > 1):
                return None

        is_inflected = False
        for boundary, form, atom in zip(boundaries, forms, atoms, strict=True):
            if form != atom.letters:
                is_inflected = True
                # Only a whole word of the term can change its ending: "heads ache" is no headache.
                if boundary not in term_atom_after and boundary != boundaries[-1]:
                    return None

        if self._runs_together_as_another_word(atoms, term_atoms):
            return None
        # The match takes in a possessive where the term has one, or has an "s" in its place.
        takes_possessive = term_atoms[-1].is_possessive or forms[-1] == last.letters + "s"
        end = last.end_with_possessive if takes_possessive else last.end
        return Wording(start, end, term, last.letters, forms[-1], is_inflected)

    def _may_be_one_word(self, text: str, left: Atom, right: Atom, *, in_phrase: bool) -> bool:
        """Tell whether two atoms may be one word of a term: "head ache", "a-fib" or "COVID 19".

        in_phrase: Whether the term has more atoms than that word.
        """
        if left.is_possessive or _separates_phrases(right.gap):
            return False
        if right.letters.isdigit() and _REST_OF_A_NUMBER.match(text, right.end):
            return False  # "COVID 19.5" is not COVID19.
        if right.gap.startswith("-"):
            return not _ROMAN_NUMERAL.fullmatch(left.letters + right.letters)  # "I-II" is not III.
        if right.gap not in (" ", "\xa0"):
            return False
        if left.letters[-1].isdigit() or right.letters[0].isdigit():
            # One letter and a number, as in "T 4" and "P 53", are a measurement and its value.
            return in_phrase or len(left.letters) > 1
        return all(
            len(part) >= _SHORTEST_PART and part not in self._function_words
            for part in (left.letters, right.letters)
        )

    def _runs_together_as_another_word(self, atoms: list[Atom], term_atoms: list[Atom]) -> bool:
        """Tell whether the text has "as" for the term "a s", or "proteins" for "protein S"."""
        last_word = atoms[-1].letters
        last_term_word = term_atoms[-1].letters
        is_run_together = len(atoms) < len(term_atoms) and len(last_word) > len(last_term_word)
        return is_run_together and (last_word in self._function_words or last_term_word == "s")


def _separates_phrases(gap: str) -> bool:
    """Tell whether a gap is a dash with a space beside it on one line, as in "Chest - pain"."""
    is_bare_hyphen = gap.rstrip("\r\n") == "-"
    return "-" in gap and not is_bare_hyphen and "\n" not in gap
