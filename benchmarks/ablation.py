"""What each source of training data adds. Run `spacy project run train` first."""

import argparse
import subprocess
import sys
from pathlib import Path

import srsly
from systems import table

from spacy_negnap.adapt.examples import check_rows
from spacy_negnap.adapt.unlabelled.stage_choice import model_labeller, score_rows
from spacy_negnap.datasets.corpora import read_maccrobat, read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.pipeline.loader import load_classifier

SOURCES = ("public", "generated", "written", "assertions", "styles", "notes")
MOST_EPOCHS, BATCH_SIZE = 2, 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", type=Path, help="kinds.jsonl")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--steps", type=int, default=250)
    args = parser.parse_args()
    sets = {
        "Held-out written": check_rows(),
        "kinds": list(read_rows(args.kinds)),
        "NegEx dev": list(read_negex(args.data, "dev")),
        "MACCROBAT dev": list(read_maccrobat(args.data, "dev")),
    }
    examples, results = list(read_rows("corpus/train.jsonl")), []
    for count, source in enumerate(SOURCES, 1):
        folder = Path("training/ablation", source)
        if not (folder / "finished").exists():
            rows = [row for row in examples if row["id"].startswith(SOURCES[:count])]
            folder.mkdir(parents=True, exist_ok=True)
            srsly.write_jsonl(folder / "train.jsonl", rows)
            steps = min(args.steps, MOST_EPOCHS * len(rows) // BATCH_SIZE)
            command = [
                sys.executable,
                "-m",
                "spacy",
                "train",
                "configs/classifier.cfg",
                "-o",
                folder,
            ]
            command += ["--paths.train", folder / "train.jsonl", "--paths.dev", "corpus/dev.jsonl"]
            command += ["--vars.steps", steps, "--training.eval_frequency", steps]
            subprocess.run(list(map(str, command)), check=True)
            (folder / "finished").touch()
        label = model_labeller(load_classifier(folder / "model-last"))
        scores = (f"{score_rows(label, rows).f1:.3f}" for rows in sets.values())
        results.append(["+ " * (count > 1) + source, *scores])
    print(table(["F1", *sets], results))


if __name__ == "__main__":
    main()
