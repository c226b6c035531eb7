"""`negnap scope distil`: give a scope model a student."""

import argparse
from pathlib import Path
from typing import Any


def add_step(steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser) -> None:
    """Add this step to `negnap scope`.

    steps: The command's steps.
    common: A parser with the options that every step has.
    """
    parser = steps.add_parser(
        "distil",
        parents=[common],
        help="put a fast student before a model, which learns from its answers on public notes",
        description="Put a fast student before a model, which learns from its answers on "
        "public notes.",
    )
    parser.add_argument("model", help="a pipeline from `negnap scope train --one-pass --int8`")
    parser.add_argument("--output", type=Path, required=True, help="a folder for the pipeline")
    parser.add_argument(
        "--data", type=Path, default=Path("data"), help="the folder of public corpora"
    )
    parser.add_argument(
        "--assets", type=Path, help="the project's assets, whose dev sentences are kept out"
    )
    parser.add_argument(
        "--evaluation", nargs="+", default=[], help="more files or folders of rows to keep out"
    )
    parser.add_argument(
        "--texts", type=Path, nargs="+", default=[], help="JSONL files of more texts to learn from"
    )
    parser.add_argument(
        "--note-sentences", type=int, default=30000, help="how many sentences from notes"
    )
    parser.add_argument(
        "--tolerance", type=float, default=0.03, help="the share of answers that it may change"
    )
    parser.add_argument("--epochs", type=int, default=8, help="passes over the sentences")
    parser.add_argument("--seed", type=int, default=0, help="the random seed")
    parser.add_argument(
        "--bundle", type=Path, help="also write the model here, as the package ships it"
    )
    parser.set_defaults(step=_distil)


def _distil(args: argparse.Namespace) -> None:
    from ...formats import read_rows
    from ...ml.devices import default_device
    from ...ml.scope.one_pass import OnePassScope
    from ...pipeline.export import save_bundle
    from ...training.scope_student import distil_scopes
    from ..scope_data.notes import evaluation_sentences
    from ..scope_pipelines import load_network, save_pipeline
    from ..scope_teachers import note_passages

    # The teacher answers in int8, which runs only on the CPU. The student may train on a GPU.
    teacher = load_network(args.model).to("cpu")
    kept_out = evaluation_sentences(args.data, args.assets, args.evaluation)
    more_texts = [row["text"] for path in args.texts for row in read_rows(path)]
    passages = note_passages(
        teacher, args.data, more_texts, count=args.note_sentences, kept_out=kept_out, seed=args.seed
    )
    # `note_passages` has refused any other kind of network.
    assert isinstance(teacher, OnePassScope)
    passed_on = distil_scopes(
        teacher,
        passages,
        tolerance=args.tolerance,
        epochs=args.epochs,
        seed=args.seed,
        device=default_device(),
    )
    save_pipeline(teacher, args.output, compress=True)
    if args.bundle:
        save_bundle(teacher, args.bundle)
    print(f"The student passes on {passed_on:.2f} of the candidates. Saved {args.output}")
