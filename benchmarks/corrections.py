"""Errors on held-out documents against the number of answers, under two other label policies.

The corpus's own labels stand in for a reviewer. The first 200 of our questions are one round,
and the next 200 are a second. The steps that use no labels are left out.
"""

import argparse
import random
from collections.abc import Iterable
from pathlib import Path

import srsly
from matplotlib.figure import Figure
from systems import table

from spacy_negnap.adapt.corrections import Learner
from spacy_negnap.adapt.inputs import Inputs, record_inputs
from spacy_negnap.adapt.questions import choose_questions
from spacy_negnap.adapt.run import Run
from spacy_negnap.adapt.unlabelled.sampling import make_pseudo_data
from spacy_negnap.adapt.unlabelled.stage_choice import labels_and_predictions
from spacy_negnap.datasets.corpora import chia_trials, read_chia, read_maccrobat
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.types import NEGATED, Row

SIZES = (50, 100, 200, 400)
POLICIES = {"maccrobat": "MACCROBAT, drugs and procedures", "chia": "Chia, with its exceptions"}


def documents(policy: str, data: Path) -> tuple[list[Row], list[Row]]:
    """The site's notes and the held-out ones. The method's settings were chosen on neither test."""
    if policy == "maccrobat":
        labels = {"Medication", "Therapeutic_procedure"}
        return [*read_maccrobat(data, "train", labels)], [*read_maccrobat(data, "test", labels)]
    rows = list(read_chia(data, keep_exemptions=True))
    return chia_trials(rows, range(3, 10)), chia_trials(rows, (1, 2))


def answers_to(asked: list[tuple[str, Row]], notes: Iterable[Row]) -> list[Row]:
    """The notes with their own labels for the mentions asked about, each by its note's id."""
    places = {(note_id, span["start"], span["end"]) for note_id, span in asked}
    rows = []
    for note in notes:
        # A reviewer gives a label, and not the cue that the corpus marks too.
        spans = [
            {key: span[key] for key in ("start", "end", NEGATED)}
            for span in note["spans"]
            if (note["id"], span["start"], span["end"]) in places
        ]
        if spans:
            rows.append(note | {"spans": spans})
    return rows


def curves(policy: str, args: argparse.Namespace) -> dict[str, list[int]]:
    notes, held_out = documents(policy, args.data)
    save_jsonl(path := args.work / f"{policy}.jsonl", notes)
    record_inputs(Inputs(str(path), args.source, seed=args.seed), args.work / policy)
    make_pseudo_data(run := Run(args.work / policy))
    learner = Learner(run, run.source)

    def errors(model) -> int:
        labels, said = labels_and_predictions(run, model, held_out, [NEGATED])
        return int((labels != said).sum())

    at_random = random.Random(args.seed).sample(range(len(run.mentions)), max(SIZES))
    orders = {"Our questions": choose_questions(run, run.source), "Random mentions": at_random}
    found = {name: [errors(run.source)] for name in orders}
    for name, order in orders.items():
        model = run.source
        for size in SIZES:
            if size > len(order):
                order += choose_questions(run, model)
            asked = (run.mentions[place] for place in order[:size])
            run.answers = answers_to([(one.row["id"], one.span) for one in asked], notes)
            model, summary = learner.learn(run.answers)
            found[name].append(errors(model))
            print(policy, name, size, found[name][-1], summary, [cue[:2] for cue in model.cues])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work/corrections"))
    parser.add_argument("--source", default="bundled")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, default=Path("docs/images/corrections.png"))
    args = parser.parse_args()
    figure, rows = Figure(figsize=(8, 3), layout="constrained"), []
    for axes, (policy, title) in zip(figure.subplots(1, 2), POLICIES.items(), strict=True):
        # A policy that is finished is kept, so a stopped run goes on with the other.
        if not (kept := args.work / f"{policy}-{args.seed}.json").is_file():
            srsly.write_json(kept, curves(policy, args))
        for name, counts in srsly.read_json(kept).items():
            rows.append([title, name, *counts])
            axes.plot((0, *SIZES), counts, marker="o", label=name)
        axes.set(title=title, xlabel="Answers", ylabel="Wrong labels", xticks=(0, *SIZES))
        axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="lower left")
    figure.savefig(args.plot, dpi=110)
    print(table(["Policy", "Answers to", *map(str, (0, *SIZES))], rows))


if __name__ == "__main__":
    main()
