"""How many labels of unlabelled notes change with the layout, the batch, the runtime or the tool.

    make .venv-medspacy/.ready
    python benchmarks/real_notes.py

The mentions on which medspaCy differs from us are written to `--output`, with our labels.
"""

import random
import textwrap
from collections.abc import Callable
from pathlib import Path

import srsly
from systems import MEDSPACY, ROOT, ask, new_parser, table

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.lexicon.terms import TermMatcher
from spacy_negnap.pipeline.classifier import MentionClassifier
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.negation_labellers import model_labeller
from spacy_negnap.types import Row

#: For each row, whether each of its spans is negated.
NegatedByRow = list[list[bool]]


def in_capitals(text: str) -> str:
    """The text keeps its length: "ß" becomes "S", and not "SS"."""
    return "".join(character.upper()[0] for character in text)


def wrapped(text: str, width: int = 72) -> str:
    return "\n".join(
        textwrap.fill(line, width, break_on_hyphens=False, break_long_words=False)
        for line in text.split("\n")
    )


CHANGES: dict[str, Callable[[str], str]] = {
    "Capitals": in_capitals,
    "Wrapped at 72": wrapped,
    "Wrapped at 40": lambda text: wrapped(text, 40),
    "Wrapped, Windows line ends": lambda text: wrapped(text).replace("\n", "\r\n"),
}


def printed_offsets(text: str) -> list[int]:
    return [offset for offset, character in enumerate(text) if not character.isspace()]


def changed_row(row: Row, change: Callable[[str], str]) -> Row:
    """The same mentions in the changed text, found by counting the characters that print."""
    text = change(row["text"])
    moved = dict(zip(printed_offsets(row["text"]), printed_offsets(text), strict=True))
    spans = [
        {"start": moved[span["start"]], "end": moved[span["end"] - 1] + 1} for span in row["spans"]
    ]
    return {"text": text, "spans": spans}


def label_in_other_ways(classifier: MentionClassifier, rows: list[Row]) -> dict[str, NegatedByRow]:
    """The labels by each way, under its column's title."""
    label = model_labeller(classifier)
    network = classifier.network
    labels = {}
    for title, change in CHANGES.items():
        labels[title] = label([changed_row(row, change) for row in rows])

    # The network remembers its answers, and would give those again if it did not forget them.
    network.forget_copies()
    labels["One at a time"] = [label([row])[0] for row in rows]
    network.encoder.use_fast_path = False
    network.forget_copies()
    labels["PyTorch"] = label(rows)
    network.encoder.use_fast_path = True
    network.forget_copies()

    by_medspacy = ask(MEDSPACY, rows=rows)
    labels["medspaCy"] = [[mention["negated"] for mention in note] for note in by_medspacy]
    return labels


def differences(rows: list[Row], ours: NegatedByRow, others: NegatedByRow) -> list[Row]:
    """A row for each mention whose two labels differ. It has our label."""
    found = []
    for row, our_labels, other_labels in zip(rows, ours, others, strict=True):
        for span, label, other in zip(row["spans"], our_labels, other_labels, strict=True):
            if label != other:
                spans = [{**span, "negated": label}]
                found.append({"id": row.get("id"), "text": row["text"], "spans": spans})
    return found


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--notes", type=int, default=300, help="how many of each corpus")
    parser.add_argument("--output", type=Path, default=Path("work/disagreements"))
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    find_terms = TermMatcher.from_file(ROOT / "assets/terms.txt")
    classifier = load_classifier()
    results = []
    for corpus in ("mtsamples", "openi", "aci-bench"):
        notes = list(read_notes(args.data, corpus, with_reserved=True))
        notes = random.Random(0).sample(notes, min(args.notes, len(notes)))
        rows = [{**note, "spans": find_terms(note["text"])} for note in notes]
        ours = model_labeller(classifier)(rows)
        others = label_in_other_ways(classifier, rows)
        differing = {title: differences(rows, ours, labels) for title, labels in others.items()}
        srsly.write_jsonl(args.output / f"{corpus}.jsonl", differing["medspaCy"])
        mentions = sum(len(row["spans"]) for row in rows)
        results.append([corpus, mentions, *map(len, differing.values())])
    print(table(["Labels that differ", "Mentions", *differing], results))


if __name__ == "__main__":
    main()
