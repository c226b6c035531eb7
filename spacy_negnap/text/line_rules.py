"""The patterns for lines, sentences and headings that hold a language's words."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from ..lang import LanguageData

# What may follow the stop that ends a sentence: commas, closing quotes and brackets, or a sign
# that opens the next. Exports that turned line breaks into commas leave "text.,HEADING:".
_AFTER_STOP = (
    r"""(?:(?:(?<=[^\W_]{2}\.)|(?<=\)\.))(?P<comma>\s?,+)|["')\]}‘’“”«»]*(?=\s)"""
    r"""|(?=[";*:@'(){}\[\]‘’“”«»])(?![^\s.]{0,40}\.\s))(?P<gap>\s*)"""
)


class LineRules:
    """Word sets and patterns. All are for lower-cased text, apart from the two for headings.

    language: Gives the word lists, which the comments in `lang/en/words.txt` explain.
    """

    def __init__(self, language: LanguageData) -> None:
        # For the ends of sentences.
        self.abbreviations = frozenset(language.words("abbreviations"))
        self.abbreviations_before_comma = self.abbreviations.union(
            language.words("abbreviations_before_comma")
        )
        self.stop = _stop_pattern(self.abbreviations_before_comma)
        self.after_dotted_letters = frozenset(language.words("after_dotted_letters"))
        self.sentence_openers = frozenset(language.words("sentence_openers"))
        self.word_parts = frozenset(language.words("word_parts"))

        # For how a line bears on the lines below it.
        self.unfinished = language.pattern(r"(?:[,/&(]|\b%unfinished%)\Z")
        self.leads_in = language.pattern(r"\b(?:%unfinished%|%lead_ins%)[\s=*_#-]*\Z")
        self.opens_list = language.pattern(r"(?::|:\s?-|\b%list_openers%\.?)[*_\s]*\Z")
        self.prose = language.pattern(r"\b(?:%prose%|%lead_ins%)\b")

        # For the questions, answers and tables of forms.
        self.answer = language.pattern(
            r"(?:(?:%speakers%|%results%)\s?[:.-]\s*)?(?:[-–>*•\"“]|\[.?\]|\(.?\)|[☐☑☒□■])?\s*"
            r"(?:%answers%\W*(?:%choices%\W*){0,2}(?:[\d/ ]+\))?\Z|%short_answers%[,.])"
        )
        self.reply = language.pattern(r"%speakers%\s?:")
        self.answer_columns = language.pattern(r"(?:\A|[\t|]|\w\s\s)\s*%answer_columns%[\s|]*\Z")
        self.column_name = language.pattern(r"\s*%column_names%s?\s*")

        # For headings. A terse one, such as "O/E", needs no colon.
        terse = f"(?i:{language.any_of('terse_headings')})"
        self.terse_heading = re.compile(terse)
        # Capitals between the commas that were line breaks, or a terse heading before its text.
        self.unmarked_heading = re.compile(
            r"[\n.:](?: {0,2},?(?P<capitals>[A-Z][A-Z /&-]{3,60})(?:,(?! \w)| -,)"
            rf"|(?<!:)(?<!\w\.(?=\w)) {{0,8}}(?P<terse>{terse}) )"
        )


@cache
def rules_of(language: LanguageData) -> LineRules:
    """A language's rules, built once.

    language: The language, as `load_language` gives it.
    """
    return LineRules(language)


def _stop_pattern(abbreviations: Iterable[str]) -> re.Pattern[str]:
    """A pattern for a stop that may end a sentence.

    A question mark is no stop: it marks a doubt ("?PE"), or a question that belongs with its
    answer. Most stops follow a word that is no abbreviation. The group `after_word` matches then,
    which saves checking the stop in Python.
    """
    after_word = r"(?<=[^\W\d_]{2}\.)"
    # A look-behind must have a fixed width, so there is one for each length.
    for _, of_one_length in groupby(sorted(abbreviations, key=len), len):
        choices = "|".join(re.escape(word) for word in of_one_length)
        after_word += rf"(?<!(?<![^\W_])(?:{choices})\.)"
    return re.compile(rf"[.!](?P<after_word>{after_word})?{_AFTER_STOP}")
