"""SemEval-2021 Task 10: one instance a line, with its mention marked `<e> span </e>`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .decoding import Source, open_source
from .rows import BadRow, ReadOptions, Records, Row, checked

INSTANCE = re.compile(r"(?:(-?1)\t)?(.*?)<e>(.*?)</e>(.*)", re.DOTALL)
_LABELS = {"1": True, "-1": False}


def _read_labels(path: str | Path) -> Iterator[bool]:
    with open_source(path) as source:
        for number, line in enumerate(source.lines(), 1):
            if line.strip() in _LABELS:
                yield _LABELS[line.strip()]
            elif line.strip():
                fix = "Write 1 for negated or -1 for not negated."
                raise InputError(path, f"line {number}", "this is not a label", fix)


def read_semeval(source: Source, options: ReadOptions) -> Records:
    """Labels come from a first column, or from the file `options.labels`."""
    labels = list(_read_labels(options.labels)) if options.labels else None
    count = 0
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        count += 1
        place = f"line {number}"
        match = INSTANCE.fullmatch(line.rstrip("\r\n"))
        if not match or not match[3].strip() or line.count("<e>") > 1:
            fix = "Mark one mention on each line, as in: no <e> fever </e> today."
            yield BadRow(InputError(source.name, place, "it has no single mention", fix), line)
            continue
        label, before, mention, after = match.groups()
        # Each marker brings one space of its own.
        if before and not before[-1].isspace() and mention[0].isspace():
            before += " "
        if after and not after[0].isspace() and mention[-1].isspace() and after[0].isalnum():
            after = " " + after
        mention = mention.strip()
        span: Row = {"start": len(before), "end": len(before) + len(mention)}
        if labels is not None and count <= len(labels):
            span["negated"] = labels[count - 1]
        elif label:
            span["negated"] = _LABELS[label]
        yield checked({"text": before + mention + after, "spans": [span]}, source.name, place)
    if labels is not None and len(labels) != count:
        problem = f"it has {len(labels)} labels for the {count} instances of {source.name}"
        raise InputError(str(options.labels), None, problem, "Give one label for each instance.")
