"""`negnap scope clinical`: measure a scope model on clinical text."""

import argparse
from pathlib import Path
from typing import Any

_MENTION_SCORES = (
    "{mentions} mentions: P {precision:.3f} R {recall:.3f} F1 {f1:.3f}; "
    "{own_negation} of {fp} false alarms hold a cue. Without the mentions that hold one, "
    "F1 {plain_f1:.3f} against the classifier's {classifier_f1:.3f}"
)


def add_step(steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser) -> None:
    """Add this step to `negnap scope`.

    steps: The command's steps.
    common: A parser with the options that every step has.
    """
    parser = steps.add_parser(
        "clinical",
        parents=[common],
        help='score "in a scope" as a label for mentions, and score scopes in real sentences',
        description='Score "in a scope" as a label for mentions, and score scopes in '
        "real sentences.",
    )
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument(
        "--split", choices=("dev", "test"), default="dev", help="the split to score"
    )
    parser.add_argument("--model", help="a pipeline to use in place of the bundled model")
    parser.add_argument(
        "--mentions", type=Path, nargs="+", default=[], help="more files of labelled mentions"
    )
    parser.add_argument(
        "--labels", type=Path, help="scopes of real sentences to score, by hash and offset"
    )
    parser.add_argument(
        "--terms", type=Path, help="compare with the classifier on these terms in reserved notes"
    )
    parser.set_defaults(step=_clinical)


def _clinical(args: argparse.Namespace) -> None:
    from ...batch.resolve import load_resolver
    from ...datasets.corpora import read_maccrobat, read_negex
    from ...formats import read_rows
    from ...scoring.starsem import format_scores
    from ..scope_data.notes import read_scope_labels
    from ..studies.scope_mentions import agreement, score_mentions_by_scope, score_scopes

    nlp = load_resolver(args.model, gold_cues=False, is_sem=False)
    rows_by_name = {
        "NegEx": read_negex(args.data, args.split),
        "MACCROBAT": read_maccrobat(args.data, args.split),
    }
    for path in args.mentions:
        rows_by_name[path.name] = read_rows(path)
    for name, rows in rows_by_name.items():
        print(name, _MENTION_SCORES.format_map(score_mentions_by_scope(nlp, rows)))
    if args.labels:
        labelled = read_scope_labels(args.data, args.labels)
        print(format_scores(score_scopes(nlp, labelled)))
    if args.terms:
        for title, (count, total) in agreement(nlp, args.data, args.terms).items():
            print(f"{title}: {count} of {total}, {count / max(1, total):.3f}")
