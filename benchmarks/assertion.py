"""The accuracy of all five attributes beside medspaCy's, by set and by kind.

    make .venv-medspacy/.ready
    python benchmarks/assertion.py --test

It also shows how far two readings of our training notes agree. With `--ours` it needs no medspaCy.
"""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

from hard_cases import read_assertion_notes
from systems import (
    ASSERTION,
    CASES,
    MEDSPACY,
    MEDSPACY_LOAD,
    MEDSPACY_SECTIONS,
    ROOT,
    ask,
    new_parser,
    table,
)

from spacy_negnap.datasets.corpora import read_context, read_openi
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.recipes.mention_data.note_labels import read_note_labels
from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.training.written import read_styles
from spacy_negnap.types import ATTRIBUTES, Row

SYSTEMS = (ASSERTION, MEDSPACY, MEDSPACY_LOAD, MEDSPACY_SECTIONS)
KINDS = "assertion-kinds.jsonl"
OTHER_WORDINGS = "Other wordings of the faults"
STYLES = "Held-out notes, by style"
SCORE_HEADER = ["Mentions", "All right", *(f"F1 {attribute}" for attribute in ATTRIBUTES)]
# How a finding's word starts in a report, and how Open-I's index terms for the finding start.
OPENI_FINDINGS = {
    "effusion": "pleural effusion",
    "pneumothora": "pneumothorax",
    "consolidation": "consolidation",
}
OPENI_WORD = re.compile(rf"\b({'|'.join(OPENI_FINDINGS)})\w*", re.IGNORECASE)

#: The gold and the predicted labels of each mention. The gold ones may lack some attributes.
LabelPairs = list[tuple[Row, Row]]


def read_sets(cases: Path, data: Path, splits: list[str]) -> dict[str, list[Row]]:
    sets = {
        KINDS: list(read_rows(cases / KINDS)),
        "assertion-notes.tsv": read_assertion_notes(data, cases),
    }
    for name in ("assertion-reported.jsonl", "assertion-faults.jsonl"):
        sets[name] = list(read_rows(cases / name))
    held_out = sorted((ROOT / "assets/held-out").glob("*.txt"))
    sets[OTHER_WORDINGS] = [row for path in held_out for row in read_markup(path)]
    sets[STYLES] = read_styles(ROOT / "assets/styles").held_out
    for split in splits:
        sets[f"ConText {split}"] = list(read_context(data, split))
    return sets


def label_pairs(system: str, rows: list[Row]) -> LabelPairs:
    """The gold labels also carry their row's `kind`."""
    gold = [{**span, "kind": row.get("kind")} for row in rows for span in row["spans"]]
    predicted = chain(*ask(system, rows=rows))
    return list(zip(gold, predicted, strict=True))


def share_all_right(pairs: LabelPairs) -> float:
    """The share of mentions that have every labelled attribute right."""
    right = 0
    for gold, predicted in pairs:
        if all(gold[name] == predicted[name] for name in ATTRIBUTES if name in gold):
            right += 1
    return right / len(pairs)


def score_cells(pairs: LabelPairs) -> list[str]:
    """The cells under `SCORE_HEADER`. An attribute that is never true has no F1."""
    cells = [f"{len(pairs):,}", f"{share_all_right(pairs):.3f}"]
    for name in ATTRIBUTES:
        gold_values = [gold[name] for gold, _ in pairs if name in gold]
        predicted_values = [predicted[name] for gold, predicted in pairs if name in gold]
        if any(gold_values):
            cells.append(f"{score_labels(gold_values, predicted_values).f1:.3f}")
        else:
            cells.append("")
    return cells


def results_by_kind(pairs: LabelPairs) -> list[list[object]]:
    by_kind: dict[str, LabelPairs] = defaultdict(list)
    for gold, predicted in pairs:
        by_kind[gold["kind"]].append((gold, predicted))
    return [[kind, len(group), f"{share_all_right(group):.2f}"] for kind, group in by_kind.items()]


def openi_mentions(text: str) -> list[Row]:
    """Each mention's `label` is its key in `OPENI_FINDINGS`."""
    return [
        {"start": match.start(), "end": match.end(), "label": match[1].lower()}
        for match in OPENI_WORD.finditer(text)
    ]


def openi_f1(system: str, reports: list[Row]) -> float:
    """A report counts as having a finding if some mention of its word is not negated."""
    rows = [{"text": report["text"], "spans": openi_mentions(report["text"])} for report in reports]
    gold = []
    predicted = []
    for report, row, labels in zip(reports, rows, ask(system, rows=rows), strict=True):
        mentions = zip(row["spans"], labels, strict=True)
        affirmed = {span["label"] for span, label in mentions if not label["negated"]}
        problems = [problem.lower() for problem in report["problems"]]
        for word, index_term in OPENI_FINDINGS.items():
            gold.append(any(problem.startswith(index_term) for problem in problems))
            predicted.append(word in affirmed)
    return score_labels(gold, predicted).f1


def spans_by_place(path: Path) -> dict[tuple[str, int], Row]:
    """The spans of a file of labels, by their note's hash and their start."""
    labels = read_note_labels(path)
    return {(key, span["start"]): span for key, spans in labels.items() for span in spans}


def pairs_of_readings() -> LabelPairs:
    """The first reading stands as the gold labels, for the mentions that were read twice."""
    first = spans_by_place(ROOT / "assets/labels/notes.tsv")
    second = spans_by_place(ROOT / "assets/labels/second-reading.tsv")
    return [(first[place], second[place]) for place in second if place in first]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of hard cases")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--test", action="store_true", help="also score ConText test and Open-I")
    parser.add_argument("--ours", action="store_true", help="leave medspaCy out")
    args = parser.parse_args()
    systems = [ASSERTION] if args.ours else SYSTEMS
    splits = ["dev", "test"] if args.test else ["dev"]

    pairs = {}
    results = []
    for name, rows in read_sets(args.cases, args.data, splits).items():
        for system in systems:
            pairs[name, system] = label_pairs(system, rows)
            results.append([name, system, *score_cells(pairs[name, system])])
    print(table(["Set", "System", *SCORE_HEADER], results))
    for name in (KINDS, OTHER_WORDINGS, STYLES):
        print(table([name, "Mentions", "All right"], results_by_kind(pairs[name, ASSERTION])))
    print(table(["", *SCORE_HEADER], [["Second reading", *score_cells(pairs_of_readings())]]))

    if args.test:
        reports = list(read_openi(args.data))
        systems = [ASSERTION] if args.ours else [ASSERTION, MEDSPACY]
        results = [[system, f"{openi_f1(system, reports):.3f}"] for system in systems]
        print(table(["Open-I, by report", "F1"], results))


if __name__ == "__main__":
    main()
