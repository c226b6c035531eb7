"""The project's model-made labels for real notes, kept as hashes and offsets with no text.

A note's key is the start of its SHA-1. A file of labels has a line for each note: the key, a tab,
and `START-END:CODES` for each mention. The codes are the letters of `formats.markup`.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from ...datasets.corpora import read_notes
from ...formats.markup import labels_of
from ...types import Row

#: How many hexadecimal digits of a note's SHA-1 make its key.
NOTE_KEY_LENGTH = 16


def read_note_labels(path: Path) -> dict[str, list[Row]]:
    """Read a file of labels. Lines that start with `#` are skipped.

    path: A file such as assets/labels/notes.tsv.
    RETURNS: The labelled spans of each note, by the note's key.
    """
    spans_by_key: dict[str, list[Row]] = {}
    for line in path.read_text("utf8").splitlines():
        if line.startswith("#"):
            continue
        key, *mentions = line.split()
        for mention in mentions:
            offsets, codes = mention.split(":")
            start, end = offsets.split("-")
            span = {"start": int(start), "end": int(end), **labels_of(codes)}
            spans_by_key.setdefault(key, []).append(span)
    return spans_by_key


def notes_by_key(data: Path) -> Iterator[tuple[str, str]]:
    """Read the real notes that may be trained on, which are those that are not reserved.

    data: The folder of public corpora.
    YIELDS: The key and the text of each note of MTSamples and ACI-Bench.
    """
    for corpus in ("mtsamples", "aci-bench"):
        for note in read_notes(data, corpus):
            sha1 = hashlib.sha1(note["text"].encode()).hexdigest()
            yield sha1[:NOTE_KEY_LENGTH], note["text"]


def labelled_notes(data: Path, path: Path) -> Iterator[Row]:
    """Join a file's labels to the notes that may be trained on.

    data: The folder of public corpora.
    path: A file of labels. Those of a note that is not found are left out.
    YIELDS: A row for each labelled note, whose `id` is the note's key.
    """
    spans_by_key = read_note_labels(path)
    for key, text in notes_by_key(data):
        if key in spans_by_key:
            # Taking the labels out means that a repeated note is given only once.
            yield {"id": key, "kind": "note", "text": text, "spans": spans_by_key.pop(key)}
