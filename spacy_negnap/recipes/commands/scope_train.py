"""`negnap scope train`: train a scope transformer."""

import argparse
from pathlib import Path
from typing import Any

from ...types import Row, Sentence


def add_step(steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser) -> None:
    """Add this step to `negnap scope`.

    steps: The command's steps.
    common: A parser with the options that every step has.
    """
    parser = steps.add_parser(
        "train",
        parents=[common],
        help="train a teacher, or a small model that also learns from a teacher's labels",
        description="Train a teacher, or a small model that also learns from a teacher's labels.",
    )
    parser.add_argument("gold", type=Path, nargs="+", help="*SEM files")
    parser.add_argument("--output", type=Path, required=True, help="a folder for the pipeline")
    parser.add_argument(
        "--written",
        type=Path,
        nargs="+",
        default=[],
        help="files or folders of marked-up examples from notes",
    )
    parser.add_argument(
        "--written-sem",
        type=Path,
        nargs="+",
        default=[],
        help="the same, for examples that follow *SEM's convention",
    )
    parser.add_argument(
        "--silver",
        type=Path,
        nargs="+",
        default=[],
        help="*SEM columns, or JSONL from `negnap scope label` or `negnap resolve`",
    )
    parser.add_argument(
        "--labels", type=Path, help="scopes of real sentences, by hash and offset; needs --data"
    )
    parser.add_argument(
        "--data", type=Path, default=Path("data"), help="the folder of public corpora"
    )
    parser.add_argument(
        "--gold-repeats", type=int, default=2, help="how often gold is shown beside --silver"
    )
    parser.add_argument(
        "--source", help="a pipeline from this command to train further, in place of --encoder"
    )
    parser.add_argument(
        "--one-pass", action="store_true", help="read only what could be a cue, with its layout"
    )
    parser.add_argument(
        "--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="a name or folder"
    )
    parser.add_argument(
        "--decoder", choices=("crf", "tokens"), default="crf", help="tokens tags each word alone"
    )
    parser.add_argument("--no-cues", action="store_true", help="learn scopes and events alone")
    parser.add_argument(
        "--no-dropout", action="store_true", help="much quicker on a CPU; for large data"
    )
    parser.add_argument(
        "--inside-bias", type=float, default=0.0, help="above 0, it predicts longer scopes"
    )
    parser.add_argument("--epochs", type=int, default=10, help="passes over the data")
    parser.add_argument("--learn-rate", type=float, default=3e-4, help="the highest learning rate")
    parser.add_argument("--seed", type=int, default=0, help="the random seed")
    parser.add_argument(
        "--int8", action="store_true", help="store the weights at a quarter of the size"
    )
    parser.add_argument(
        "--bundle", type=Path, help="also write the model here, as the package ships it"
    )
    parser.set_defaults(step=_train)


def _train(args: argparse.Namespace) -> None:
    from spacy.util import fix_random_seed

    from ...pipeline.export import save_bundle
    from ..scope_data.examples import read_examples
    from ..scope_models import new_network, train_transformer
    from ..scope_pipelines import load_network, save_pipeline

    gold = _read_gold(args)
    silver = [example for path in args.silver for example in read_examples(path)]
    # A folder that cannot be made should stop the run before the training, not after it.
    args.output.mkdir(parents=True, exist_ok=True)
    fix_random_seed(args.seed)
    if args.source:
        network = load_network(args.source, one_pass=args.one_pass)
    else:
        network = new_network(args.encoder, decoder=args.decoder, one_pass=args.one_pass)
    network.settings.update(finds_cues=not args.no_cues, inside_bias=args.inside_bias)
    train_transformer(
        network,
        gold,
        silver,
        gold_repeats=args.gold_repeats,
        dropout=not args.no_dropout,
        epochs=args.epochs,
        learn_rate=args.learn_rate,
        seed=args.seed,
    )
    save_pipeline(network, args.output, compress=args.int8)
    if args.bundle:
        save_bundle(network, args.bundle)
    print(f"Saved {args.output}")


def _read_gold(args: argparse.Namespace) -> list[Sentence | Row]:
    from ...formats.markup import read_scope_markup
    from ...formats.starsem import read_starsem_files
    from ...ml.scope.candidates import SEM
    from ..scope_data.notes import read_scope_labels

    gold: list[Sentence | Row] = [*read_starsem_files(args.gold), *read_scope_markup(args.written)]
    gold += [row | {"convention": SEM} for row in read_scope_markup(args.written_sem)]
    if args.labels:
        gold += read_scope_labels(args.data, args.labels)
    return gold
