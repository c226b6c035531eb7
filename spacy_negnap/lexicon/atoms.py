"""Cut a term or a text into atoms, and run a term's atoms together as its key.

An atom is one word or one symbol. Spaces, hyphens, the dots of initials and possessives are left
out, so "COVID-19", "covid 19" and "COVID19" all have the key "covid19".
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ..lang.spelling import plain

# All of these patterns are for text in plain spelling.
_LETTER = r"[^\W\d_]"
_ALPHANUMERIC = r"[^\W_]"
_WORD_END = rf"(?!{_ALPHANUMERIC})"
# "d.v.t.", "d.v.t" and "d. v. t." are each one word.
_INITIALS = rf"{_LETTER}(?:(?:\.{_LETTER}){{1,9}}{_WORD_END}\.?|(?:\. {_LETTER}){{2,9}}\.)"
# The "'s" of "crohn's", and the "'" of "graves'".
_POSSESSIVE = rf"'s{_WORD_END}|(?<=s)'{_WORD_END}"
_WORD_OR_SYMBOL = (
    rf"(?:(?P<word>{_INITIALS}|{_ALPHANUMERIC}+)(?P<possessive>{_POSSESSIVE})?|(?P<symbol>\S))"
)
# Before a word, these count as a space: the hyphen of "chest-pain", and the dot of "e. coli".
_HYPHEN_OR_INITIALS_DOT = rf"(?:[^\S\r\n]*-|(?<=\b{_LETTER})\.)"
_GAP = rf"{_HYPHEN_OR_INITIALS_DOT}?\s*(?={_ALPHANUMERIC})|\s*"
# The "v" of "d.v.t." and the "s" of "crohn's".
_INSIDE_A_WORD = rf"(?<=\b{_LETTER}\.){_LETTER}\b|(?<=\w')s\b"

_ATOM = re.compile(rf"(?P<gap>{_GAP}){_WORD_OR_SYMBOL}")
_FIRST_ATOM = re.compile(rf"(?!{_INSIDE_A_WORD}){_WORD_OR_SYMBOL}")
# An empty line, whichever way the text ends its lines.
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[ \t]*\r")
# An en dash or a minus sign, as in "COVID–19".
_DASH = re.compile("[–−]")
# A term of only letters, spaces, brackets, commas and hyphens between letters, such as
# "heart failure, left-sided (acute)".
_SIMPLE_TERM = re.compile(r"[a-z (),]*(?:(?<=[a-z])-(?=[a-z])[a-z (),]*)*")
_CACHE_SIZE = 2**15


class Atom(NamedTuple):
    """A word or a symbol of a text that is in plain spelling.

    letters: The word without its dots and possessive, or the symbol.
    gap: The text between the previous atom and this one, such as " " or "-".
    start: The offset of the first character.
    end: The offset after the last character, not counting a possessive.
    end_with_possessive: The offset after any possessive. With none, it is the same as `end`.
    """

    letters: str
    gap: str
    start: int
    end: int
    end_with_possessive: int

    @property
    def is_possessive(self) -> bool:
        """Whether the word has an ending such as the "'s" of "Crohn's"."""
        return self.end_with_possessive > self.end


def with_plain_dashes(text: str) -> str:
    """Turn each en dash and minus sign into a hyphen, which keeps the offsets.

    text: The text that atoms are to be read from.
    """
    return _DASH.sub("-", text)


def first_atom(text: str, start: int) -> Atom | None:
    """Read the atom that starts at an offset, or give None if the offset is inside a word.

    text: A text in plain spelling, with plain dashes.
    start: The offset of a symbol, or of a run of letters and digits.
    """
    match = _FIRST_ATOM.match(text, start)
    return _atom(match, gap="") if match else None


def next_atom(text: str, previous: Atom) -> Atom | None:
    """Read the next atom, or give None at a blank line or at the end of the text.

    text: A text in plain spelling, with plain dashes.
    previous: The atom of that text to go on from.
    """
    match = _ATOM.match(text, previous.end_with_possessive)
    if not match or _BLANK_LINE.search(match["gap"]):
        return None
    return _atom(match, match["gap"])


@lru_cache(_CACHE_SIZE)
def atoms_of_term(term: str) -> list[Atom]:
    """Cut a term into its atoms. Callers share the list, and must not change it.

    term: The term as it is listed.
    """
    text = with_plain_dashes(plain(term).text)
    return [_atom(match, match["gap"]) for match in _ATOM.finditer(text)]


def term_key(text: str) -> str:
    """Give the key by which a term is looked up.

    text: The term as it is listed.
    RETURNS: The same string for any two terms that differ only in case, accents, spaces, hyphens,
        the dots of initials or "'s".
    """
    plain_term = plain(text).text
    # Most terms are simple, and a list may have a million, so these take a quicker way.
    if _SIMPLE_TERM.fullmatch(plain_term):
        return plain_term.replace(" ", "").replace("-", "")
    key = ""
    for match in _ATOM.finditer(with_plain_dashes(plain_term)):
        if not key:
            # A hyphen at the very start, as in "-ve", joins no words, and so is kept.
            key = match["gap"].strip()
        key = extend_key(key, _letters(match))
    return key


def extend_key(key: str, letters: str) -> str:
    """Add one atom to a key. Two numbers keep a space between them, as "C5-6" is not "C56".

    key: The key of the atoms so far, which may be empty.
    letters: The letters of the next atom.
    """
    if key[-1:].isdigit() and letters[0].isdigit():
        return f"{key} {letters}"
    return key + letters


def _atom(match: re.Match[str], gap: str) -> Atom:
    start, end = match.span("word" if match["word"] else "symbol")
    return Atom(_letters(match), gap, start, end, match.end())


def _letters(match: re.Match[str]) -> str:
    if match["word"]:
        return match["word"].replace(".", "").replace(" ", "")
    return match["symbol"]
