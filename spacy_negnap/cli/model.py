"""`negnap model`: train a classifier as the bundled ones are, and give it a student."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("model", help="train a classifier as the bundled ones are")
    steps = parser.add_subparsers(metavar="STEP", required=True)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--output", type=Path, required=True, help="the new pipeline's folder")
    common.add_argument("--seed", type=int, default=0, help="the random seed")
    common.add_argument("--gpu-id", type=int, default=-1, help="a GPU's number, or -1 for the CPU")
    common.add_argument(
        "--workers", type=int, default=1, help="processes; more than one helps to feed a GPU"
    )
    common.add_argument(
        "--candidates", type=int, default=3, help="train on the hardest one in this many examples"
    )

    step = steps.add_parser("cut", help="cut a multilingual encoder down for `model train`")
    step.add_argument("corpus", type=Path, help="rows in the languages that it is for")
    step.add_argument("--output", type=Path, required=True, help="the new network's folder")
    step.add_argument(
        "--encoder",
        default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        help="a Hugging Face name or folder",
    )
    step.add_argument("--layers", type=int, default=6, help="layers to keep")
    step.add_argument("--pieces", type=int, default=29000, help="wordpieces to keep")
    step.set_defaults(run=cut)

    step = steps.add_parser("train", parents=[common], help="train on the rows of `corpus mix`")
    step.add_argument("corpus", type=Path, help="labelled mentions")
    step.add_argument(
        "--encoder",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="a Hugging Face name or folder, or a saved component's folder",
    )
    step.add_argument("--epochs", type=int, default=1, help="passes over the corpus")
    step.add_argument("--batch-size", type=int, default=32, help="contexts in each step")
    step.add_argument("--learn-rate", type=float, default=2e-4, help="the highest learning rate")
    step.set_defaults(run=train)

    step = steps.add_parser("blend", help="average the weights of two rounds of training")
    step.add_argument("earlier", type=Path, help="a pipeline")
    step.add_argument("later", type=Path, help="a pipeline that was trained from it")
    step.add_argument("--share", type=float, default=0.75, help="how much the later one counts")
    step.add_argument("--output", type=Path, required=True, help="the new pipeline's folder")
    step.set_defaults(run=blend)

    step = steps.add_parser("distil", parents=[common], help="put a fast student before a model")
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
    step.set_defaults(run=distil)


def cut(args: argparse.Namespace) -> None:
    from ..formats import read_rows
    from ..recipes.multilingual_encoder import cut_network

    rows = list(read_rows(args.corpus))
    cut_network(args.encoder, rows, layers=args.layers, pieces=args.pieces).to_disk(args.output)
    print(f"Saved to {args.output}")


def train(args: argparse.Namespace) -> None:
    from ..ml.devices import use_gpu
    from ..pipeline.export import save_for_sharing
    from ..training.checkpoints import Checkpoint
    from ..training.mention_models import train_classifier

    use_gpu(args.gpu_id)
    names = ("epochs", "batch_size", "candidates", "learn_rate", "seed")
    settings = {name: vars(args)[name] for name in names}
    checkpoint = Checkpoint(
        args.output, [args.corpus, Path(args.encoder)], (args.encoder, settings)
    )
    nlp = train_classifier(
        args.corpus, args.encoder, workers=args.workers, checkpoint=checkpoint, **settings
    )
    save_for_sharing(nlp, args.output)
    checkpoint.remove()
    print(f"Saved to {args.output}")


def blend(args: argparse.Namespace) -> None:
    from ..pipeline.export import save_for_sharing
    from ..pipeline.loader import classifier_of, load_pipeline
    from ..training import blending

    nlp = load_pipeline(args.later)
    earlier, later = classifier_of(load_pipeline(args.earlier)), classifier_of(nlp)
    later.network = blending.blend(earlier.network, later.network, args.share)
    save_for_sharing(nlp, args.output)
    print(f"Saved to {args.output}")


def distil(args: argparse.Namespace) -> None:
    from ..formats import read_rows
    from ..ml.devices import default_device, use_gpu
    from ..pipeline.export import save_bundle, save_for_sharing
    from ..pipeline.loader import classifier_of, load_pipeline
    from ..training import bands, distillation
    from ..training.checkpoints import Checkpoint
    from ..training.mention_models import items_of

    nlp = load_pipeline(args.model)
    network = classifier_of(nlp).network
    rows = (row for path in args.corpora for row in read_rows(path))
    items = items_of(rows, network.attributes, args.workers)
    dev = items_of(read_rows(args.dev), network.attributes)
    # Only now, so that the model stays on the CPU, where its student will answer for it.
    use_gpu(args.gpu_id)
    settings = {name: vars(args)[name] for name in ("epochs", "batch_size", "candidates", "seed")}
    checkpoint = Checkpoint(args.output, [args.model, *args.corpora], settings)
    contexts = [item.context for item in items]
    distillation.distil(
        network, contexts, device=default_device(), checkpoint=checkpoint, **settings
    )
    bands.set_bands(network, dev, tolerance=args.tolerance, least=args.least_band)
    save_for_sharing(nlp, args.output)
    if args.bundle:
        save_bundle(network, args.bundle)
    checkpoint.remove()
    print(f"Bands {network.student.settings['band']}. Saved to {args.output}")
