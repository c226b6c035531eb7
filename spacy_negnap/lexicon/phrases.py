"""The trie that finds phrases in a text."""

import re
from collections.abc import Iterable
from itertools import compress, count
from typing import Any, Generic, TypeVar

from .words import split_at_symbols

Value = TypeVar("Value")

_END = None  # The key for "a phrase ends here".


class PhraseTrie(Generic[Value]):
    """Phrases, each a sequence of atoms, with their values. A repeated phrase keeps its last.

    `atom` finds the next atom of a text: a whole run of letters and digits, or something else.
    """

    def __init__(self, atom: re.Pattern[str], phrases: Iterable[tuple[Iterable[str], Value]]):
        self._atom = atom
        self._root: dict[Any, Any] = {}
        for atoms, value in phrases:
            node = self._root
            for key in atoms:
                node = node.setdefault(key, {})
            node[_END] = value
        symbols = "".join(key for key in self._root if key and not key.isalnum())
        self._symbol = re.compile(f"[{re.escape(symbols)}]") if symbols else None

    def matches(self, text: str) -> list[tuple[int, int, Value]]:
        """The range of every match. Of those that start together, the shorter comes first."""
        found = []
        next_atom = self._atom.search
        for start, end, node in self._first_atoms(text):
            while node:
                if _END in node:
                    found.append((start, end, node[_END]))
                    if len(node) == 1:
                        break
                if not (atom := next_atom(text, end)):
                    break
                node, end = node.get(atom[0]), atom.end()
        return found

    def _first_atoms(self, text: str) -> list[tuple[int, int, Any]]:
        # Most words start no phrase, and this way Python never has to look at them.
        words = split_at_symbols(text)
        root, firsts = self._root, []
        start = passed = 0
        for index in compress(count(), map(root.__contains__, words)):
            start += len("".join(words[passed:index])) + index - passed
            passed, word = index, words[index]
            firsts.append((start, start + len(word), root[word]))
        for symbol in self._symbol.finditer(text) if self._symbol else ():
            if self._atom.match(text, symbol.start()):
                firsts.append((*symbol.span(), root.get(symbol[0])))
        return firsts
