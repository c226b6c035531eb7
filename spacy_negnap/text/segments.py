"""Cut a note into segments: sentences, list items and form fields, each with its header."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from ..lang import DEFAULT_LANGUAGE, LanguageSetting, load_language
from ..lang.spelling import lower
from ..lexicon import default_lexicon
from ..types import Range
from .line_rules import Rules, rules_of
from .lines import BULLET, OPEN_FIELD
from .runs import Line, find_runs
from .sections import Section, find_sections
from .sentences import sentence_ranges

# A list that runs on in its line: "RISKS:,1. Bleeding.,2. Infection."
_LEAD_IN = re.compile(rf":(?:[\s,]*(?P<bullet>{BULLET.pattern})|\s*,)")
_LONGEST_BARE_HEADER = 60
_LONGEST_HEADER = 200
_MOST_HEADERS = 4
_FARTHEST_SIBLING = 12


class Segment(NamedTuple):
    """Character offsets. `headers` are the lines that govern this one, such as "Denies:".

    The outermost comes first.
    """

    start: int
    end: int
    headers: tuple[Range, ...] = ()


class _Block(NamedTuple):
    """The lines under a header."""

    header: Range
    header_line: Line
    first_item: Line
    is_lead_in: bool

    def holds(self, line: Line) -> bool:
        first = self.first_item
        if line is first:
            return True
        is_spaced_list = first.after_blank and first.is_fragment and line.is_fragment
        if line.after_blank and not (first.bullet and line.bullet or is_spaced_list):
            return False
        if first.indent > self.header_line.indent:
            return line.indent > self.header_line.indent
        if first.bullet:
            return line.bullet or line.indent > first.indent
        return not line.is_field or first.is_field

    def gives_way_to(self, header: Line, is_lead_in: bool) -> bool:
        """Whether a new header replaces this one, instead of opening a block inside it."""
        # "Denies:" goes on over "GI:" and "Resp:", up to "Reports:".
        if self.is_lead_in and not is_lead_in and self.first_item.text.endswith(":"):
            return False
        own = self.header_line
        return header.indent <= own.indent and header.bullet <= own.bullet


def find_segments(
    text: str,
    language: LanguageSetting = DEFAULT_LANGUAGE,
    sections: Sequence[Section] | None = None,
    *,
    around: Sequence[Range] | None = None,
) -> list[Segment]:
    """Segments in order. `text` comes from `lines.unwrap`. Each heading starts a new one.

    With `around`, stretches that touch none of those ranges may be left as one segment.
    """
    wanted = bytearray(b"\1" if around is None else b"\0") * len(text)
    for start, end in around or ():
        wanted[start:end] = b"\1" * (end - start)
    language = load_language(language)
    if sections is None:
        sections = find_sections(text, default_lexicon(language))
    headings = {s.start: s.heading[1] for s in sections if s.start <= s.heading[0]}
    cuts = list(headings)
    lowered, rules = lower(text), rules_of(language)
    runs = find_runs(text, lowered, headings, rules)
    segments: list[Segment] = []
    blocks: list[_Block] = []
    for index, run in enumerate(runs):
        line = run[0]
        following = runs[index + 1][0] if index + 1 < len(runs) else None
        opens = following is not None and _opens_block(run, following, rules)
        is_lead_in = opens and bool(rules.prose.search(run[-1].text[-_LONGEST_HEADER:]))
        if line.start in headings and not line.indent and not line.bullet:
            blocks.clear()
        while blocks and (
            not blocks[-1].holds(line) or opens and blocks[-1].gives_way_to(line, is_lead_in)
        ):
            blocks.pop()
        headers = tuple(block.header for block in blocks[-_MOST_HEADERS:])
        sibling = _plus_item_beside(runs, index) or _field_beside(runs, index)
        if sibling and sibling not in headers:
            headers += (sibling,)
        inner_cuts = cuts[bisect_right(cuts, line.start) : bisect_left(cuts, run[-1].end)]
        for start, end in pairwise([line.start, *inner_cuts, run[-1].end]):
            end = start + len(lowered[start:end].rstrip())
            # A header is a last sentence, and its answer a first.
            if opens or headers or wanted.find(1, start, end) >= 0:
                segments += _sentences(text, lowered, start, end, headers, rules)
            else:
                segments.append(Segment(start, end))
            headers = ()
        if opens and following:
            start, end, _ = segments[-1]
            header = max(start, end - _LONGEST_HEADER), end
            blocks.append(_Block(header, line, following, is_lead_in))
    return segments


def _sentences(
    text: str, lowered: str, first: int, last: int, headers: tuple[Range, ...], rules: Rules
) -> Iterator[Segment]:
    """Headers govern each sentence that starts a line, and a lead-in each item that follows it."""
    lead_in: re.Match[str] | None = None
    list_headers = headers
    for start, end in sentence_ranges(text, lowered, first, last, rules):
        starts_line = headers and (start == first or "\n" in lowered[max(0, start - 8) : start])
        own = headers if starts_line else ()
        has_colon = lowered.find(":", start, end) >= 0
        if lead_in and lead_in["bullet"]:
            own = list_headers if BULLET.match(lowered, start, end) else own
        elif lead_in and end - start <= _LONGEST_BARE_HEADER and lowered[start - 1] == ",":
            own = own if has_colon else list_headers
        else:
            lead_in = None
        yield Segment(start, end, own)
        if has_colon and (found := _LEAD_IN.search(lowered, start, end)):
            lead_in, colon = found, found.start() + 1
            list_headers = (*headers, (max(start, colon - _LONGEST_HEADER), colon))


def _opens_block(run: list[Line], following: Line, rules: Rules) -> bool:
    last = run[-1]
    if last.is_heading or last.opens_list(rules) or last.heads_columns(rules):
        return True
    if last.ends_sentence:
        return False
    is_indented = following.indent > run[0].indent
    if following.bullet:
        return is_indented or not run[0].bullet
    # "Denies" above "GI: nausea".
    is_bare = len(run) == 1 and last.is_fragment and not last.bullet and following.is_field
    return is_bare and (
        is_indented or len(last.text) > 4 and bool(rules.prose.fullmatch(last.text))
    )


def _plus_item_beside(runs: list[list[Line]], index: int) -> Range | None:
    """A dash is a bullet in most lists, and a minus sign in one that has a plus: show that."""
    if runs[index][0].text[0] not in "-−–":
        return None
    for step in (-1, 1):
        for line in _neighbours(runs, index, step):
            if line.text[0] == "+" and line.indent == runs[index][0].indent:
                return line.start, min(line.end, line.start + _LONGEST_BARE_HEADER)
            if line.text[0] not in "-−–":
                break
    return None


def _field_beside(runs: list[list[Line]], index: int) -> Range | None:
    """The dash of "Pallor -" is a minus sign near a plus, and a blank near others: show which."""
    if not OPEN_FIELD.search(runs[index][0].text[-2:]):
        return None
    lines = [line for step in (-1, 1) for line in _neighbours(runs, index, step)]
    fields = [line for line in lines if line.is_fragment]
    signed = (line for line in fields if line.text.endswith("+"))
    blank = (line for line in fields if OPEN_FIELD.search(line.text))
    return next(((line.start, line.end) for line in chain(signed, blank)), None)


def _neighbours(runs: list[list[Line]], index: int, step: int) -> Iterator[Line]:
    """The first lines of the runs on one side, as far as a blank line."""
    for other in range(index + step, index + step * _FARTHEST_SIBLING, step):
        if not 0 <= other < len(runs) or runs[max(other, other - step)][0].after_blank:
            return
        yield runs[other][0]
