"""CPU time and peak memory of `negnap annotate` with a very long term list.

The terms are random runs of the words of MTSamples, with a concept each, as in an OMOP export.
"""

import argparse
import csv
import random
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from systems import table

from spacy_negnap.datasets.corpora import read_notes

NOTES = 50
JOINTS = [" "] * 15 + [", ", "-", " of ", "'s ", " 2 "]


def random_term(rng: random.Random, words: list[str]) -> str:
    first, *rest = rng.choices(words, k=rng.choice([2, 3, 3, 4, 4, 5, 6]))
    return first.capitalize() + rng.choice(JOINTS) + " ".join(rest)


def write_csv(path: Path, header: list[str], cells: list[str]) -> None:
    with path.open("w", newline="", encoding="utf8") as file:
        csv.writer(file).writerows([header, *enumerate(cells, 1)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--terms", type=int, default=500_000)
    args = parser.parse_args()
    texts = [row["text"] for row in read_notes(args.data, "mtsamples")]
    words = sorted({word for text in texts for word in re.findall("[a-z]{3,}", text)})
    rng = random.Random(0)
    # An abbreviation in a note makes the finder look through the list for its long forms.
    terms = ["PE", *(random_term(rng, words) for _ in range(args.terms - 1))]
    with tempfile.TemporaryDirectory() as folder:
        write_csv(Path(folder, "terms.csv"), ["concept_id", "concept_name"], terms)
        write_csv(Path(folder, "notes.csv"), ["note_id", "text"], ["No PE.", *texts[: NOTES - 1]])
        command = "-m spacy_negnap annotate notes.csv --terms terms.csv --output out.csv -q"
        subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    row = [f"{args.terms:,}", f"{used.ru_utime + used.ru_stime:.1f}", used.ru_maxrss // 1024]
    print(table(["Terms", "CPU seconds", "Peak MB"], [row]))


if __name__ == "__main__":
    main()
