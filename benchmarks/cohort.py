"""Precision and recall of "has or had it" for each note and condition, beside medspaCy.

    make .venv-medspacy/.ready
    python benchmarks/cohort.py

The cases name MTSamples notes by their SHA-1, so `--data` must hold that corpus. Most of those
notes also have mentions in the bundled model's training data. `--reserved` leaves such notes out.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import srsly
from hard_cases import exit_if_missing, texts_by_sha1
from systems import CASES, MEDSPACY_SECTIONS, ask, new_parser, table

from spacy_negnap import annotate
from spacy_negnap.datasets.corpora import is_reserved
from spacy_negnap.scoring.rates import precision_recall_f1
from spacy_negnap.types import Row, patient_has_or_had

MEASURES = ["Right", "Wrong", "Missed", "Precision", "Recall"]

#: A note's SHA-1 and a condition's label.
CohortCell = tuple[str, str]


class CohortSpan(NamedTuple):
    """A span of cohort.jsonl. `has_or_had` is None where the note does not tell."""

    start: int
    end: int
    label: str
    other_sense: bool
    has_or_had: bool | None


def spans_of(case: Row) -> list[CohortSpan]:
    return [CohortSpan(*span) for span in case["spans"]]


def gold_cells(cases: list[Row]) -> dict[CohortCell, bool]:
    """A cell is true if any of its mentions is. A cell that cannot be told is left out."""
    cells = {}
    for case in cases:
        for label in case["labels"]:
            answers = [span.has_or_had for span in spans_of(case) if span.label == label]
            if any(answers) or None not in answers:
                cells[case["sha1"], label] = any(answers)
    return cells


def our_cells(texts: dict[str, str], terms: Path, model: str | None) -> set[CohortCell]:
    """The cells that `annotate` calls true, for texts by their SHA-1."""
    notes = [{"id": sha1, "text": text} for sha1, text in texts.items()]
    statuses = annotate(notes, terms, by="note", model=model).set_index("note_id").stack()
    return set(statuses[statuses.isin(["present", "historical"])].index)


def medspacy_cells(texts: dict[str, str], cases: list[Row]) -> set[CohortCell]:
    """medspaCy is given the cases' spans, which are the term list's matches, ignoring case."""
    rows = []
    for case in cases:
        spans = [{"start": span.start, "end": span.end} for span in spans_of(case)]
        rows.append({"text": texts[case["sha1"]], "spans": spans})
    cells = set()
    for case, labels in zip(cases, ask(MEDSPACY_SECTIONS, rows=rows), strict=True):
        for span, span_labels in zip(spans_of(case), labels, strict=True):
            if patient_has_or_had(span_labels):
                cells.add((case["sha1"], span.label))
    return cells


def scores(found: set[CohortCell], gold: dict[CohortCell, bool]) -> list[object]:
    """The figures under `MEASURES`."""
    counts = Counter((cell in found, is_true) for cell, is_true in gold.items())
    right = counts[True, True]
    wrong = counts[True, False]
    missed = counts[False, True]
    precision, recall, _ = precision_recall_f1(right, wrong, missed)
    return [right, wrong, missed, f"{precision:.3f}", f"{recall:.3f}"]


def scores_by_condition(found: set[CohortCell], gold: dict[CohortCell, bool]) -> list[list[object]]:
    results = []
    for condition in sorted({label for _, label in gold}):
        cells = {(sha1, label): gold[sha1, label] for sha1, label in gold if label == condition}
        results.append([condition, *scores(found, cells)])
    return results


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of hard cases")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--model", help="a model other than the bundled one")
    parser.add_argument("--ours", action="store_true", help="leave out medspaCy")
    parser.add_argument("--reserved", action="store_true", help="only notes never trained on")
    args = parser.parse_args()
    cases = list(srsly.read_jsonl(args.cases / "cohort.jsonl"))
    corpus = texts_by_sha1(args.data, "mtsamples")
    exit_if_missing([case["sha1"] for case in cases], corpus, args.data)
    if args.reserved:
        cases = [case for case in cases if is_reserved(corpus[case["sha1"]])]
    texts = {case["sha1"]: corpus[case["sha1"]] for case in cases}
    gold = gold_cells(cases)

    ours = our_cells(texts, args.cases / "cohort-terms.csv", args.model)
    results = [["spacy-negnap", *scores(ours, gold)]]
    if not args.ours:
        results.append([MEDSPACY_SECTIONS, *scores(medspacy_cells(texts, cases), gold)])
    print(table([f"{len(gold)} cells", *MEASURES], results))
    print(table(["spacy-negnap", *MEASURES], scores_by_condition(ours, gold)))


if __name__ == "__main__":
    main()
