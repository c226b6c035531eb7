"""`negnap adapt source` and `negnap adapt compare`: repeat the study of adapting with no labels."""

import argparse
from pathlib import Path
from typing import Any

from ...formats.whole_files import write_whole

_METHODS = ["paper", "default"]


def add_steps(
    steps: "argparse._SubParsersAction[Any]", work_options: argparse.ArgumentParser
) -> None:
    """Add the `source` and `compare` steps.

    steps: The steps of `negnap adapt`.
    work_options: A parser with `--work` and `--gpu-id`, which both steps take.
    """
    shared = argparse.ArgumentParser(add_help=False, parents=[work_options])
    shared.add_argument("--data", type=Path, default=Path("data"), help="the public corpora")

    source = steps.add_parser("source", parents=[shared], help="train a source for the comparison")
    source.add_argument("corpus", choices=("chia", "maccrobat"), help="all that it will know")
    source.add_argument(
        "--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="a name"
    )
    source.add_argument("--output", type=Path, required=True, help="a folder for the pipeline")
    source.set_defaults(run=_train_source)

    compare = steps.add_parser(
        "compare", parents=[shared], help="the paper's comparison of methods"
    )
    compare.add_argument("source", help="a model that knows no clinical notes")
    compare.add_argument(
        "--configs", type=Path, default=Path("configs"), help="the project's folder"
    )
    compare.add_argument("--cases", default="", help="more labelled mentions to score")
    compare.add_argument("--tagger", default="", help="a spaCy pipeline that finds nouns")
    compare.add_argument(
        "--methods", nargs="+", choices=_METHODS, default=_METHODS, help="which to run"
    )
    compare.add_argument("--sentences", type=int, default=1000, help="with a cue, for each run")
    compare.add_argument("--seeds", type=int, default=3, help="how many runs of each method")
    compare.add_argument("--workers", type=int, default=1, help="runs at once, one CPU core each")
    compare.add_argument("--output", type=Path, default="metrics/adaptation.md", help="the tables")
    compare.set_defaults(run=_compare)


def _train_source(args: argparse.Namespace) -> None:
    from ...ml.devices import use_gpu
    from ..studies.adaptation_sources import train_source

    use_gpu(args.gpu_id)
    score = train_source(args.corpus, args.data, args.encoder, args.output)
    print(f"Saved {args.output}. Its F1 on held-out {args.corpus} is {score.f1:.3f}.")


def _compare(args: argparse.Namespace) -> None:
    from ...ml.devices import use_gpu
    from ..studies.adaptation import MethodComparison

    use_gpu(args.gpu_id)
    comparison = MethodComparison(
        source=args.source,
        data=args.data,
        configs=args.configs,
        cases=args.cases,
        tagger=args.tagger,
        sentences=args.sentences,
        work=args.work,
        gpu_id=args.gpu_id,
    )
    tables = comparison.run(args.methods, args.seeds, args.workers)
    write_whole(args.output, tables, private=False)
    print(tables)
