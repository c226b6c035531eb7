"""The F1 of negation beside negspacy and medspaCy, by set and by kind, and our calibration.

    make .venv-negspacy/.ready .venv-medspacy/.ready
    python benchmarks/accuracy.py --test

It draws docs/images/reliability.png again.
"""

from collections import defaultdict
from itertools import chain, islice
from pathlib import Path

import numpy as np
from systems import (
    CASES,
    MEDSPACY,
    MEDSPACY_LOAD,
    NEGSPACY,
    OURS,
    ROOT,
    Labels,
    ask,
    new_parser,
    table,
)

from spacy_negnap.datasets.corpora import read_maccrobat, read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.rows import ranges_of
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.scoring.mentions import MentionScore, score_labels
from spacy_negnap.training.written import read_written
from spacy_negnap.types import Row

SYSTEMS = (OURS, NEGSPACY, MEDSPACY, MEDSPACY_LOAD)
# The temperature was fitted on the held-out examples and MACCROBAT dev, so those are not plotted.
PLOTTED_SETS = ("kinds", "NegEx dev", "NegEx test", "MACCROBAT test")
BIN_EDGES = [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]

#: One system's labels for each span of each row, by the name of the set.
LabelsBySet = dict[str, list[list[Labels]]]


def read_sets(cases: Path, data: Path, splits: list[str]) -> dict[str, list[Row]]:
    sets = {}
    for name in ("kinds", "reported", "notes"):
        sets[name] = list(read_rows(cases / f"{name}.jsonl"))
    sets["Held-out written"] = read_written(ROOT / "assets/written").held_out
    for split in splits:
        sets[f"NegEx {split}"] = list(read_negex(data, split))
        sets[f"MACCROBAT {split}"] = list(read_maccrobat(data, split))
    return sets


def label_sets(system: str, sets: dict[str, list[Row]]) -> LabelsBySet:
    """All the sets go in one job, so that the system starts only once."""
    labels = iter(ask(system, rows=list(chain(*sets.values()))))
    return {name: list(islice(labels, len(rows))) for name, rows in sets.items()}


def gold_negations(rows: list[Row]) -> list[bool]:
    return [span["negated"] for row in rows for span in row["spans"]]


def score_negation(rows: list[Row], labels: list[list[Labels]]) -> MentionScore:
    predicted = [mention["negated"] for mention in chain(*labels)]
    return score_labels(gold_negations(rows), predicted)


def table_by_set(sets: dict[str, list[Row]], labels: dict[str, LabelsBySet]) -> str:
    results = []
    for name, rows in sets.items():
        scores = [score_negation(rows, labels[system][name]) for system in SYSTEMS]
        results.append([name, scores[0].mentions, *(f"{score.f1:.3f}" for score in scores)])
    return table(["F1", "Mentions", *SYSTEMS], results)


def table_by_kind(sets: dict[str, list[Row]], labels: dict[str, LabelsBySet]) -> str:
    indices_by_kind = defaultdict(list)
    for index, row in enumerate(sets["kinds"]):
        indices_by_kind[row["kind"]].append(index)
    results = []
    for kind, indices in sorted(indices_by_kind.items()):
        rows = [sets["kinds"][i] for i in indices]
        right = []
        for system in SYSTEMS:
            score = score_negation(rows, [labels[system]["kinds"][i] for i in indices])
            right.append(score.tp + score.tn)
        results.append([kind, len(gold_negations(rows)), *right])
    return table(["Right, by kind", "Mentions", *SYSTEMS], results)


def report_calibration(rows: list[Row], plot: Path) -> None:
    assessments = load_classifier().assess((row["text"], ranges_of(row)) for row in rows)
    scores = np.array([assessment.score for assessment in chain(*assessments)])
    gold = np.array(gold_negations(rows))
    passes_gate = scores > 0
    scores = scores[passes_gate]
    gold = gold[passes_gate]

    bins = np.digitize(scores, BIN_EDGES)
    members = [bins == number for number in np.unique(bins)]
    mean_scores = [scores[in_bin].mean() for in_bin in members]
    negated_shares = [gold[in_bin].mean() for in_bin in members]
    counts = [in_bin.sum() for in_bin in members]
    plot_reliability(mean_scores, negated_shares, counts, plot)
    error = np.average(np.abs(np.subtract(mean_scores, negated_shares)), weights=counts)
    print(f"Expected calibration error {error:.3f}, over {len(scores)} mentions that pass the gate")


def plot_reliability(
    mean_scores: list[float], negated_shares: list[float], counts: list[int], path: Path
) -> None:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(4.5, 4.5), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot(mean_scores, negated_shares, marker="o")
    for mean, share, count in zip(mean_scores, negated_shares, counts, strict=True):
        offset = (6, 2) if mean > 0.98 else (5, -12)
        axes.annotate(str(count), (mean, share), xytext=offset, textcoords="offset points")
    axes.set(xlabel="negation_score", ylabel="Share that is negated", xlim=(-0.04, 1.12))
    axes.set_title("Reliability, with the mentions in each bin", fontsize=11)
    axes.figure.savefig(path, dpi=110)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of hard cases")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--test", action="store_true", help="also score the test splits")
    args = parser.parse_args()
    splits = ["dev", "test"] if args.test else ["dev"]
    sets = read_sets(args.cases, args.data, splits)
    labels = {system: label_sets(system, sets) for system in SYSTEMS}
    print(table_by_set(sets, labels))
    print(table_by_kind(sets, labels))
    plotted = [row for name in PLOTTED_SETS for row in sets.get(name, [])]
    report_calibration(plotted, ROOT / "docs/images/reliability.png")


if __name__ == "__main__":
    main()
