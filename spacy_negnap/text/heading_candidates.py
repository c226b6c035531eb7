"""Names that stand where a heading could: before a colon or a dash, or alone on a line.

`sections` then decides which of them are headings.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..lexicon.headings import HeadingMeaning, Headings
from .line_rules import LineRules
from .lines import BULLET

#: A candidate's `place`.
STARTS_LINE, STARTS_SENTENCE, INSIDE_SENTENCE = range(3)

#: A candidate's `separator`. DASH also stands for a tab, "=" or a comma. A name that is alone on
#: its line has none, and a terse heading such as "O/E" needs only a space.
COLON, DASH, SPACE, NO_SEPARATOR = ":", "-", " ", ""

_NAME = r"[^\W\d_](?:[^\W_]{1,30}|[/&'’()+]|[-_](?=[^\W_])|[^\S\n\t]{1,8}(?=[^\W_]|[/&(+])){0,24}"
_MARKS = r"[*_#=\[\]<>~]"
_COLON = re.compile(r":(?!\d\d|//)")
# Read backwards from a colon: marks, a name, and the "lead", which is what stands before the name.
_BEFORE_COLON = re.compile(
    rf"(?:{_MARKS}|[^\S\n]){{0,6}}\.?(?P<name>(?:[\w/&'’()+-]|[^\S\n\t]){{0,80}}[^\W\d_])"
    r"(?P<lead>[^\n]{0,24})"
)
# The same for a name such as "A.P.R.".
_DOTTED_BEFORE_COLON = re.compile(
    r"[^\S\n]{0,2}\.?(?P<name>(?:[^\W\d_]\.){1,4}[^\W\d_])(?![\w/])(?P<lead>[^\n]{0,24})"
)
# The lead of a name that starts a line: an indent, and then marks or a bullet.
_LINE_LEAD = re.compile(
    rf"(?P<indent>\s*)(?:{_MARKS}{{2,}}\s*|[#\[<]\s*|(?P<bullet>{BULLET.pattern})\s*)?[*_]*"
)
# Exports that turned line breaks into commas leave "text.,HEADING:".
_COMMA_LEAD = re.compile(r"(?:[.:]\s*,\s*|,)(?P<bullet>\d\d?\.\s+)?\Z")
_SENTENCE_LEAD = re.compile(r"(?:[.!?;|\t:]\s?|\s\s)[*_]{0,8}\Z")
_LIST_LETTER = re.compile(r"(?:[a-hA-H]|[ivx]{1,4}|[IVX]{1,4})\)\s*")
_LATER_WORD = re.compile(r"(?<=\s)[^\W\d_]")
# A name at the start of a line, which the line's end, a tab or a dash follows.
_NAME_ON_LINE = re.compile(
    rf"\n(?P<lead>[^\S\n]{{0,16}}(?:(?:{_MARKS}|-){{1,12}} ?|(?:\d\d?|[IVX]{{1,4}})[.)] +)?)"
    rf"(?=(?P<name>{_NAME}))(?P=name)(?<![^\n]{{90}})"
    rf"(?: ?(?:{_MARKS}|-){{0,12}}\.?[^\S\n]{{0,40}}(?=\n|\Z)|[*_]{{0,2}}(?:\t| ?[-–—=] | ?[–—]))"
)
_ENDS_LINE = re.compile(r"[*_\s-]{0,40}?(?:[\n,]|\Z)")
_UNDERLINE = re.compile(r"[^\S\n]*\n[^\S\n]*[-=_~*─━]{3,}[^\S\n]*(?:\n|\Z)")
_MEASUREMENT = re.compile(r"\s*\d+(?![.)]\s|\d)")
# How many characters before a line are searched for an unfinished sentence.
_LOOK_BACK = 24


class HeadingCandidate(NamedTuple):
    """A name that may be a heading, and how it is set out. Offsets index the note.

    start: Where it starts, with any bullet or marks before the name.
    end: Where it ends, with its separator.
    name_start: Where the name itself starts.
    name: The name as it is written.
    meaning: What the lexicon knows of the name.
    place: STARTS_LINE, STARTS_SENTENCE or INSIDE_SENTENCE.
    separator: What follows the name: COLON, DASH, SPACE or NO_SEPARATOR.
    indent: The columns of white space before it, if it starts a line.
    has_bullet: Whether a bullet or a list number comes before the name.
    is_alone: Whether no text follows it on its line.
    is_decorated: Whether it is alone, and is underlined or has marks such as "##" before it.
    """

    start: int
    end: int
    name_start: int
    name: str
    meaning: HeadingMeaning
    place: int
    separator: str
    indent: int = 0
    has_bullet: bool = False
    is_alone: bool = False
    is_decorated: bool = False

    @property
    def name_end(self) -> int:
        """Where the name itself ends."""
        return self.name_start + len(self.name)

    @property
    def is_known(self) -> bool:
        """Whether the lexicon has the name, as a heading or as a sub-heading."""
        return bool(self.meaning.kind or self.meaning.within)


def find_heading_candidates(
    text: str, headings: Headings, rules: LineRules
) -> list[HeadingCandidate]:
    """Find every name that is set out like a heading.

    text: The whole note, as `lines.unwrap` leaves it.
    headings: The names that the lexicon knows.
    rules: The patterns of the note's language.
    RETURNS: The candidates in order. Where two start together, a separator or a known name wins.
    """
    by_start: dict[int, HeadingCandidate] = {}
    for find in (_before_colons, _on_lines, _without_separators):
        for candidate in find(text, headings, rules):
            earlier = by_start.get(candidate.name_start)
            if earlier is None or not (earlier.separator or earlier.meaning.kind):
                by_start[candidate.name_start] = candidate
    return [by_start[start] for start in sorted(by_start)]


def _before_colons(text: str, headings: Headings, rules: LineRules) -> Iterator[HeadingCandidate]:
    backwards = text[::-1]
    for colon in _COLON.finditer(text):
        found = _name_before(backwards, len(text) - colon.start(), headings)
        if not found:
            continue
        name = found["name"][::-1]
        lead = found["lead"][::-1]
        name_start = len(text) - found.end("name")
        if list_letter := _LIST_LETTER.match(name):
            name = name[list_letter.end() :]
            lead += list_letter.group()
            name_start += list_letter.end()
        # "P: 90" and "FH: 32" are measurements.
        if len(name) <= 2 and _MEASUREMENT.match(text, colon.end()):
            continue

        meaning = headings.meaning(name, has_colon=True)
        candidate = _with_colon(text, lead, name_start, colon.end(), name, meaning)
        # In "COMPLICATIONS: None  DIAGNOSIS:" the first word answers the heading before.
        may_start_with_answer = "  " in name and lead.rstrip().endswith(":")
        run_in = None
        if may_start_with_answer or not candidate.is_known:
            run_in = _run_in_heading(candidate, headings, rules)
        if run_in:
            yield run_in
        elif candidate.place != INSIDE_SENTENCE or _is_set_off_by_case(name, lead):
            yield candidate


def _is_set_off_by_case(name: str, lead: str) -> bool:
    # The name is empty where a list letter is all that stands before the colon, as in "(A):".
    return name[:1].isupper() and not lead.isupper()


def _name_before(backwards: str, position: int, headings: Headings) -> re.Match[str] | None:
    """Match the name before a colon. Dotted letters are one name only if it is a known heading."""
    dotted = _DOTTED_BEFORE_COLON.match(backwards, position)
    if dotted and headings.meaning(dotted["name"][::-1], has_colon=True).kind:
        return dotted
    return _BEFORE_COLON.match(backwards, position)


def _with_colon(
    text: str, lead: str, name_start: int, end: int, name: str, meaning: HeadingMeaning
) -> HeadingCandidate:
    """The candidate for a name before a colon. Its place is told by the `lead` before the name."""
    is_alone = bool(_ENDS_LINE.match(text, end))
    lead_start = name_start - len(lead)
    if lead_start == 0 or text[lead_start - 1] == "\n":
        line_lead = _LINE_LEAD.fullmatch(lead)
        if line_lead:
            return _starting_line(text, line_lead, name_start, end, name, meaning, COLON, is_alone)

    bullet = ""
    if comma := _COMMA_LEAD.search(lead):
        place = STARTS_LINE
        bullet = comma["bullet"] or ""
    elif _SENTENCE_LEAD.search(lead):
        place = STARTS_SENTENCE
    else:
        place = INSIDE_SENTENCE
    start = name_start - len(bullet)
    return HeadingCandidate(
        start,
        end,
        name_start,
        name,
        meaning,
        place,
        COLON,
        has_bullet=bool(bullet),
        is_alone=is_alone,
    )


def _run_in_heading(
    candidate: HeadingCandidate, headings: Headings, rules: LineRules
) -> HeadingCandidate | None:
    """A known heading at the end of other words, as in "no fever PAST HISTORY:"."""
    for word in _LATER_WORD.finditer(candidate.name):
        before = candidate.name[: word.start()]
        name = candidate.name[word.start() :]
        word_before = before.split()[-1]
        is_set_off = before[-2:].isspace() or rules.terse_heading.fullmatch(name)
        if len(name) == 1 or not (is_set_off or _changes_case(word_before, name)):
            continue
        meaning = headings.meaning(name, has_colon=True)
        if meaning.kind and not rules.leads_in.fullmatch(word_before.lower()):
            start = candidate.name_start + word.start()
            return HeadingCandidate(
                start=start,
                end=candidate.end,
                name_start=start,
                name=name,
                meaning=meaning,
                place=STARTS_SENTENCE,
                separator=COLON,
                is_alone=candidate.is_alone,
            )
    return None


def _changes_case(word_before: str, name: str) -> bool:
    if name.isupper() and not word_before.isupper():
        return True
    return name[0].isupper() and word_before.islower()


def _on_lines(text: str, headings: Headings, rules: LineRules) -> Iterator[HeadingCandidate]:
    """Names that start a line, and are alone on it or come before a dash or a tab."""
    # The newline that is put first lets the first line match, and moves every offset by one.
    for found in _NAME_ON_LINE.finditer("\n" + text):
        name = found["name"]
        if found.group().rstrip().endswith(".") and not name.isupper():
            continue
        name_start = found.start("name") - 1
        end = found.end() - 1
        is_alone = text[end : end + 1] in ("", "\n")
        separator = NO_SEPARATOR if is_alone else DASH
        meaning = headings.meaning(name, has_colon=not is_alone)
        if not is_alone and not meaning.kind:
            continue
        lead = _LINE_LEAD.fullmatch(found["lead"]) or _LINE_LEAD.match("")
        assert lead
        if _is_list_item(name, lead) or _goes_on_from_above(text, found.start(), rules):
            continue
        yield _starting_line(text, lead, name_start, end, name, meaning, separator, is_alone)


def _is_list_item(name: str, lead: re.Match[str]) -> bool:
    """Tell an item such as "- Allergies" from a heading such as "1. FAMILY HISTORY"."""
    if not lead["bullet"]:
        return False
    is_one_plain_word = " " not in name and not name.isupper()
    return is_one_plain_word or len(lead.group()) < 3


def _goes_on_from_above(text: str, line_start: int, rules: LineRules) -> bool:
    """Whether the line above is unfinished, as "no change in" is above "medications"."""
    before = text[max(0, line_start - _LOOK_BACK) : max(0, line_start - 1)]
    _, _, above = before.lower().rpartition("\n")
    return bool(rules.unfinished.search(above.rstrip()))


def _starting_line(
    text: str,
    lead: re.Match[str],
    name_start: int,
    end: int,
    name: str,
    meaning: HeadingMeaning,
    separator: str,
    is_alone: bool,
) -> HeadingCandidate:
    """The candidate for a name that starts a line. `lead` is a match of `_LINE_LEAD`."""
    start = name_start - len(lead.group()) + len(lead["indent"])
    has_bullet = bool(lead["bullet"])
    has_marks = start < name_start and not has_bullet
    return HeadingCandidate(
        start,
        end,
        name_start,
        name,
        meaning,
        STARTS_LINE,
        separator,
        indent=len(lead["indent"].expandtabs(4)),
        has_bullet=has_bullet,
        is_alone=is_alone,
        is_decorated=is_alone and (has_marks or bool(_UNDERLINE.match(text, end))),
    )


def _without_separators(
    text: str, headings: Headings, rules: LineRules
) -> Iterator[HeadingCandidate]:
    """Known headings that are terse, such as "O/E", or are in capitals between commas."""
    for found in rules.unmarked_heading.finditer("\n" + text):
        form = found.lastgroup or ""
        name = found[form].rstrip(" -")
        meaning = headings.meaning(name, has_colon=False)
        if not meaning.kind:
            continue
        start = found.start(form) - 1
        end = found.end() - 1
        if form == "terse":
            yield HeadingCandidate(start, end, start, name, meaning, STARTS_SENTENCE, SPACE)
        else:
            yield HeadingCandidate(start, end, start, name, meaning, STARTS_LINE, DASH)
