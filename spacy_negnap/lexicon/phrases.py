"""The trie that finds phrases in a text."""

import re
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from .words import places_of, split_at_symbols

Value = TypeVar("Value")

# A node maps each atom that can come next to another node. Where a phrase ends, the node also
# maps `_END` to the phrase's value.
_TrieNode = dict[str | None, Any]
_END = None


class PhraseTrie(Generic[Value]):
    """Finds many phrases in one pass over a text.

    atom: The pattern that finds the next atom of a text. An atom is a whole run of letters and
        digits, or one symbol.
    phrases: Each phrase's atoms, with the value to give when the phrase is found. A phrase that
        is given twice keeps its last value.
    """

    def __init__(
        self, atom: re.Pattern[str], phrases: Iterable[tuple[Iterable[str], Value]]
    ) -> None:
        self._atom = atom
        self._root: _TrieNode = {}
        for atoms, value in phrases:
            node = self._root
            for key in atoms:
                node = node.setdefault(key, {})
            node[_END] = value
        symbols = "".join(key for key in self._root if key and not key.isalnum())
        self._first_symbol = re.compile(f"[{re.escape(symbols)}]") if symbols else None

    def matches(self, text: str) -> list[tuple[int, int, Value]]:
        """Find every phrase in a text, also the phrases that overlap.

        text: The text, spelled as the phrases are. Case and accents must be the same.
        RETURNS: The start, the end and the value of each match. Of the matches that have one
            start, the shortest comes first.
        """
        found = []
        find_next_atom = self._atom.search
        for start, end, node in self._first_atoms(text):
            while node:
                if _END in node:
                    found.append((start, end, node[_END]))
                    if len(node) == 1:
                        break  # No longer phrase starts with this one.
                atom = find_next_atom(text, end)
                if not atom:
                    break
                node = node.get(atom[0])
                end = atom.end()
        return found

    def _first_atoms(self, text: str) -> list[tuple[int, int, _TrieNode | None]]:
        """Give the start, the end and the node of each atom that a phrase starts with."""
        root = self._root
        first_atoms: list[tuple[int, int, _TrieNode | None]] = []
        words = split_at_symbols(text)
        # Most words start no phrase, and this loop never sees them.
        for index, start in places_of(root, words):
            word = words[index]
            first_atoms.append((start, start + len(word), root[word]))
        if self._first_symbol:
            for symbol in self._first_symbol.finditer(text):
                # Not every symbol is an atom: a hyphen between two words may count as a space.
                if self._atom.match(text, symbol.start()):
                    first_atoms.append((symbol.start(), symbol.end(), root.get(symbol[0])))
        return first_atoms
