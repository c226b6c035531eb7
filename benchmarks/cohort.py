"""Precision and recall of "has or had it" for each note and condition, beside medspaCy.

The cases name MTSamples notes by their SHA-1, so `--data` must hold that corpus.
"""

import argparse
import hashlib
from collections import Counter
from pathlib import Path

import srsly
from systems import MEDSPACY_SECTIONS, ask, table

from spacy_negnap import annotate
from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.scoring.rates import precision_recall_f1
from spacy_negnap.types import Row, patient_has_or_had

Cell = tuple[str, str]
"""A note's SHA-1 and a condition."""


def gold_cells(cases: list[Row]) -> dict[Cell, bool]:
    """A cell is true if any of its mentions is. One that could not be told is left out."""
    cells = {}
    for case in cases:
        for label in case["labels"]:
            answers = [span[4] for span in case["spans"] if span[2] == label]
            if any(answers) or None not in answers:
                cells[case["sha1"], label] = any(answers)
    return cells


def our_cells(texts: dict[str, str], terms: Path, model: str | None) -> set[Cell]:
    notes = [{"id": sha1, "text": text} for sha1, text in texts.items()]
    statuses = annotate(notes, terms, by="note", model=model).set_index("note_id").stack()
    return set(statuses[statuses.isin(["present", "historical"])].index)


def medspacy_cells(texts: dict[str, str], cases: list[Row]) -> set[Cell]:
    """It is given the cases' candidates, which are the list's matches in any case."""
    fields = ("start", "end", "label")
    rows = [
        {
            "text": texts[case["sha1"]],
            "spans": [dict(zip(fields, span, strict=False)) for span in case["spans"]],
        }
        for case in cases
    ]
    return {
        (case["sha1"], span[2])
        for case, results in zip(cases, ask(MEDSPACY_SECTIONS, rows=rows), strict=True)
        for span, flags in zip(case["spans"], results, strict=True)
        if patient_has_or_had(flags)
    }


def scores(found: set[Cell], gold: dict[Cell, bool]) -> list[object]:
    counts = Counter((cell in found, is_true) for cell, is_true in gold.items())
    right, wrong, missed = counts[True, True], counts[True, False], counts[False, True]
    precision, recall, _ = precision_recall_f1(right, wrong, missed)
    return [right, wrong, missed, f"{precision:.3f}", f"{recall:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="cohort.jsonl")
    parser.add_argument("terms", type=Path, help="the term list, with the cases' labels")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--model", help="a model other than the bundled one")
    parser.add_argument("--ours", action="store_true", help="leave out medspaCy")
    args = parser.parse_args()
    cases = list(srsly.read_jsonl(args.cases))
    notes = (row["text"] for row in read_notes(args.data, "mtsamples", with_reserved=True))
    by_sha1 = {hashlib.sha1(text.encode()).hexdigest(): text for text in notes}
    texts, gold = {case["sha1"]: by_sha1[case["sha1"]] for case in cases}, gold_cells(cases)

    ours = our_cells(texts, args.terms, args.model)
    results = [["spacy-negnap", *scores(ours, gold)]]
    if not args.ours:
        results.append([MEDSPACY_SECTIONS, *scores(medspacy_cells(texts, cases), gold)])
    measures = ["Right", "Wrong", "Missed", "Precision", "Recall"]
    print(table([f"{len(gold)} cells", *measures], results))
    by_label = [
        [label, *scores(ours, {cell: gold[cell] for cell in gold if cell[1] == label})]
        for label in sorted({label for _, label in gold})
    ]
    print(table(["spacy-negnap", *measures], by_label))


if __name__ == "__main__":
    main()
