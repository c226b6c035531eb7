"""`negnap model cut`: make the encoder that the multilingual classifier starts from."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(steps: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap model cut` and its options.

    steps: The subcommands of `negnap model`.
    """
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
    step.set_defaults(run=_cut)


def _cut(args: argparse.Namespace) -> None:
    from ...formats import read_rows
    from ..multilingual_encoder import cut_network

    rows = list(read_rows(args.corpus))
    network = cut_network(args.encoder, rows, layers=args.layers, pieces=args.pieces)
    network.to_disk(args.output)
    print(f"Saved to {args.output}")
