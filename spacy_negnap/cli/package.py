"""`negnap package`: build a wheel of a pipeline, which pip can install."""

import argparse
from pathlib import Path
from typing import Any

from ._project_values import project_version


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add the `package` command.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser("package", help="build a pipeline's wheel, with no network")
    parser.add_argument("model", help='a saved pipeline, or "bundled"')
    add_wheel_options(parser, name="negnap")
    # project.yml passes the version through this hidden option, which checks that it is intact.
    parser.add_argument(
        "--project-version", type=project_version, dest="version", help=argparse.SUPPRESS
    )
    parser.set_defaults(run=run)


def add_wheel_options(parser: argparse.ArgumentParser, *, name: str) -> None:
    """Add `--output`, `--name` and `--version` to a command that builds a wheel.

    parser: The command's parser.
    name: The default for `--name`.
    """
    group = parser.add_argument_group("the wheel")
    group.add_argument("--output", type=Path, default="packages", help="its folder")
    group.add_argument("--name", default=name, help="the language code is put before it")
    group.add_argument("--version", default="0.1.0", help="as pip is to know it")


def run(args: argparse.Namespace) -> None:
    """Build the wheel, and print how to install and load it.

    args: The pipeline as `model`, and the options that `add_wheel_options` adds.
    """
    from ..adapt.packaging import build_wheel

    wheel = build_wheel(args.model, args.output, name=args.name, version=args.version)
    package_name, _, _ = wheel.name.partition("-")
    print(f'pip install "{wheel}"')
    print(f'and then spacy.load("{package_name}")')
    print("To replace an earlier wheel of this version, add --force-reinstall --no-deps.")
