"""The real notes that the hard cases label, which assets/cases names only by their hashes."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ...datasets.corpora import read_notes
from ...types import Row
from .note_labels import NOTE_KEY_LENGTH, read_note_labels

#: The two files of assets/cases that hold labels of real notes, and no text.
ASSERTION_NOTES = "assertion-notes.tsv"
COHORT = "cohort.jsonl"
#: The corpora that those notes are from.
CASE_CORPORA = ("mtsamples", "aci-bench", "openi")


def texts_by_sha1(data: Path, corpus: str) -> dict[str, str]:
    """Read every note of a corpus, the reserved ones included.

    data: The folder of public corpora.
    corpus: One of `CASE_CORPORA`.
    RETURNS: Each note's text, by its whole SHA-1.
    """
    texts = [note["text"] for note in read_notes(data, corpus, with_reserved=True)]
    if corpus == "openi":
        # A report's findings and its impression are a line each, and are labelled apart.
        texts = [section for report in texts for section in report.split("\n")]
    return {hashlib.sha1(text.encode()).hexdigest(): text for text in texts}


def find_assertion_notes(
    data: Path, cases: Path, corpora: Iterable[str] = CASE_CORPORA
) -> list[Row]:
    """Join the labels of assertion-notes.tsv to their notes.

    data: The folder of public corpora.
    cases: The folder of hard cases.
    corpora: The corpora to search.
    RETURNS: A row for each note that was found, in the order of the labels. A row's `id` is the
        note's key, and its `kind` is the corpus.
    """
    spans_by_key = read_note_labels(cases / ASSERTION_NOTES)
    rows_by_key = {}
    for corpus in corpora:
        for sha1, text in texts_by_sha1(data, corpus).items():
            key = sha1[:NOTE_KEY_LENGTH]
            if key in spans_by_key:
                spans = spans_by_key[key]
                rows_by_key[key] = {"id": key, "kind": corpus, "text": text, "spans": spans}
    return [rows_by_key[key] for key in spans_by_key if key in rows_by_key]
