"""SemEval-2021 Task 10: one instance a line, with its mention marked `<e> span </e>`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, NegnapError
from ..types import Row
from .rows import BadRow, ReadOptions, RowStream, check_row
from .sources import Source, open_source

# "no <e> fever </e> today". Either marker may be missing: the task's script trims each instance's
# outer words, and with them a marker at a note's edge.
_INSTANCE = re.compile(r"(?:(?P<before>.*?)<e>)?(?P<mention>.*?)(?:</e>(?P<after>.*))?", re.DOTALL)
_MARKER = re.compile("</?e>")
_VALID_MARKERS = (["<e>", "</e>"], ["<e>"], ["</e>"])
# A label in a first column, with the delimiter after it: '-1<TAB>' or '"1.0",'
_LABEL_COLUMN = re.compile(r'\s*"?(?P<label>[-−]?1(?:\.0)?)"?(?P<delimiter>[\t,;])')
_IS_NEGATED = {"1": True, "1.0": True, "-1": False, "-1.0": False, "−1": False}
_FIX_LABEL = "Write 1 for negated or -1 for not negated."


def is_instance(line: str) -> bool:
    """Whether a line has one of the markers of a SemEval mention.

    line: The first line of a file.
    """
    return "</e>" in line or "<e> " in line


def read_semeval(source: Source, options: ReadOptions) -> RowStream:
    """Read each instance as a row with one span.

    source: The open file, which may have the labels in a first column.
    options: The user's reading options. A file of `labels` overrides the first column.
    """
    file_labels = list(_read_labels(options.labels)) if options.labels else None
    instance_count = 0
    has_label_column = False
    for line_number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        instance_count += 1
        place = f"line {line_number}"
        negated, instance = _split_label(line.rstrip("\r\n"))
        if negated is not None:
            has_label_column = True
        elif has_label_column:
            problem = "the first column is not a label"
            yield BadRow(InputError(source.name, place, problem, _FIX_LABEL), line)
            continue
        if file_labels is not None and instance_count <= len(file_labels):
            negated = file_labels[instance_count - 1]
        if row := _instance_row(instance, negated):
            yield check_row(row, source.name, place)
        else:
            fix = "Mark one mention on each line, as in: no <e> fever </e> today."
            yield BadRow(InputError(source.name, place, "it has no single mention", fix), line)
    if file_labels is not None and len(file_labels) != instance_count:
        problem = (
            f"it has {len(file_labels)} labels for the {instance_count} instances of {source.name}"
        )
        raise InputError(str(options.labels), None, problem, "Give one label for each instance.")


def _read_labels(path: str | Path) -> Iterator[bool]:
    with open_source(path) as source:
        for number, line in enumerate(source.lines(), 1):
            label = line.strip()
            if label in _IS_NEGATED:
                yield _IS_NEGATED[label]
            elif label:
                raise InputError(path, f"line {number}", "this is not a label", _FIX_LABEL)


def _split_label(line: str) -> tuple[bool | None, str]:
    """The label in the first column, if there is one, and the instance."""
    column = _LABEL_COLUMN.match(line)
    if not column:
        return None, line
    rest = line[column.end() :]
    # "1, no fever" is more likely a sentence than two cells.
    if column["delimiter"] != "\t" and rest.startswith(" "):
        return None, line
    instance = rest.rstrip(column["delimiter"])
    is_quoted = len(instance) > 1 and instance.startswith('"') and instance.endswith('"')
    if is_quoted:
        instance = instance[1:-1].replace('""', '"')
    return _IS_NEGATED.get(column["label"]), instance


def _instance_row(instance: str, negated: bool | None) -> Row | None:
    """The instance's row, without the markers, or None unless it marks exactly one mention."""
    match = _INSTANCE.fullmatch(instance.replace("<cr>", "\n"))
    if not match or _MARKER.findall(instance) not in _VALID_MARKERS:
        return None
    before = match["before"] or ""
    mention = match["mention"]
    after = match["after"] or ""
    if not mention.strip():
        return None
    # The spaces inside the markers go, unless that would join two words.
    if before[-1:].isalnum() and mention[0].isspace():
        before += " "
    if after[:1].isalnum() and mention[-1].isspace():
        after = " " + after
    mention = mention.strip()
    span: Row = {"start": len(before), "end": len(before) + len(mention)}
    if negated is not None:
        span["negated"] = negated
    return {"text": before + mention + after, "spans": [span]}


def label_line(row: Row) -> str:
    """Write a row's label as a line of the task's output: 1 for negated and -1 for not negated.

    row: A labelled row. Unless it has exactly one span, `NegnapError` is raised.
    """
    if len(row["spans"]) != 1:
        raise NegnapError(
            f"SemEval output needs one mention in each row, and a row has {len(row['spans'])}. "
            "Give SemEval input, or write a table."
        )
    return "1\n" if row["spans"][0]["negated"] else "-1\n"
