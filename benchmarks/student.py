"""What answering by the student first costs in accuracy, against the full model alone.

python benchmarks/student.py
"""

from itertools import chain
from pathlib import Path

from hard_cases import read_assertion_notes
from systems import CASES, ROOT, new_parser, table

from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.formats.rows import gold_labels, ranges_of
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.written import read_styles
from spacy_negnap.types import Row


def read_test_sets(data: Path, cases: Path) -> dict[str, list[Row]]:
    """Read the labelled sets, by the names that the table shows.

    data: The folder of public corpora.
    cases: The folder of hard cases.
    """
    sets = {"assertion-notes.tsv": read_assertion_notes(data, cases)}
    for name in ("assertion-kinds.jsonl", "kinds.jsonl"):
        sets[name] = list(read_rows(cases / name))
    sets["Held-out notes in eight styles"] = read_styles(ROOT / "assets/styles").held_out
    held_out = sorted((ROOT / "assets/held-out").glob("*.txt"))
    sets["Other wordings of the faults"] = [row for path in held_out for row in read_markup(path)]
    return sets


def share_all_right(rows: list[Row], model: str | None, *, student: bool) -> float:
    """The share of mentions for which a model gets every label right.

    rows: Texts with labelled spans.
    model: A pipeline, or None for the bundled model.
    student: Whether the model keeps its student.
    """
    classifier = load_classifier(model, assertion=True)
    if not student:
        classifier.network.student = None
    notes = [(row["text"], ranges_of(row)) for row in rows]
    assertions = chain.from_iterable(classifier.decide(notes))
    spans = [span for row in rows for span in row["spans"]]
    right_count = 0
    for span, assertion in zip(spans, assertions, strict=True):
        gold = gold_labels(span)
        if all(assertion.decisions[attribute].holds == gold[attribute] for attribute in gold):
            right_count += 1
    return right_count / len(spans)


def main() -> None:
    """Print a table with a row for each labelled set."""
    parser = new_parser(__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of hard cases")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the public corpora")
    parser.add_argument("--model", help="a pipeline, in place of the bundled model")
    args = parser.parse_args()
    results = []
    for name, rows in read_test_sets(args.data, args.cases).items():
        alone = share_all_right(rows, args.model, student=False)
        with_student = share_all_right(rows, args.model, student=True)
        results.append([name, f"{alone:.3f}", f"{with_student:.3f}"])
    print(table(["All right", "Full model", "With its student"], results))


if __name__ == "__main__":
    main()
