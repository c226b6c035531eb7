"""Run `negnap adapt run` with no labels: what it changes, its time and its memory."""

import argparse
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import srsly
from systems import table

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.jsonl import save_jsonl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", choices="example aci-bench openi mtsamples".split())
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--source", default="bundled")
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

    choice = srsly.read_json(work / "chosen/summary.json")
    rows = [
        [name, stage["changed"], stage["defended"], "yes" * (name == choice["chosen"])]
        for name, stage in choice["stages"].items()
    ]
    print(table([args.notes, "Labels changed", "The rule agrees", "Packaged"], rows))


if __name__ == "__main__":
    main()
