"""Names that stand where a heading could: before a colon or a dash, or alone on a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..lexicon.headings import Headings, Meaning
from .line_rules import Rules
from .lines import BULLET

_NAME = r"[^\W\d_](?:[^\W_]{1,30}|[/&'’()+]|[-_](?=[^\W_])|[^\S\n\t]{1,8}(?=[^\W_]|[/&(+])){0,24}"
_MARKS = r"[*_#=\[\]<>~]"
_COLON = re.compile(r":(?!\d\d|//)")
# Read backwards from a colon: marks, a name, and what leads up to it.
_BEFORE_COLON = re.compile(
    rf"(?:{_MARKS}|[^\S\n]){{0,6}}\.?(?P<name>(?:[\w/&'’()+-]|[^\S\n\t]){{0,80}}[^\W\d_])"
    r"(?P<lead>[^\n]{0,24})"
)
# The same for a name such as "A.P.R.".
_DOTTED_BEFORE_COLON = re.compile(
    r"[^\S\n]{0,2}\.?(?P<name>(?:[^\W\d_]\.){1,4}[^\W\d_])(?![\w/])(?P<lead>[^\n]{0,24})"
)
_LINE_LEAD = re.compile(
    rf"(?P<indent>\s*)(?:{_MARKS}{{2,}}\s*|[#\[<]\s*|(?P<bullet>{BULLET.pattern})\s*)?[*_]*"
)
_NUMBERED = re.compile(r"(?:[a-hA-H]|[ivx]{1,4}|[IVX]{1,4})\)\s*")
# Exports that turned line breaks into commas leave "text.,HEADING:".
_COMMA_LEAD = re.compile(r"(?:[.:]\s*,\s*|,)(?P<bullet>\d\d?\.\s+)?\Z")
_SENTENCE_LEAD = re.compile(r"(?:[.!?;|\t:]\s?|\s\s)[*_]{0,8}\Z")
_LATER_WORD = re.compile(r"(?<=\s)[^\W\d_]")
_NAME_ON_LINE = re.compile(
    rf"\n(?P<lead>[^\S\n]{{0,16}}(?:(?:{_MARKS}|-){{1,12}} ?|(?:\d\d?|[IVX]{{1,4}})[.)] +)?)"
    rf"(?=(?P<name>{_NAME}))(?P=name)(?<![^\n]{{90}})"
    rf"(?: ?(?:{_MARKS}|-){{0,12}}\.?[^\S\n]{{0,40}}(?=\n|\Z)|[*_]{{0,2}}(?:\t| ?[-–—=] | ?[–—]))"
)
_ENDS_LINE = re.compile(r"[*_\s-]{0,40}?(?:[\n,]|\Z)")
_UNDERLINE = re.compile(r"[^\S\n]*\n[^\S\n]*[-=_~*─━]{3,}[^\S\n]*(?:\n|\Z)")
_READING = re.compile(r"\s*\d+(?![.)]\s|\d)")

LINE, SENTENCE, INSIDE = range(3)


class Label(NamedTuple):
    """`start` and `end` take in its bullet and its colon, and `at` is where the name starts.

    `place` says whether it starts a line or a sentence. `mark` is ":", "-" for another separator,
    "" for a name alone on its line, or " " for one such as "O/E" that needs no separator.
    """

    start: int
    end: int
    at: int
    name: str
    meaning: Meaning
    place: int
    mark: str
    indent: int = 0
    bullet: bool = False
    alone: bool = False
    ruled: bool = False


def find_labels(text: str, headings: Headings, rules: Rules) -> list[Label]:
    """Labels in order. Where two start together, a separator or a known name wins."""
    labels: dict[int, Label] = {}
    for find in (_before_colons, _on_lines, _without_separators):
        for label in find(text, headings, rules):
            if not (first := labels.get(label.at)) or not (first.mark or first.meaning.kind):
                labels[label.at] = label
    return [labels[at] for at in sorted(labels)]


def _before_colons(text: str, headings: Headings, rules: Rules) -> Iterator[Label]:
    backwards = text[::-1]
    for colon in _COLON.finditer(text):
        if not (found := _name_before(backwards, len(text) - colon.start(), headings)):
            continue
        name, lead, at = found["name"][::-1], found["lead"][::-1], len(text) - found.end("name")
        if number := _NUMBERED.match(name):
            name, lead, at = name[number.end() :], lead + number[0], at + number.end()
        end, meaning = colon.end(), headings.meaning(name, True)
        # "P: 90" and "FH: 32" are measurements.
        if len(name) <= 2 and _READING.match(text, end):
            continue
        alone = bool(_ENDS_LINE.match(text, end))
        starts_line = at == len(lead) or text[at - len(lead) - 1] == "\n"
        if starts_line and (line := _LINE_LEAD.fullmatch(lead)):
            label = _on_line(text, line, at, end, name, meaning, ":", alone)
        elif comma := _COMMA_LEAD.search(lead):
            start = at - len(comma["bullet"] or "")
            label = Label(start, end, at, name, meaning, LINE, ":", 0, start < at, alone)
        else:
            place = SENTENCE if _SENTENCE_LEAD.search(lead) else INSIDE
            label = Label(at, end, at, name, meaning, place, ":", alone=alone)
        # In "COMPLICATIONS: None  DIAGNOSIS:" the first word answers the heading before.
        may_be_two = not (meaning.kind or meaning.within) or (
            "  " in name and lead.rstrip().endswith(":")
        )
        if may_be_two and (tail := _run_in(label, headings, rules)):
            yield tail
        elif label.place != INSIDE or name[0].isupper() and not lead.isupper():
            yield label


def _name_before(backwards: str, position: int, headings: Headings) -> re.Match[str] | None:
    """Dotted letters are one name only if it is a known heading."""
    dotted = _DOTTED_BEFORE_COLON.match(backwards, position)
    if dotted and headings.meaning(dotted["name"][::-1], True).kind:
        return dotted
    return _BEFORE_COLON.match(backwards, position)


def _run_in(label: Label, headings: Headings, rules: Rules) -> Label | None:
    """A known heading at the end of other words, as in "no fever PAST HISTORY:"."""
    for word in _LATER_WORD.finditer(label.name):
        before, name = label.name[: word.start()], label.name[word.start() :]
        last = before.split()[-1]
        is_set_off = before[-2:].isspace() or rules.terse_heading.fullmatch(name)
        changes_case = name.isupper() and not last.isupper() or name[0].isupper() and last.islower()
        if len(name) > 1 and (is_set_off or changes_case):
            meaning = headings.meaning(name, True)
            if meaning.kind and not rules.leads_in.fullmatch(last.lower()):
                at = label.at + word.start()
                return Label(at, label.end, at, name, meaning, SENTENCE, ":", alone=label.alone)
    return None


def _on_lines(text: str, headings: Headings, rules: Rules) -> Iterator[Label]:
    for found in _NAME_ON_LINE.finditer("\n" + text):
        name, at, end = found["name"], found.start("name") - 1, found.end() - 1
        alone = text[end : end + 1] in ("", "\n")
        if found[0].rstrip().endswith(".") and not name.isupper():
            continue
        meaning = headings.meaning(name, not alone)
        line = _LINE_LEAD.fullmatch(found["lead"]) or _LINE_LEAD.match("")
        assert line
        label = _on_line(text, line, at, end, name, meaning, "" if alone else "-", alone)
        # "- Allergies" is an item of a list, and "no change in\nmedications" is a sentence.
        is_item = label.bullet and (" " not in name and not name.isupper() or len(line[0]) < 3)
        above = text[max(0, found.start() - 24) : max(0, found.start() - 1)]
        goes_on = rules.unfinished.search(above.lower().rpartition("\n")[2].rstrip())
        if not is_item and not goes_on and (alone or meaning.kind):
            yield label


def _on_line(
    text: str,
    lead: re.Match[str],
    at: int,
    end: int,
    name: str,
    meaning: Meaning,
    mark: str,
    alone: bool,
) -> Label:
    start = at - len(lead[0]) + len(lead["indent"])
    indent, bullet = len(lead["indent"].expandtabs(4)), bool(lead["bullet"])
    ruled = alone and (start < at and not bullet or bool(_UNDERLINE.match(text, end)))
    return Label(start, end, at, name, meaning, LINE, mark, indent, bullet, alone, ruled)


def _without_separators(text: str, headings: Headings, rules: Rules) -> Iterator[Label]:
    for found in rules.unmarked_heading.finditer("\n" + text):
        form = found.lastgroup or ""
        name, at = found[form].rstrip(" -"), found.start(form) - 1
        if (meaning := headings.meaning(name, False)).kind:
            place, mark = (SENTENCE, " ") if form == "terse" else (LINE, "-")
            yield Label(at, found.end() - 1, at, name, meaning, place, mark)
