"""Tell an abbreviation from the word, title or unit that it spells: ALL from "all"."""

import re
from collections.abc import Sequence

from ..formats.term_files import Term
from ..lang import LanguageData
from ..lang.spelling import lower
from .wordings import Wording

# How many characters to look at on each side of a wording.
_CONTEXT_LENGTH = 40
_LONGEST_ABBREVIATION = 5
# An abbreviation of up to this many letters is easily spelled by chance.
_LONGEST_SHORT_ABBREVIATION = 3
# A word of at least this many letters is taken for an ordinary word, even in capitals.
_SHORTEST_LONG_WORD = 5

_LETTER = r"[^\W\d_]"
_SPACE = r"[^\S\n]"  # Any whitespace that stays on the line.
_WORD = re.compile(rf"{_LETTER}+")
# The space of "her 2", and the hyphen of "HER-2".
_SPACES_OR_HYPHENS = re.compile(r"[\s-]+")

# These search the text before a wording, and so end with \Z.
# The "hearing " of "hearing AIDS".
_WORD_BEFORE = re.compile(rf"({_LETTER}+){_SPACE}\Z")
# The "90 " of "90 ms", and the "5 mg/" of "5 mg/kg". Not a year, as in "2010 MS", nor the number
# of an item, as in "1. MS".
_AMOUNT_BEFORE = re.compile(rf"(?<!\d{{3}})\d{_SPACE}?\Z|\d{_SPACE}?{_LETTER}*/\Z")
# Everything since the last full stop, colon or other end of a clause.
_CLAUSE_BEFORE = re.compile(r"[^.:;!?\n]*\Z")

# These match at the end of a wording.
# The " your" of "ALL your pills".
_WORD_AFTER = re.compile(rf"{_SPACE}({_LETTER}+)")
# The ". Lee is" of "Ms. Lee is well".
_NAME_AFTER = re.compile(
    rf"\.?{_SPACE}{{0,2}}(?P<name>{_LETTER}+)(?:{_SPACE}(?P<next>{_LETTER}+))?"
)
# The " 9.1" of "Ca 9.1", and the ": 9,1" of "Ca: 9,1".
_LAB_VALUE_AFTER = re.compile(r":? ?\d+[.,]\d")
# Everything up to the next end of a clause.
_CLAUSE_AFTER = re.compile(r"[^.:;!?\n]*")


