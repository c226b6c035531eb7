"""The bundled classifier beside negspacy and medspaCy, by set and by kind, and its calibration."""

import argparse
from itertools import chain
from pathlib import Path

import numpy as np
from systems import MEDSPACY, MEDSPACY_LOAD, NEGSPACY, OURS, ROOT, ask, table

from spacy_negnap.datasets.corpora import read_maccrobat, read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.scoring.mentions import MentionScore, score_labels
from spacy_negnap.training.written import read_written
from spacy_negnap.types import Row

SYSTEMS = (OURS, NEGSPACY, MEDSPACY, MEDSPACY_LOAD)


def gold_labels(rows: list[Row]) -> list[bool]:
    return [span["negated"] for row in rows for span in row["spans"]]


def score(rows: list[Row], labels: list[list[dict[str, bool]]]) -> MentionScore:
    return score_labels(gold_labels(rows), [found["negated"] for found in chain(*labels)])


def plot_reliability(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    ranges = ([(span["start"], span["end"]) for span in row["spans"]] for row in rows)
    results = load_classifier().assess(zip((row["text"] for row in rows), ranges, strict=True))
    scores, gold = np.array([a.score for a in chain(*results)]), np.array(gold_labels(rows))
    scores, gold = scores[scores > 0], gold[scores > 0]
    bins = np.digitize(scores, [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
    points = [
        (scores[bins == b].mean(), gold[bins == b].mean(), (bins == b).sum())
        for b in np.unique(bins)
    ]
    error = sum(abs(mean - share) * count for mean, share, count in points) / len(scores)
    axes = Figure(figsize=(4.5, 4.5), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot(*list(zip(*points, strict=True))[:2], marker="o")
    for mean, share, count in points:
        offset = (6, 2) if mean > 0.98 else (5, -12)
        axes.annotate(str(count), (mean, share), xytext=offset, textcoords="offset points")
    axes.set(xlabel="negation_score", ylabel="Share that is negated", xlim=(-0.04, 1.12))
    axes.set_title("Reliability, with the mentions in each bin", fontsize=11)
    axes.figure.savefig(path, dpi=110)
    print(f"Expected calibration error {error:.3f}, over {len(scores)} mentions that pass the gate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder with kinds, reported and notes.jsonl")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--test", action="store_true", help="also score the test splits")
    args = parser.parse_args()
    sets = {
        name: list(read_rows(args.cases / f"{name}.jsonl"))
        for name in ("kinds", "reported", "notes")
    }
    sets["Held-out written"] = read_written(ROOT / "assets/written")[1]
    for split in ("dev", "test")[: 1 + args.test]:
        sets[f"NegEx {split}"] = list(read_negex(args.data, split))
        sets[f"MACCROBAT {split}"] = list(read_maccrobat(args.data, split))
    groups = dict(sets)
    for row in sets["kinds"]:
        groups.setdefault(row["kind"], []).append(row)
    rows = list(chain(*sets.values()))
    labels = {s: dict(zip(map(id, rows), ask(s, rows=rows), strict=True)) for s in SYSTEMS}
    scores = {
        name: [score(group, [found[id(row)] for row in group]) for found in labels.values()]
        for name, group in groups.items()
    }
    by_set = [
        [name, scores[name][0].mentions, *(f"{s.f1:.3f}" for s in scores[name])] for name in sets
    ]
    print(table(["F1", "Mentions", *labels], by_set))
    by_kind = [
        [name, scores[name][0].mentions, *(s.tp + s.tn for s in scores[name])]
        for name in sorted(groups.keys() - sets.keys())
    ]
    print(table(["Right, by kind", "Mentions", *labels], by_kind))
    # The temperature was fitted on the held-out examples and MACCROBAT dev, so use the others.
    unseen = [
        row
        for name in sets
        if name.startswith(("kinds", "NegEx", "MACCROBAT test"))
        for row in sets[name]
    ]
    plot_reliability(unseen, ROOT / "docs/images/reliability.png")


if __name__ == "__main__":
    main()
