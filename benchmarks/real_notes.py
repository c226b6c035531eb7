"""On unlabelled notes: where we differ from medspaCy, and what changes our labels."""

import argparse
import random
import textwrap
from collections.abc import Callable
from pathlib import Path

import srsly
from systems import MEDSPACY, ROOT, ask, table

from spacy_negnap.adapt.unlabelled.stage_choice import model_labeller
from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.lexicon.terms import TermMatcher
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.types import Row


def wrapped(text: str, width: int = 72) -> str:
    options = {"break_on_hyphens": False, "break_long_words": False}
    return "\n".join(textwrap.fill(line, width, **options) for line in text.split("\n"))


CHANGES: dict[str, Callable[[str], str]] = {
    "Capitals": lambda text: "".join(c.upper()[0] for c in text),
    "Wrapped at 72": wrapped,
    "Wrapped at 40": lambda text: wrapped(text, 40),
    "Wrapped, Windows line ends": lambda text: wrapped(text).replace("\n", "\r\n"),
}


def changed_row(row: Row, change: Callable[[str], str]) -> Row:
    """The same mentions in the changed text, found by counting the characters that print."""
    text = change(row["text"])
    old, new = ([i for i, c in enumerate(t) if not c.isspace()] for t in (row["text"], text))
    moved = dict(zip(old, new, strict=True))
    spans = [{"start": moved[s["start"]], "end": moved[s["end"] - 1] + 1} for s in row["spans"]]
    return {"text": text, "spans": spans}


def differences(rows: list[Row], ours: list[list[bool]], others: list[list[bool]]) -> list[Row]:
    return [
        {"id": row.get("id"), "text": row["text"], "spans": [{**span, "negated": label}]}
        for row, labels, other_labels in zip(rows, ours, others, strict=True)
        for span, label, other in zip(row["spans"], labels, other_labels, strict=True)
        if label != other
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--notes", type=int, default=300)
    parser.add_argument("--output", type=Path, default=Path("work/disagreements"))
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    terms, classifier = TermMatcher.from_file(ROOT / "assets/terms.txt"), load_classifier()
    label, results = model_labeller(classifier), []
    for name in ("mtsamples", "openi", "aci-bench"):
        notes = list(read_notes(args.data, name, with_reserved=True))
        notes = random.Random(0).sample(notes, min(args.notes, len(notes)))
        rows = [{**note, "spans": terms(note["text"])} for note in notes]
        ours = label(rows)
        others = {
            n: label([changed_row(row, change) for row in rows]) for n, change in CHANGES.items()
        }
        classifier.network.forget_copies()
        others["One at a time"] = [label([row])[0] for row in rows]
        classifier.network.encoder.use_fast_path = False
        classifier.network.forget_copies()
        others["PyTorch"] = label(rows)
        classifier.network.encoder.use_fast_path = True
        classifier.network.forget_copies()
        others["medspaCy"] = [[m["negated"] for m in found] for found in ask(MEDSPACY, rows=rows)]
        found = {key: differences(rows, ours, labels) for key, labels in others.items()}
        srsly.write_jsonl(args.output / f"{name}.jsonl", found["medspaCy"])
        results.append([name, sum(map(len, ours)), *map(len, found.values())])
    print(table(["Labels that differ", "Mentions", *found], results))


if __name__ == "__main__":
    main()
