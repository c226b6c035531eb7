"""`negnap init`: make the spaCy project without cloning the repository."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add the `init` command.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser("init", help="make a spaCy project, to adapt or train a model")
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder to make it in")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..project import create_project

    create_project(args.folder)
    print(f"Made the project in {args.folder}. From there, run:")
    print("  spacy project run adapt . --vars.notes notes.jsonl")
