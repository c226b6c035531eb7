"""`negnap scope label`: make silver examples with trained teachers."""

import argparse
from pathlib import Path
from typing import Any

from ...errors import NegnapError


def add_step(steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser) -> None:
    """Add this step to `negnap scope`.

    steps: The command's steps.
    common: A parser with the options that every step has.
    """
    parser = steps.add_parser(
        "label",
        parents=[common],
        help="make more sentences with cues, and let a teacher label their scopes and events",
        description="Make more sentences with cues, and let a teacher label their scopes "
        "and events.",
    )
    parser.add_argument(
        "gold", type=Path, nargs="*", help="*SEM files with tags, to make negated variants of"
    )
    parser.add_argument(
        "--teacher", nargs="+", required=True, help="pipelines whose scores are averaged"
    )
    parser.add_argument(
        "--output", type=Path, required=True, help="the file to write: *SEM columns, or .jsonl"
    )
    parser.add_argument(
        "--data", type=Path, help="the folder of public corpora, to add sentences from its notes"
    )
    parser.add_argument("--variants", type=int, default=5000, help="how many negated variants")
    parser.add_argument(
        "--prose", type=Path, help="a folder of more sentences of prose, one a line"
    )
    parser.add_argument(
        "--apart-from", type=Path, nargs="+", default=[], help="*SEM files that it may not repeat"
    )
    parser.add_argument(
        "--note-sentences", type=int, default=1000, help="how many sentences from notes"
    )
    parser.add_argument(
        "--assets", type=Path, help="with --data, also label the classifier's examples from here"
    )
    parser.add_argument(
        "--pairs", type=int, default=1200, help="with --assets, how many generated pairs"
    )
    parser.add_argument(
        "--examples", type=int, help="with --assets, how many to take (default: all)"
    )
    parser.add_argument(
        "--evaluation", nargs="+", default=[], help="more files or folders of rows to keep out"
    )
    parser.add_argument("--seed", type=int, default=0, help="the random seed")
    parser.set_defaults(step=_label)


def _label(args: argparse.Namespace) -> None:
    from ...formats.starsem import read_starsem_files
    from ..scope_data.examples import ScopeExample, save_examples
    from ..scope_data.notes import evaluation_sentences
    from ..scope_teachers import label_notes, label_prose, label_variants, load_teachers

    if not (args.gold or args.prose or args.data):
        raise NegnapError("There is nothing to label. Give *SEM files, or --data for notes.")
    teacher = load_teachers(args.teacher)
    silver: list[ScopeExample] = []
    silver += label_variants(teacher, read_starsem_files(args.gold), args.variants, args.seed)
    if args.prose:
        silver += label_prose(teacher, args.prose, read_starsem_files(args.apart_from))
    if args.data:
        silver += label_notes(
            teacher,
            args.data,
            args.assets,
            count=args.note_sentences,
            pairs=args.pairs,
            most_examples=args.examples,
            kept_out=evaluation_sentences(args.data, args.assets, args.evaluation),
            seed=args.seed,
        )
    save_examples(args.output, silver)
    print(f"Wrote {len(silver)} sentences to {args.output}")
