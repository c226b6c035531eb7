"""`negnap scope study`: repeat the experiments of Ghai (2019)."""

import argparse
from pathlib import Path
from typing import Any


def add_step(steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser) -> None:
    """Add this step to `negnap scope`.

    steps: The command's steps.
    common: A parser with the options that every step has.
    """
    parser = steps.add_parser(
        "study",
        parents=[common],
        help="run Ghai's study of filtered against unfiltered data. Run it again to resume it",
        description="Run Ghai's study of filtered against unfiltered data. Run it again "
        "to resume it.",
    )
    for split in ("train", "dev", "test"):
        parser.add_argument(f"--{split}", type=Path, nargs="+", required=True, help="*SEM files")
    parser.add_argument(
        "--output", type=Path, required=True, help="a folder for the runs, table and plot"
    )
    parser.add_argument(
        "--vectors", default="en_core_web_lg", help="a pipeline that has word vectors"
    )
    parser.add_argument(
        "--features",
        nargs="+",
        choices=["words", "pos", "upos"],
        default=["words", "pos"],
        help="the inputs to try",
    )
    parser.add_argument("--dropout", nargs="+", type=float, default=[0.5], help="the rates to try")
    parser.add_argument("--seeds", type=int, default=5, help="how many runs of each setting")
    parser.add_argument(
        "--workers", type=int, default=1, help="how many runs at once, on a core each"
    )
    parser.add_argument("--max-runs", type=int, help="stop after this many new runs")
    parser.set_defaults(step=_study)


def _study(args: argparse.Namespace) -> None:
    from ..studies.bilstm import plan_runs, run_study
    from ..studies.bilstm_report import write_report

    runs = plan_runs(args.features, args.dropout, args.seeds)
    splits = {"train": args.train, "dev": args.dev, "test": args.test}
    results = run_study(
        runs,
        splits,
        args.vectors,
        args.output,
        workers=args.workers,
        max_runs=args.max_runs,
        gpu_id=args.gpu_id,
    )
    print(write_report(results, args.output))
    print(f"{len(results)} of {len(runs)} runs are finished, in {args.output}")
