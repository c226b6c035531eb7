"""Inline markup for examples that are written or generated.

    She «denies» {-fever} but has a {+cough}. {-Rash>} is «absent».

`{+x}` is an affirmed mention and `{-x}` a negated one. `«x»` is a cue. A negated mention's cue is
the one inside the mention, or else the last one before it, or with `>` the first one after it.

`{NH|x}` labels five attributes at once, of which those with their letter given are true: N for
negated, U for uncertain, I for hypothetical, H for historical and F for family. In `{P|x}`, all
five are false.

    ⟦She «denies» {-fever}⟧ but has a cough. ⟦The room was {-«un»tidy}⟧.

In an example of a scope, `⟦x⟧` is each stretch of the scope, and the mentions are the event. A line
marks one negation, and is repeated for each further one.

A file has one `kind<TAB>markup` example a line, with `\\n` and `\\t` for line breaks and tabs.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, NegnapError
from ..types import ATTRIBUTES, NEGATED, Row
from .sources import read_text, split_lines

# An attribute with no letter stays unlabelled, since the written examples say nothing of it.
_ATTRIBUTE_BY_LETTER = dict(zip("NUIHF", ATTRIBUTES, strict=False))
_MARK = re.compile(
    r"\{(?:[+-]|(?:P|[NUIHF]+)\|)"  # the start of a mention: {+ or {- or {NH|
    r"|>?\}"  # the end of a mention
    r"|[«»⟦⟧]"
)
# Each kind of bracket is known by its opening character.
_MENTION = "{"
_CUE = "«"
_SCOPE = "⟦"
_KIND_BY_CLOSER = {"}": _MENTION, "»": _CUE, "⟧": _SCOPE}
# The start of a line of a file: "plain<TAB>".
_EXAMPLE_KIND = re.compile(r"[\w-]+\t")
_SCOPE_FIX = "Write the kind, a tab, and text such as ⟦She did «not» {-ring}⟧, but he waited."
_MENTION_FIX = "Write the kind, a tab, and text such as «No» {-fever} but a {+cough}."

# Older files of scopes have no kinds, and lines such as: [She did «not» *ring] , but he waited .
_OLD_EVENT = re.compile(r"\*([^\s⟧]+)")
# Their braces are text, so private-use characters stand in for the braces during parsing.
_OLD_MARKS_TO_NEW = str.maketrans("[]{}", "⟦⟧\ue000\ue001")
_RESTORE_BRACES = str.maketrans("\ue000\ue001", "{}")


class _Bracketed(NamedTuple):
    """A stretch of an example's plain text, and the marks that stood round it."""

    start: int
    end: int
    opener: str
    closer: str

    def offsets(self) -> Row:
        return {"start": self.start, "end": self.end}


def labels_of(codes: str) -> dict[str, bool]:
    """Get the labels that a mention's mark stands for, by attribute.

    codes: "+" or "-", which label `negated` alone, or letters such as "NH" or "P", which label
        five attributes.
    """
    if codes in ("+", "-"):
        return {NEGATED: codes == "-"}
    return {attribute: letter in codes for letter, attribute in _ATTRIBUTE_BY_LETTER.items()}


def parse_markup(markup: str) -> Row:
    """Turn one example of mentions into a row. Brackets that do not pair raise `NegnapError`.

    markup: The example, without its kind.
    RETURNS: A row with `text` and `spans`. A negated span's `cue` has `start` and `end`.
    """
    text, bracketed = _parse_brackets(markup)
    spans = []
    for mention in bracketed[_MENTION]:
        span = mention.offsets() | labels_of(mention.opener.strip("{|"))
        cue = _cue_of(mention, bracketed[_CUE]) if span["negated"] else None
        if cue:
            span["cue"] = cue.offsets()
        spans.append(span)
    return {"text": text, "spans": spans}


def parse_scope_markup(markup: str) -> Row:
    """Turn one example of a scope into a row. Brackets that do not pair raise `NegnapError`.

    markup: The example, without its kind.
    RETURNS: A row with `text`, and one negation or none in `negations`. A negation's `cue`, `scope`
        and `event` are each a list of spans.
    """
    text, bracketed = _parse_brackets(markup)
    cue = [part.offsets() for part in bracketed[_CUE]]
    scope = [part.offsets() for part in bracketed[_SCOPE]]
    event = [part.offsets() for part in bracketed[_MENTION]]
    if cue:
        return {"text": text, "negations": [{"cue": cue, "scope": scope, "event": event}]}
    if scope or event:
        raise NegnapError("there is a scope or an event, and no cue")
    return {"text": text, "negations": []}


