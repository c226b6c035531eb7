"""`negnap fetch`: get the public corpora."""

import argparse
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

from ...errors import NegnapError


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "fetch",
        help="get the public corpora",
        description="Download or copy the files of a manifest. A wrong checksum stops the run.",
    )
    parser.add_argument(
        "manifest",
        nargs="?",
        default="assets/manifest.tsv",
        help="TSV of path, sha256 and url",
    )
    parser.add_argument(
        "--from",
        dest="local",
        metavar="FOLDER",
        help="copy from this folder and use no network; an empty value means download",
    )
    parser.add_argument(
        "--only", nargs="+", action="extend", default=[], metavar="NAME", help="such as negex chia"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default="data", metavar="FOLDER", help="where to put them"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..downloads import fetch, read_manifest

    only = [name for names in args.only for name in names.replace(",", " ").split()]
    assets = read_manifest(args.manifest, only)
    steps = []
    outcomes = fetch(assets, args.output, Path(args.local) if args.local else None)
    for folder, group in groupby(outcomes, key=lambda pair: pair[0].folder):
        counts = Counter[str]()
        for asset, outcome in group:
            counts[outcome] += 1
            if outcome == "missing":
                how = asset.manual or "Get it from its publisher."
                target = args.output / asset.path
                steps.append(f"{asset.path} has no public address. {how} Save it as {target}.")
        print(f"{folder}: " + "; ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    # Whoever asked for such a file by name cannot go on without it.
    if steps and only:
        raise NegnapError("\n".join(steps))
    for step in steps:
        print(step, file=sys.stderr)
