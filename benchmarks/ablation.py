"""How much each source of training data adds to the F1 of negation.

    spacy project run train .
    python benchmarks/ablation.py

It trains a small model on the first source of corpus/train.jsonl, then one on the first two, and
so on. A finished model is kept in training/ablation, so a stopped run goes on.
"""

import subprocess
import sys
from pathlib import Path

import srsly
from systems import CASES, new_parser, table

from spacy_negnap.adapt.examples import check_set
from spacy_negnap.datasets.corpora import read_maccrobat, read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.negation_labellers import model_labeller, score_rows
from spacy_negnap.types import Row

# The id of a training row starts with the name of its source.
SOURCES = ("public", "generated", "written", "assertions", "styles", "notes")
MOST_EPOCHS = 2
BATCH_SIZE = 32


def train(rows: list[Row], folder: Path, most_steps: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    srsly.write_jsonl(folder / "train.jsonl", rows)
    steps = str(min(most_steps, MOST_EPOCHS * len(rows) // BATCH_SIZE))
    command = [sys.executable, "-m", "spacy", "train", "configs/classifier.cfg", "-o", folder]
    command += ["--paths.train", folder / "train.jsonl", "--paths.dev", "corpus/dev.jsonl"]
    command += ["--vars.steps", steps, "--training.eval_frequency", steps]
    subprocess.run(command, check=True)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of hard cases")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--steps", type=int, default=250, help="the most for each model")
    args = parser.parse_args()
    sets = {
        "Held-out written": check_set(),
        "kinds": list(read_rows(args.cases / "kinds.jsonl")),
        "NegEx dev": list(read_negex(args.data, "dev")),
        "MACCROBAT dev": list(read_maccrobat(args.data, "dev")),
    }
    examples = list(read_rows("corpus/train.jsonl"))
    results = []
    for count, source in enumerate(SOURCES, 1):
        folder = Path("training/ablation", source)
        if not (folder / "finished").exists():
            chosen = [row for row in examples if row["id"].startswith(SOURCES[:count])]
            train(chosen, folder, args.steps)
            (folder / "finished").touch()
        label = model_labeller(load_classifier(folder / "model-last"))
        scores = [f"{score_rows(label, rows).f1:.3f}" for rows in sets.values()]
        title = source if count == 1 else f"+ {source}"
        results.append([title, *scores])
    print(table(["F1", *sets], results))


if __name__ == "__main__":
    main()
