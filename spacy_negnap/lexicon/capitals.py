"""Telling an abbreviation from the word, title or unit that it spells: ALL from "all"."""

import re
from collections.abc import Sequence

from ..formats.term_files import Term
from ..lang import LanguageData
from ..lang.spelling import lower
from .wordings import Wording

_REACH = 40
_LONGEST_ABBREVIATION = 5
_WORD = re.compile(r"[^\W\d_]+")
_WORD_BEFORE = re.compile(r"([^\W\d_]+)[^\S\n]\Z")
_WORD_AFTER = re.compile(r"[^\S\n]([^\W\d_]+)")
_NAME_AFTER = re.compile(r"\.?[^\S\n]{0,2}(?P<name>[^\W\d_]+)(?:[^\S\n](?P<next>[^\W\d_]+))?")
# Not a year, nor the number of an item.
_AMOUNT_BEFORE = re.compile(r"(?<!\d{3})\d[^\S\n]?\Z|\d[^\S\n]?[^\W\d_]*/\Z")
_READING_AFTER = re.compile(r":? ?\d+[.,]\d")
_SENTENCE_BEFORE = re.compile(r"[^.:;!?\n]*\Z")
_SENTENCE_AFTER = re.compile(r"[^.:;!?\n]*")


def in_capitals(word: str) -> bool:
    """Such as "DVT", "T2DM", "D.V.T.", "DVTs" and "DVT's"."""
    return word.removesuffix("s").isupper() and (len(word) > 2 or word.isupper())


class Capitals:
    """`terms` is the whole list, since one that is typed in capitals means less by them."""

    def __init__(self, terms: Sequence[Term], language: LanguageData) -> None:
        def listed(*names: str) -> frozenset[str]:
            return frozenset(word for name in names for word in language.words(name))

        self._function_words = listed("function_words")
        self._titles, self._units = listed("titles"), listed("units")
        self._ordinary = listed("function_words", "ordinary_words")
        capitals = [term.text for term in terms if in_capitals(term.text)]
        if len(terms) - len(capitals) > sum(len(t) > _LONGEST_ABBREVIATION for t in capitals):
            self._ordinary |= listed("everyday_findings")
        self._dotted = frozenset(word for word in language.words("abbreviations") if "." in word)
        self._before_ordinary = listed("before_ordinary_words")
        self._after_nouns, self._determiners = listed("after_nouns"), listed("determiners")
        self._before_titles, self._after_names = listed("before_titles"), listed("after_names")
        self._after_articles = listed("after_articles")

    def spells_another_word(self, text: str, wording: Wording) -> bool:
        """Whether the wording has the term's letters, and is not the term."""
        written = text[wording.start : wording.end]
        if wording.word != wording.listed and self._is_false_plural(text, wording):
            return True
        if not written.isalnum() and len(parts := re.split(r"[\s-]+", written)) > 1:
            # "her 2 sons" is not HER-2.
            is_counted = parts[0].islower() and parts[1].isdigit() and "-" not in written
            is_article = parts[-1].islower() and len(parts[-1]) == 1
            if is_article and _word_after(text, wording) in self._after_articles:
                return True
            return is_counted and parts[0] in self._function_words
        if "." in written:
            is_latin = written.islower() and len(wording.word) == 2  # "p.c." and "a.s."
            return wording.term.text.isupper() and (is_latin or written[:-1] in self._dotted)
        if wording.word in self._titles and self._is_title(text, wording):
            return True
        if not in_capitals(wording.term.text):
            return False
        if wording.word in self._units and _AMOUNT_BEFORE.search(_before(text, wording)):
            return not written.isupper() or wording.word in self._ordinary | self._titles
        if not in_capitals(written):
            # The Portuguese "pé" is not PE.
            has_new_accent = wording.term.text.isascii() and not written.isascii()
            is_short = len(written) <= _LONGEST_ABBREVIATION - 2
            is_ordinary = not self._ordinary.isdisjoint((wording.word, wording.listed))
            is_element = written.istitle() and _READING_AFTER.match(text, wording.end)  # "Ca 9.1"
            return is_ordinary or is_short and (has_new_accent or bool(is_element))
        if not written.isupper():  # "CTs" is not CTS.
            return wording.term.text == written.upper() and len(written) < _LONGEST_ABBREVIATION
        return self._is_word_in_capitals(text, wording)

    def _is_false_plural(self, text: str, wording: Wording) -> bool:
        """An abbreviation's plural has a small s: AMS is not that of AM, nor CTs that of CTS."""
        shorter = min(len(wording.word), len(wording.listed))
        if shorter > 3:
            return False
        written = _WORD.findall(text[wording.start : wording.end].replace("'", ""))[-1:]
        listed = _WORD.findall(wording.term.text.replace("'", ""))[-1:]
        plural = "".join(written if len(wording.word) > shorter else listed)
        if plural.isupper():
            return not (len(wording.word) > shorter == 3 and self._is_shouted(text, wording))
        if in_capitals(plural):
            return False
        is_abbreviated = len(wording.word) == shorter and "".join(written).isupper()
        return shorter < 3 or is_abbreviated and not self._is_shouted(text, wording)

    def _is_title(self, text: str, wording: Wording) -> bool:
        written = text[wording.start : wording.end]
        if written.istitle():
            return True
        after = _NAME_AFTER.match(text, wording.end)
        if not after or lower(after["name"]) in self._function_words | self._after_nouns:
            return False
        before = _before(text, wording)
        # A condition seldom opens a sentence that goes on with a name and a verb.
        opens = not before.strip() or before.rstrip(" ").endswith(tuple(".,:\n"))
        is_subject = opens and lower(after["next"] or "") in self._after_names
        is_named = after["name"][0].isupper() or written.islower()
        return is_named and (is_subject or _word_before(text, wording) in self._before_titles)

    def _is_word_in_capitals(self, text: str, wording: Wording) -> bool:
        """Capitals say nothing in a sentence that is all in them, or in "take ALL your pills"."""
        if wording.word not in self._ordinary:
            return False
        after = _word_after(text, wording)
        is_function_word = wording.word in self._function_words
        if not self._is_shouted(text, wording):
            return is_function_word and after in self._determiners
        if _word_before(text, wording) in self._before_ordinary:
            return True
        return is_function_word and after is not None and after not in self._after_nouns

    def _is_shouted(self, text: str, wording: Wording) -> bool:
        before = _SENTENCE_BEFORE.findall(_before(text, wording))[0]
        after = _SENTENCE_AFTER.findall(text[wording.end : wording.end + _REACH])[0]
        around = f"{before} {after}"
        words = _WORD.findall(lower(around))
        return around.isupper() and any(len(w) > 4 or w in self._function_words for w in words)


def _before(text: str, wording: Wording) -> str:
    return text[max(0, wording.start - _REACH) : wording.start]


def _word_before(text: str, wording: Wording) -> str | None:
    found = _WORD_BEFORE.search(_before(text, wording))
    return lower(found[1]) if found else None


def _word_after(text: str, wording: Wording) -> str | None:
    found = _WORD_AFTER.match(text, wording.end)
    return lower(found[1]) if found else None
