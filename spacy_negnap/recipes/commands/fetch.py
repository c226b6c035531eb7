"""`negnap fetch`: get the public corpora."""

import argparse
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import NegnapError

if TYPE_CHECKING:
    from ..downloads import Asset


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap fetch` and its options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "fetch",
        help="get the public corpora",
        description="Download or copy the files of a manifest. A wrong checksum stops the run. "
        "Download MTSamples from Kaggle yourself; any version of that file is accepted.",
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
    """Fetch the corpora, print a line for each, and say how to get any file that has no address.

    args: The command's arguments.
    """
    from ..downloads import fetch, read_manifest

    only = " ".join(args.only).replace(",", " ").split()
    assets = read_manifest(args.manifest, only)
    local = Path(args.local) if args.local else None

    instructions = []
    for folder, outcomes in groupby(fetch(assets, args.output, local), key=_folder_of):
        counts: Counter[str] = Counter()
        for asset, outcome in outcomes:
            counts[outcome] += 1
            if outcome == "missing":
                instructions.append(_how_to_get(asset, args.output))
        print(f"{folder}: " + "; ".join(f"{count} {outcome}" for outcome, count in counts.items()))

    # A workflow that names a corpus with --only cannot go on without it.
    if instructions and only:
        raise NegnapError("\n".join(instructions))
    for instruction in instructions:
        print(instruction, file=sys.stderr)


def _folder_of(fetched: tuple["Asset", str]) -> str:
    asset, _ = fetched
    return asset.folder


def _how_to_get(asset: "Asset", output: Path) -> str:
    how = asset.manual or "Get it from its publisher."
    return f"{asset.path} has no public address. {how} Save it as {output / asset.path}."
