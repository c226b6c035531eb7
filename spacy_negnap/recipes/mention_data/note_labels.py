"""The project's model-made labels for real notes, kept as hashes and offsets with no text."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ...datasets.corpora import read_notes
from ...formats.markup import labels_of
from ...types import Row

_HASH_LENGTH = 16


def read_note_labels(path: Path) -> dict[str, list[Row]]:
    """The labelled spans of each note, by the start of its SHA-1."""
    labels: dict[str, list[Row]] = {}
    for line in path.read_text("utf8").splitlines():
        if not line.startswith("#"):
            key, *mentions = line.split()
            for mention in mentions:
                start, end, codes = mention.replace(":", "-").split("-")
                span = {"start": int(start), "end": int(end), **labels_of(codes)}
                labels.setdefault(key, []).append(span)
    return labels


def notes_by_key(data: Path) -> Iterator[tuple[str, str]]:
    """Each real note that may be trained on, after the start of its SHA-1."""
    for note in chain(read_notes(data, "mtsamples"), read_notes(data, "aci-bench")):
        yield hashlib.sha1(note["text"].encode()).hexdigest()[:_HASH_LENGTH], note["text"]


def labelled_notes(data: Path, path: Path) -> Iterator[Row]:
    labels = read_note_labels(path)
    for key, text in notes_by_key(data):
        if key in labels:
            yield {"id": key, "kind": "note", "text": text, "spans": labels.pop(key)}
