"""The patterns for lines, sentences and headings that hold a language's words."""

import re
from functools import cache
from itertools import groupby

from ..lang import LanguageData

# Not "?": it marks a doubt ("?PE"), or a question that belongs with its answer. Exports that
# turned line breaks into commas leave "text.,HEADING:".
_AFTER_STOP = (
    r"""(?:(?:(?<=[^\W_]{2}\.)|(?<=\)\.))(?P<comma>\s?,+)|["')\]}‘’“”«»]*(?=\s)"""
    r"""|(?=[";*:@'(){}\[\]‘’“”«»])(?![^\s.]{0,40}\.\s))(?P<gap>\s*)"""
)


class Rules:
    """Each is for lower-cased text, apart from the two for headings."""

    def __init__(self, language: LanguageData) -> None:
        self.abbreviations = frozenset(language.words("abbreviations"))
        self.before_comma = self.abbreviations.union(language.words("abbreviations_before_comma"))
        # Most stops follow a word that is no abbreviation, and the pattern can tell that itself.
        by_length = groupby(sorted(self.before_comma, key=len), len)
        words = ("|".join(map(re.escape, group)) for _, group in by_length)
        is_plain = r"(?<=[^\W\d_]{2}\.)" + "".join(rf"(?<!(?<![^\W_])(?:{w})\.)" for w in words)
        self.stop = re.compile(rf"[.!](?P<after_word>{is_plain})?{_AFTER_STOP}")
        self.after_letters = frozenset(language.words("after_dotted_letters"))
        self.openers = frozenset(language.words("sentence_openers"))
        self.word_parts = frozenset(language.words("word_parts"))
        self.unfinished = language.pattern(r"(?:[,/&(]|\b%unfinished%)\Z")
        self.leads_in = language.pattern(r"\b(?:%unfinished%|%lead_ins%)[\s=*_#-]*\Z")
        self.prose = language.pattern(r"\b(?:%prose%|%lead_ins%)\b")
        self.answer = language.pattern(
            r"(?:(?:%speakers%|%results%)\s?[:.-]\s*)?(?:[-–>*•\"“]|\[.?\]|\(.?\)|[☐☑☒□■])?\s*"
            r"(?:%answers%\W*(?:%choices%\W*){0,2}(?:[\d/ ]+\))?\Z|%short_answers%[,.])"
        )
        self.reply = language.pattern(r"%speakers%\s?:")
        self.opens_list = language.pattern(r"(?::|:\s?-|\b%list_openers%\.?)[*_\s]*\Z")
        self.answer_columns = language.pattern(r"(?:\A|[\t|]|\w\s\s)\s*%answer_columns%[\s|]*\Z")
        self.column_name = language.pattern(r"\s*%column_names%s?\s*")
        terse = f"(?i:{language.any_of('terse_headings')})"
        self.terse_heading = re.compile(terse)
        # Capitals between the commas that were line breaks, or a terse heading before its text.
        self.unmarked_heading = re.compile(
            r"[\n.:](?: {0,2},?(?P<capitals>[A-Z][A-Z /&-]{3,60})(?:,(?! \w)| -,)"
            rf"|(?<!:)(?<!\w\.(?=\w)) {{0,8}}(?P<terse>{terse}) )"
        )


rules_of = cache(Rules)
