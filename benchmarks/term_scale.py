"""CPU time and peak memory of `negnap annotate` with a very long term list.

    python benchmarks/term_scale.py

The terms are random runs of the words of MTSamples, with a concept each, as in an OMOP export.
"""

import csv
import random
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from systems import new_parser, table

from spacy_negnap.datasets.corpora import read_notes

NOTES = 50
# A term's length in words, and what follows its first word. A repeated value is drawn more often.
TERM_LENGTHS = [2, 3, 3, 4, 4, 5, 6]
SEPARATORS = [" "] * 15 + [", ", "-", " of ", "'s ", " 2 "]


def random_term(rng: random.Random, words: list[str]) -> str:
    first, *rest = rng.choices(words, k=rng.choice(TERM_LENGTHS))
    return first.capitalize() + rng.choice(SEPARATORS) + " ".join(rest)


def write_numbered_csv(path: Path, header: list[str], texts: list[str]) -> None:
    """Each row is a number, from 1, and a text."""
    with path.open("w", newline="", encoding="utf8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(enumerate(texts, 1))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--terms", type=int, default=500_000, help="how many the list has")
    args = parser.parse_args()
    texts = [row["text"] for row in read_notes(args.data, "mtsamples")]
    words = sorted({word for text in texts for word in re.findall("[a-z]{3,}", text)})
    rng = random.Random(0)
    # An abbreviation in a note makes the finder look through the list for its long forms.
    terms = ["PE", *(random_term(rng, words) for _ in range(args.terms - 1))]
    notes = ["No PE.", *texts[: NOTES - 1]]
    with tempfile.TemporaryDirectory() as folder:
        write_numbered_csv(Path(folder, "terms.csv"), ["concept_id", "concept_name"], terms)
        write_numbered_csv(Path(folder, "notes.csv"), ["note_id", "text"], notes)
        command = "-m spacy_negnap annotate notes.csv --terms terms.csv --output out.csv -q"
        subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    result = [f"{args.terms:,}", f"{cpu_seconds:.1f}", usage.ru_maxrss // 1024]
    print(table(["Terms", "CPU seconds", "Peak MB"], [result]))


if __name__ == "__main__":
    main()
