"""How long asking and training take, and how quickly the taught model labels.

    python benchmarks/teaching.py --studies rules --seeds 0
    python benchmarks/teaching_times.py work/teaching/rules-0 --assertion

It starts afresh from the notes and answers that `teaching.py` has left. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from systems import WARM_UP_NOTES, new_parser, table

from spacy_negnap.batch.labeller import Labeller, LabelSettings
from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.term_files import read_terms

TIMED_NOTES = 300


def seconds_to_adapt(step: str, *arguments: str | Path) -> float:
    """The time of `negnap adapt STEP`, start-up included."""
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "spacy_negnap", "adapt", step, *arguments], check=True)
    return time.perf_counter() - started


def seconds_to_label(model: str | None, args: argparse.Namespace) -> float:
    """From text to labels, once the model is loaded. None stands for the bundled model."""
    labeller = Labeller(LabelSettings(model, read_terms(args.terms), assertion=args.assertion))
    corpus = read_notes(args.data, "mtsamples", with_reserved=True)
    notes = list(islice(corpus, WARM_UP_NOTES + TIMED_NOTES))
    labeller(notes[:WARM_UP_NOTES])
    started = time.perf_counter()
    labeller(notes[WARM_UP_NOTES:])
    return time.perf_counter() - started


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("study", type=Path, help="such as work/teaching/rules-0")
    parser.add_argument("--assertion", action="store_true")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--terms", type=Path, default=Path("assets/terms.txt"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        common = [args.study / "notes.jsonl", "--as-is", "--work", work]
        if args.assertion:
            common.append("--assertion")
        answers = ["--labelled", args.study / "answers.jsonl"]
        seconds = {
            "The first questions": seconds_to_adapt("ask", *common, "--count", "10"),
            "A later round": seconds_to_adapt("ask", *common, "--count", "10", *answers),
            "From answers to wheel": seconds_to_adapt("run", *common, "--output", work),
            "Labelling, bundled": seconds_to_label(None, args),
            "Labelling, taught": seconds_to_label(f"{work}/model", args),
        }
    print(table(["", "Seconds"], [[title, f"{value:.1f}"] for title, value in seconds.items()]))


if __name__ == "__main__":
    main()
