"""What answering by the student first costs, against the full model alone."""

import argparse
from itertools import chain
from pathlib import Path

from systems import ROOT, table

from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.formats.rows import gold_labels, ranges_of
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.written import read_styles
from spacy_negnap.types import Row


def all_right(rows: list[Row], model: str | None, *, student: bool) -> float:
    classifier = load_classifier(model, assertion=True)
    if not student:
        classifier.network.student = None
    found = chain(*classifier.decide((row["text"], ranges_of(row)) for row in rows))
    gold = [gold_labels(span) for row in rows for span in row["spans"]]
    right = [
        all(said.decisions[name].holds == label for name, label in labels.items())
        for said, labels in zip(found, gold, strict=True)
    ]
    return sum(right) / len(right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder of hard cases")
    parser.add_argument("--model", help="a pipeline, in place of the bundled model")
    args = parser.parse_args()
    names = ("assertion-notes", "assertion-kinds", "kinds")
    sets = {f"{name}.jsonl": list(read_rows(args.cases / f"{name}.jsonl")) for name in names}
    sets["Held-out notes in eight styles"] = read_styles(ROOT / "assets/styles")[1]
    held_out = sorted((ROOT / "assets/held-out").glob("*.txt"))
    sets["Other wordings of the faults"] = [row for path in held_out for row in read_markup(path)]
    rows = [
        [name, *(f"{all_right(rows, args.model, student=has):.3f}" for has in (False, True))]
        for name, rows in sets.items()
    ]
    print(table(["All right", "Full model", "With its student"], rows))


if __name__ == "__main__":
    main()
