"""The speed of `negation_scope` on its fast path and in PyTorch, and how far the two agree.

    python benchmarks/scope_speed.py

It times text in to negations out, on MTSamples notes. PyTorch runs in float32.
"""

import random
import time
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span
from systems import new_parser, table

from spacy_negnap.datasets.corpora import read_notes

HEADER = ["Path", "Tokens a second", "Ratio", "Negations", "The same as PyTorch's"]


def offsets(spans: tuple[Span, ...]) -> tuple[tuple[int, int], ...]:
    return tuple((span.start_char, span.end_char) for span in spans)


def comparable_negations(docs: list[Doc]) -> set[tuple]:
    """Each negation as its Doc's number and the offsets of its cue, scope and event."""
    negations = set()
    for number, doc in enumerate(docs):
        for cue, scope, event in doc._.negations:
            negations.add((number, offsets(cue), offsets(scope), offsets(event)))
    return negations


def resolve(texts: list[str], *, use_fast_path: bool) -> tuple[float, set[tuple]]:
    """The tokens a second, and the negations."""
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_scope").network.encoder.use_fast_path = use_fast_path
    nlp("She waited. He did not come.")  # Loads the model and the sentence splitter.
    started = time.perf_counter()
    docs = list(nlp.pipe(texts))
    speed = sum(map(len, docs)) / (time.perf_counter() - started)
    return speed, comparable_negations(docs)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--notes", type=int, default=60, help="how many are timed")
    args = parser.parse_args()
    notes = [note["text"] for note in read_notes(args.data, "mtsamples", with_reserved=True)]
    texts = random.Random(0).sample(notes, args.notes)
    runs = {
        "Fast path": resolve(texts, use_fast_path=True),
        "PyTorch": resolve(texts, use_fast_path=False),
    }
    pytorch_speed, pytorch_negations = runs["PyTorch"]
    results = []
    for title, (speed, negations) in runs.items():
        ratio = speed / pytorch_speed
        same = negations & pytorch_negations
        results.append([title, f"{speed:,.0f}", f"{ratio:.2f}", len(negations), len(same)])
    print(table(HEADER, results))


if __name__ == "__main__":
    main()
