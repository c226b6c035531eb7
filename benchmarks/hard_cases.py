"""Write the labelled real notes of the hard cases as mention JSONL, for `negnap evaluate`.

    python benchmarks/hard_cases.py

The repository has only the notes' hashes and labels, so the text comes from MTSamples, ACI-Bench
and Open-I in `--data`. The other benchmarks import their readers of real notes from here.
"""

import hashlib
import sys
from collections.abc import Collection, Container
from pathlib import Path

from systems import CASES, new_parser

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.recipes.mention_data.note_labels import read_note_labels
from spacy_negnap.types import Row

CORPORA = ("mtsamples", "aci-bench", "openi")
# A file of labels names a note by this many digits of its SHA-1.
KEY_LENGTH = 16


def texts_by_sha1(data: Path, corpus: str) -> dict[str, str]:
    """Every note of a corpus, the reserved ones included."""
    texts = [note["text"] for note in read_notes(data, corpus, with_reserved=True)]
    if corpus == "openi":
        # A report's findings and its impression are a line each, and are labelled apart.
        texts = [section for report in texts for section in report.split("\n")]
    return {hashlib.sha1(text.encode()).hexdigest(): text for text in texts}


def exit_if_missing(wanted: Collection[str], found: Container[str], data: Path) -> None:
    """Stop unless every wanted hash was found, since a score of some notes is another figure."""
    missing = [key for key in wanted if key not in found]
    if missing:
        sys.exit(
            f"{len(missing)} of the {len(wanted)} labelled notes are not in {data}. "
            "Its corpora must be as they were downloaded, with no text changed."
        )


def read_assertion_notes(data: Path, cases: Path = CASES) -> list[Row]:
    """The notes of assertion-notes.tsv with their labels. A row's `kind` is its corpus."""
    spans = read_note_labels(cases / "assertion-notes.tsv")
    rows = {}
    for corpus in CORPORA:
        for sha1, text in texts_by_sha1(data, corpus).items():
            key = sha1[:KEY_LENGTH]
            if key in spans:
                rows[key] = {"id": key, "kind": corpus, "text": text, "spans": spans[key]}
    exit_if_missing(spans, rows, data)
    return [rows[key] for key in spans]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--output", type=Path, default=Path("work/cases/assertion-notes.jsonl"))
    args = parser.parse_args()
    rows = read_assertion_notes(args.data)
    save_jsonl(args.output, rows)
    print(f"Wrote {len(rows)} notes to {args.output}.")


if __name__ == "__main__":
    main()
