"""How long asking and training take, and how quickly the taught model labels. Run it when idle.

It starts afresh from the notes and answers of a folder that `teaching.py` has left.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from systems import table

from spacy_negnap.batch.labeller import Labeller, LabelSettings
from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.term_files import read_terms

NOTES = 300


def seconds_for(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "spacy_negnap", *map(str, arguments)], check=True)
    return time.perf_counter() - started


def seconds_to_label(model: str | None, args: argparse.Namespace) -> float:
    """From text to labels, once the model is loaded."""
    labeller = Labeller(LabelSettings(model, read_terms(args.terms), assertion=args.assertion))
    notes = list(islice(read_notes(args.data, "mtsamples", with_reserved=True), NOTES + 10))
    labeller(notes[:10])
    started = time.perf_counter()
    labeller(notes[10:])
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="such as work/teaching/rules-0")
    parser.add_argument("--assertion", action="store_true")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--terms", type=Path, default=Path("assets/terms.txt"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        common = [args.study / "notes.jsonl", "--as-is", "--work", work]
        common += ["--assertion"] if args.assertion else []
        answers = ["--labelled", args.study / "answers.jsonl"]
        seconds = {
            "The first questions": seconds_for("adapt", "ask", *common, "--count", 10),
            "A later round": seconds_for("adapt", "ask", *common, "--count", 10, *answers),
            "From answers to wheel": seconds_for("adapt", "run", *common, "--output", work),
            "Labelling, bundled": seconds_to_label(None, args),
            "Labelling, taught": seconds_to_label(f"{work}/model", args),
        }
    print(table(["", "Seconds"], [[name, f"{value:.1f}"] for name, value in seconds.items()]))


if __name__ == "__main__":
    main()