class Capitals:
    """The rules that reject a match which has a term's letters but is another word.

    terms: The whole list of terms. If the list has its ordinary words in capitals too, then
        capitals are weaker evidence that a term is an abbreviation.
    language: The language whose `terms.txt` has the word lists, each with a comment.
    """

    def __init__(self, terms: Sequence[Term], language: LanguageData) -> None:
        def word_set(name: str) -> frozenset[str]:
            return frozenset(language.words(name))

        self._function_words = word_set("function_words")
        self._ordinary_words = self._function_words | word_set("ordinary_words")
        if not _is_typed_in_capitals(terms):
            self._ordinary_words |= word_set("everyday_findings")
        self._titles = word_set("titles")
        self._units = word_set("units")
        self._dotted_abbreviations = {word for word in word_set("abbreviations") if "." in word}
        self._determiners = word_set("determiners")
        self._before_ordinary_words = word_set("before_ordinary_words")
        self._before_titles = word_set("before_titles")
        self._after_nouns = word_set("after_nouns")
        self._after_names = word_set("after_names")
        self._after_articles = word_set("after_articles")

    def spells_another_word(self, text: str, wording: Wording) -> bool:
        """Tell whether a wording has its term's letters and yet is not the term.

        text: The text as it was written, with its capitals.
        wording: A match in the text.
        """
        written = text[wording.start : wording.end]
        term = wording.term.text
        if wording.word != wording.listed and self._is_false_plural(text, wording):
            return True
        if not written.isalnum() and _SPACES_OR_HYPHENS.search(written):
            return self._is_ordinary_phrase(text, wording, written)
        if "." in written:
            return term.isupper() and self._is_other_dotted_abbreviation(wording, written)
        if wording.word in self._titles and self._is_title(text, wording, written):
            return True
        if not _in_capitals(term):
            return False

        # From here on, the term is an abbreviation.
        if wording.word in self._units and _AMOUNT_BEFORE.search(_text_before(text, wording)):
            # "90 ms" is a unit. "90 MS" is one only because "ms" is also a word or a title.
            is_word_or_title = wording.word in self._ordinary_words or wording.word in self._titles
            return not written.isupper() or is_word_or_title
        if not _in_capitals(written):
            return self._is_word_in_lower_case(text, wording, written)
        if not written.isupper():
            # The small s makes "CTs" the plural of CT, and not CTS.
            return term == written.upper() and len(written) < _LONGEST_ABBREVIATION
        return self._is_word_in_capitals(text, wording)

    def _is_false_plural(self, text: str, wording: Wording) -> bool:
        """Tell whether a short word only looks like the term's plural, or like its singular.

        An abbreviation's plural has a small s. So AMS is not the plural of AM, and CT is not the
        singular of CTS.
        """
        singular_length = min(len(wording.word), len(wording.listed))
        if singular_length > _LONGEST_SHORT_ABBREVIATION:
            return False
        is_very_short = singular_length < _LONGEST_SHORT_ABBREVIATION
        text_has_plural = len(wording.word) > singular_length
        written = _last_word(text[wording.start : wording.end])
        plural = written if text_has_plural else _last_word(wording.term.text)
        if plural.isupper():
            if is_very_short or not text_has_plural:
                return True
            # In "RECURRENT UTIS", the s is a capital only because every letter is.
            return not self._is_in_all_caps_clause(text, wording)
        if _in_capitals(plural):
            return False  # "CTs"
        if is_very_short:
            return True  # "pes" is not the plural of PE.
        # Among words in lower case, "TIC" is an abbreviation, and not the singular of "tics".
        is_singular_in_capitals = not text_has_plural and written.isupper()
        return is_singular_in_capitals and not self._is_in_all_caps_clause(text, wording)

    def _is_ordinary_phrase(self, text: str, wording: Wording, written: str) -> bool:
        """Tell whether a wording of several words uses one of them in its ordinary sense."""
        words = _SPACES_OR_HYPHENS.split(written)
        # "hepatitis a year ago" is not hepatitis A.
        ends_in_small_letter = words[-1].islower() and len(words[-1]) == 1
        if ends_in_small_letter and _word_after(text, wording) in self._after_articles:
            return True
        # "her 2 sons" is not HER-2.
        first, second = words[:2]
        is_word_and_number = first.islower() and second.isdigit() and "-" not in written
        return is_word_and_number and first in self._function_words

    def _is_other_dotted_abbreviation(self, wording: Wording, written: str) -> bool:
        """Tell whether dotted letters are Latin, as "p.c." is, or are a known abbreviation."""
        is_latin = written.islower() and len(wording.word) == 2
        return is_latin or written[:-1] in self._dotted_abbreviations

    def _is_title(self, text: str, wording: Wording, written: str) -> bool:
        """Tell whether a word such as "MS" stands before a person's name."""
        if written.istitle():
            return True
        after = _NAME_AFTER.match(text, wording.end)
        if not after:
            return False
        name = after["name"]
        if lower(name) in self._function_words or lower(name) in self._after_nouns:
            return False
        # A name has a capital, unless the title has none either: "ms lee".
        if not name[0].isupper() and not written.islower():
            return False
        if _word_before(text, wording) in self._before_titles:
            return True
        # A condition seldom opens a sentence that goes on with a name and a verb: "MS LEE IS".
        before = _text_before(text, wording)
        opens_sentence = not before.strip() or before.rstrip(" ").endswith((".", ",", ":", "\n"))
        return opens_sentence and lower(after["next"] or "") in self._after_names

    def _is_word_in_lower_case(self, text: str, wording: Wording, written: str) -> bool:
        """Tell whether an abbreviation's letters, written without its capitals, are a word."""
        if wording.word in self._ordinary_words or wording.listed in self._ordinary_words:
            return True
        if len(written) > _LONGEST_SHORT_ABBREVIATION:
            return False
        # The Portuguese "pé" is not PE.
        if wording.term.text.isascii() and not written.isascii():
            return True
        # "Ca 9.1" is a chemical element and its level.
        return written.istitle() and _LAB_VALUE_AFTER.match(text, wording.end) is not None

    def _is_word_in_capitals(self, text: str, wording: Wording) -> bool:
        """Tell whether an ordinary word is in capitals for stress, or because its clause is."""
        if wording.word not in self._ordinary_words:
            return False
        next_word = _word_after(text, wording)
        is_function_word = wording.word in self._function_words
        if not self._is_in_all_caps_clause(text, wording):
            return is_function_word and next_word in self._determiners  # "Take ALL your pills"
        if _word_before(text, wording) in self._before_ordinary_words:
            return True  # "WEARS HEARING AIDS"
        # "ALL WOUNDS DRY", but not "TREATED FOR ALL IN 2010".
        return is_function_word and next_word is not None and next_word not in self._after_nouns

    def _is_in_all_caps_clause(self, text: str, wording: Wording) -> bool:
        """Tell whether the words around a wording are in capitals, and not all abbreviations."""
        before = _CLAUSE_BEFORE.findall(_text_before(text, wording))[0]
        after = _CLAUSE_AFTER.findall(text[wording.end : wording.end + _CONTEXT_LENGTH])[0]
        clause = f"{before} {after}"
        return clause.isupper() and any(
            len(word) >= _SHORTEST_LONG_WORD or word in self._function_words
            for word in _WORD.findall(lower(clause))
        )


def _in_capitals(word: str) -> bool:
    """Tell whether a word is written as "DVT", "T2DM", "D.V.T.", "DVTs" or "DVT's" are."""
    if len(word) <= 2:
        return word.isupper()  # "As" and "Ms" are not plurals.
    return word.removesuffix("s").isupper()


def _is_typed_in_capitals(terms: Sequence[Term]) -> bool:
    """Tell whether a list has its ordinary words in capitals too, as in "CHEST PAIN"."""
    in_capitals = [term.text for term in terms if _in_capitals(term.text)]
    too_long_for_abbreviations = [text for text in in_capitals if len(text) > _LONGEST_ABBREVIATION]
    lower_case_count = len(terms) - len(in_capitals)
    return len(too_long_for_abbreviations) >= lower_case_count


def _last_word(text: str) -> str:
    """Give the last run of letters, with any apostrophe left out, or "" if there is none."""
    words = _WORD.findall(text.replace("'", ""))
    return words[-1] if words else ""


def _text_before(text: str, wording: Wording) -> str:
    return text[max(0, wording.start - _CONTEXT_LENGTH) : wording.start]


def _word_before(text: str, wording: Wording) -> str | None:
    match = _WORD_BEFORE.search(_text_before(text, wording))
    return lower(match[1]) if match else None


def _word_after(text: str, wording: Wording) -> str | None:
    match = _WORD_AFTER.match(text, wording.end)
    return lower(match[1]) if match else None
