"""`negnap calibrate`: turn a trained pipeline's scores into probabilities, and compress it."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap calibrate` and its options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser("calibrate", help="calibrate a trained classifier's scores")
    parser.add_argument("model", type=Path, help="a pipeline from `spacy train`")
    parser.add_argument("dev", type=Path, help="labelled mentions that it was not trained on")
    parser.add_argument("--output", type=Path, required=True, help="the new pipeline's folder")
    parser.add_argument("--int8", action="store_true", help="store weights at a quarter the size")
    parser.add_argument(
        "--gate", action="store_true", help="switch the gate on in the new pipeline"
    )
    parser.add_argument("--bundle", type=Path, help="also write the network alone to this folder")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Calibrate a pipeline's classifier, and save the result as a new pipeline.

    args: The command's arguments.
    """
    from ..formats import read_rows
    from ..pipeline.export import save_bundle, save_for_sharing
    from ..pipeline.loader import classifier_of, load_pipeline
    from ..training.calibration import calibrate

    # Without --gate, the pipeline keeps the setting that it was saved with.
    nlp = load_pipeline(args.model, gate=True) if args.gate else load_pipeline(args.model)
    classifier = classifier_of(nlp)
    if args.int8:
        classifier.network = classifier.network.clone(compress=True)
    temperature = calibrate(classifier, list(read_rows(args.dev)))
    save_for_sharing(nlp, args.output)
    if args.bundle:
        save_bundle(classifier.network, args.bundle, compress=args.int8)
    print(f"Temperature {temperature}. Saved to {args.output}")
