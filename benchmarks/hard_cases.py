"""Write the labelled real notes of the hard cases as mention JSONL, for `negnap evaluate`.

    python benchmarks/hard_cases.py

The repository has only the notes' hashes and labels, so the text comes from MTSamples, ACI-Bench
and Open-I in `--data`. The other benchmarks import their readers of real notes from here.
"""

import sys
from collections.abc import Collection, Container
from pathlib import Path

from systems import CASES, new_parser

from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.recipes.mention_data.labelled_cases import (
    ASSERTION_NOTES,
    find_assertion_notes,
    texts_by_sha1,
)
from spacy_negnap.recipes.mention_data.note_labels import read_note_labels
from spacy_negnap.types import Row

__all__ = ["exit_if_missing", "read_assertion_notes", "texts_by_sha1"]


def exit_if_missing(wanted: Collection[str], found: Container[str], data: Path) -> None:
    """Stop unless every wanted note was found, since a score of some notes is another figure.

    wanted: The hashes of the labelled notes.
    found: The hashes of the notes that were read.
    data: The folder that they were read from, for the message.
    """
    missing = [key for key in wanted if key not in found]
    if missing:
        sys.exit(
            f"{len(missing)} of the {len(wanted)} labelled notes are not in {data}. "
            "Its corpora must be as they were downloaded, with no text changed."
        )


def read_assertion_notes(data: Path, cases: Path = CASES) -> list[Row]:
    """Read all the notes of assertion-notes.tsv with their labels. A row's `kind` is its corpus.

    data: The folder of public corpora.
    cases: The folder of hard cases.
    """
    rows = find_assertion_notes(data, cases)
    exit_if_missing(read_note_labels(cases / ASSERTION_NOTES), {row["id"] for row in rows}, data)
    return rows


def main() -> None:
    """Write the notes to `--output`."""
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--output", type=Path, default=Path("work/cases/assertion-notes.jsonl"))
    args = parser.parse_args()
    rows = read_assertion_notes(args.data)
    save_jsonl(args.output, rows)
    print(f"Wrote {len(rows)} notes to {args.output}.")


if __name__ == "__main__":
    main()