def _parse_brackets(markup: str) -> tuple[str, dict[str, list[_Bracketed]]]:
    """Get the plain text, and for each kind of bracket the stretches that it encloses."""
    text = ""
    position = 0
    bracketed: dict[str, list[_Bracketed]] = {_MENTION: [], _CUE: [], _SCOPE: []}
    # For each kind of bracket that is open now: where it opened in the plain text, and its mark.
    open_brackets: dict[str, tuple[int, str]] = {}
    for match in _MARK.finditer(markup):
        text += markup[position : match.start()]
        position = match.end()
        mark = match.group()
        is_closer = mark[-1] in _KIND_BY_CLOSER
        kind = _KIND_BY_CLOSER[mark[-1]] if is_closer else mark[0]
        if not is_closer and kind not in open_brackets:
            open_brackets[kind] = (len(text), mark)
            continue
        if is_closer and kind in open_brackets:
            start, opener = open_brackets.pop(kind)
            if start < len(text):
                bracketed[kind].append(_Bracketed(start, len(text), opener, mark))
                continue
        # The bracket is inside another of its kind, closes nothing, or encloses no text.
        raise NegnapError(f"unexpected {mark!r} at character {match.start()}")
    if open_brackets:
        raise NegnapError("a mention, a cue or a scope is not closed")
    return text + markup[position:], bracketed


def _cue_of(mention: _Bracketed, cues: list[_Bracketed]) -> _Bracketed | None:
    inside = [cue for cue in cues if cue.start < mention.end and mention.start < cue.end]
    if inside:
        return inside[0]
    before = [cue for cue in cues if cue.end <= mention.start]
    points_forward = ">" in mention.closer
    if before and not points_forward:
        return before[-1]
    after = [cue for cue in cues if cue.start >= mention.end]
    return after[0] if after else None


def read_markup(path: Path) -> Iterator[Row]:
    """Read a file of examples of mentions.

    path: The file. Its blank lines, and its lines that start with `#`, are skipped.
    YIELDS: The rows of `parse_markup`, each with its `kind` and an `id` made from its line number.
    """
    return _parse_lines(path, split_lines(read_text(path)), parse_markup, _MENTION_FIX)


def read_scope_markup(paths: Iterable[Path]) -> list[Row]:
    """Read files of examples of scopes.

    paths: Files, and folders that stand for the .txt files in them.
    RETURNS: Rows with `negations`. Consecutive examples with the same text are merged into one row.
    """
    rows: list[Row] = []
    for path in paths:
        files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
        if not files:
            raise InputError(path, None, "the folder has no .txt file", "Name the examples' file.")
        for file in files:
            for row in _read_scope_file(file):
                if rows and rows[-1]["text"] == row["text"]:
                    rows[-1]["negations"] += row["negations"]
                else:
                    rows.append(row)
    return rows


def _read_scope_file(path: Path) -> list[Row]:
    lines = split_lines(read_text(path))
    is_old_file = not any(map(_EXAMPLE_KIND.match, lines))
    if is_old_file:
        lines = [_upgrade_old_line(line) for line in lines]
    rows = list(_parse_lines(path, lines, parse_scope_markup, _SCOPE_FIX))
    if not rows:
        raise InputError(path, None, "the file has no sentences", _SCOPE_FIX)
    for row in rows:
        row["text"] = row["text"].translate(_RESTORE_BRACES)
    return rows


def _upgrade_old_line(line: str) -> str:
    if not line.strip():
        return ""
    markup = " ".join(line.split()).translate(_OLD_MARKS_TO_NEW)
    return "old\t" + _OLD_EVENT.sub(r"{-\1}", markup)


def _parse_lines(
    path: Path, lines: list[str], parse: Callable[[str], Row], fix: str
) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        kind, tab, markup = line.partition("\t")
        if not tab:
            raise InputError(path, f"line {number}", "there is no tab after the kind", fix)
        try:
            row = parse(markup.replace("\\n", "\n").replace("\\t", "\t"))
        except NegnapError as error:
            raise InputError(path, f"line {number}", str(error), fix) from None
        yield {"id": f"{path.stem}-{number}", "kind": kind, **row}
