"""`negnap package`: a pip-installable wheel of a pipeline."""

import argparse
from pathlib import Path
from typing import Any

from ._project_values import project_version


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("package", help="build a pipeline's wheel, with no network")
    parser.add_argument("model", help='a saved pipeline, or "bundled"')
    add_wheel_options(parser, name="negnap")
    parser.add_argument(
        "--project-version", type=project_version, dest="version", help=argparse.SUPPRESS
    )
    parser.set_defaults(run=run)


def add_wheel_options(parser: argparse.ArgumentParser, *, name: str) -> None:
    group = parser.add_argument_group("the wheel")
    group.add_argument("--output", type=Path, default="packages", help="its folder")
    group.add_argument("--name", default=name, help="the language code is put before it")
    group.add_argument("--version", default="0.1.0", help="as pip is to know it")


def run(args: argparse.Namespace) -> None:
    from ..adapt.packaging import build_wheel

    wheel = build_wheel(args.model, args.output, name=args.name, version=args.version)
    print(f'pip install "{wheel}"')
    print(f'and then spacy.load("{wheel.name.partition("-")[0]}")')
    print("To replace an earlier wheel of this version, add --force-reinstall --no-deps.")
