"""`negnap model`: train a classifier as the bundled ones are, and give it a student."""

import argparse
from pathlib import Path
from typing import Any

from ..recipes.commands import cut


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap model`, its steps and their options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser("model", help="train a classifier as the bundled ones are")
    steps = parser.add_subparsers(metavar="STEP", required=True)
    cut.add_parser(steps)
    _add_train(steps)
    _add_blend(steps)
    _add_distil(steps)


def _add_train(steps: "argparse._SubParsersAction[Any]") -> None:
    step = steps.add_parser("train", help="train on the rows of `corpus mix`")
    _add_training_options(step)
    step.add_argument("corpus", type=Path, help="labelled mentions")
    step.add_argument(
        "--encoder",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="a Hugging Face name or folder, or a saved component's folder",
    )
    step.add_argument("--epochs", type=int, default=1, help="passes over the corpus")
    step.add_argument("--batch-size", type=int, default=32, help="contexts in each step")
    step.add_argument("--learn-rate", type=float, default=2e-4, help="the highest learning rate")
    step.set_defaults(run=_train)


def _add_blend(steps: "argparse._SubParsersAction[Any]") -> None:
    step = steps.add_parser("blend", help="average the weights of two rounds of training")
    step.add_argument("earlier", type=Path, help="a pipeline")
    step.add_argument("later", type=Path, help="a pipeline that was trained from it")
    step.add_argument("--share", type=float, default=0.75, help="how much the later one counts")
    step.add_argument("--output", type=Path, required=True, help="the new pipeline's folder")
    step.set_defaults(run=_blend)


def _add_distil(steps: "argparse._SubParsersAction[Any]") -> None:
    step = steps.add_parser("distil", help="put a fast student before a model")
    _add_training_options(step)
    step.add_argument("model", type=Path, help="a calibrated pipeline")
    step.add_argument("corpora", type=Path, nargs="+", help="mentions, which need no labels")
    step.add_argument(
        "--dev", type=Path, required=True, help="other labelled mentions, to set its band"
    )
    step.add_argument("--epochs", type=int, default=4, help="passes over the corpora")
    step.add_argument("--batch-size", type=int, default=96, help="contexts in each step")
    step.add_argument(
        "--least-band", type=float, default=2.0, help="the log-odds below which it always doubts"
    )
    step.add_argument(
        "--tolerance", type=float, default=0.004, help="the F1 that it may cost on --dev"
    )
    step.add_argument("--bundle", type=Path, help="also write the network alone to this folder")
    step.set_defaults(run=_distil)


def _add_training_options(step: argparse.ArgumentParser) -> None:
    step.add_argument("--output", type=Path, required=True, help="the new pipeline's folder")
    step.add_argument("--seed", type=int, default=0, help="the random seed")
    step.add_argument("--gpu-id", type=int, default=-1, help="a GPU's number, or -1 for the CPU")
    step.add_argument(
        "--workers", type=int, default=1, help="processes; more than one helps to feed a GPU"
    )
    step.add_argument(
        "--candidates", type=int, default=3, help="train on the hardest one in this many examples"
    )


def _train(args: argparse.Namespace) -> None:
    from ..ml.devices import use_gpu
    from ..pipeline.export import save_for_sharing
    from ..recipes.mention_models import train_classifier
    from ..training.checkpoints import Checkpoint

    use_gpu(args.gpu_id)
    # A run goes on from its checkpoint only if these are the same.
    settings = {
        "epochs": args.epochs,
        "batch_size": args.batch_size,
        "candidates": args.candidates,
        "learn_rate": args.learn_rate,
        "seed": args.seed,
    }
    inputs = [args.corpus, Path(args.encoder)]
    checkpoint = Checkpoint(args.output, inputs, (args.encoder, settings))
    nlp = train_classifier(
        args.corpus, args.encoder, workers=args.workers, checkpoint=checkpoint, **settings
    )
    save_for_sharing(nlp, args.output)
    checkpoint.remove()
    print(f"Saved to {args.output}")


def _blend(args: argparse.Namespace) -> None:
    from ..pipeline.export import save_for_sharing
    from ..pipeline.loader import classifier_of, load_classifier, load_pipeline
    from ..training.blending import blend

    nlp = load_pipeline(args.later)
    later = classifier_of(nlp)
    earlier = load_classifier(args.earlier)
    later.network = blend(earlier.network, later.network, args.share)
    save_for_sharing(nlp, args.output)
    print(f"Saved to {args.output}")


def _distil(args: argparse.Namespace) -> None:
    from ..formats import read_rows
    from ..ml.devices import default_device, use_gpu
    from ..pipeline.export import save_bundle, save_for_sharing
    from ..pipeline.loader import classifier_of, load_pipeline
    from ..recipes.mention_models import items_of
    from ..training.bands import set_bands
    from ..training.checkpoints import Checkpoint
    from ..training.distillation import distil

    nlp = load_pipeline(args.model)
    network = classifier_of(nlp).network
    rows = (row for path in args.corpora for row in read_rows(path))
    contexts = [item.context for item in items_of(rows, network.attributes, args.workers)]
    dev_items = items_of(read_rows(args.dev), network.attributes)

    # The GPU is chosen after the teacher is loaded, so that only the student goes there. The
    # teacher stays on the CPU, where the two will run together.
    use_gpu(args.gpu_id)
    # A run goes on from its checkpoint only if these are the same.
    settings = {
        "epochs": args.epochs,
        "batch_size": args.batch_size,
        "candidates": args.candidates,
        "seed": args.seed,
    }
    checkpoint = Checkpoint(args.output, [args.model, *args.corpora], settings)
    distil(network, contexts, device=default_device(), checkpoint=checkpoint, **settings)
    set_bands(network, dev_items, tolerance=args.tolerance, least=args.least_band)

    save_for_sharing(nlp, args.output)
    if args.bundle:
        save_bundle(network, args.bundle)
    checkpoint.remove()
    print(f"Bands {network.student.settings['band']}. Saved to {args.output}")
