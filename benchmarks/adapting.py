"""What `negnap adapt run` changes when it has no labels, and its time and memory.

    python benchmarks/adapting.py example

In place of the example notes, name a corpus: aci-bench, openi or mtsamples.
"""

import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import srsly
from systems import new_parser, table

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.jsonl import save_jsonl


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("notes", choices=["example", "aci-bench", "openi", "mtsamples"])
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--source", default="bundled", help="the model to adapt")
    args = parser.parse_args()
    work = Path("work", f"adapt-{args.notes}")
    shutil.rmtree(work, ignore_errors=True)
    if args.notes == "example":
        notes = Path("assets/notes.jsonl")
    else:
        notes = work / "notes.jsonl"
        save_jsonl(notes, read_notes(args.data, args.notes))

    command = [sys.executable, "-m", "spacy_negnap", "adapt", "run", notes, "--source", args.source]
    command += ["--terms", "assets/terms.txt", "--work", work, "--output", work / "packages"]
    started = time.perf_counter()
    subprocess.run(command, check=True)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024**2
    print(f"It took {time.perf_counter() - started:.0f} s, and {gigabytes:.1f} GB at most.")

    summary = srsly.read_json(work / "chosen/summary.json")
    results = []
    for name, stage in summary["stages"].items():
        packaged = "yes" if name == summary["chosen"] else ""
        results.append([name, stage["changed"], stage["defended"], packaged])
    print(table([args.notes, "Labels changed", "The rule agrees", "Packaged"], results))


if __name__ == "__main__":
    main()
