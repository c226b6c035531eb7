"""The `negnap` command. Each module here parses one command's arguments and prints its results."""

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from ..errors import NegnapError, explain_missing_training_library, without_passwords
from ..recipes.commands import corpus, fetch
from . import (
    adapt,
    annotate,
    calibrate,
    evaluate,
    init,
    lexicon,
    model,
    package,
    resolve,
    scope,
    serve,
    teach,
)
from ._help import CommandParser, list_apart
from ._project_values import as_typed

# Each in the order of `negnap --help`.
_USERS_COMMANDS = (annotate, evaluate, adapt, teach, serve, resolve, lexicon, init, package)
_BUILDING_COMMANDS = (fetch, corpus, model, calibrate, scope)


def build_parser() -> argparse.ArgumentParser:
    """Make the parser of every command. Parsed arguments hold their command's function as `run`."""
    parser = CommandParser(
        prog="negnap",
        description="Tell whether the findings in clinical notes are negated, uncertain, "
        "hypothetical, past or a relative's.",
        epilog="`negnap COMMAND --help` describes a command's options.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (*_USERS_COMMANDS, *_BUILDING_COMMANDS):
        command.add_parser(commands)
    list_apart(
        parser,
        commands,
        count=len(_BUILDING_COMMANDS),
        title="commands that build models and repeat the studies",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and print any fault that the user can put right.

    arguments: The words after `negnap`. None takes them from the command line.
    RETURNS: The exit status.
    """
    if arguments is None:
        arguments = sys.argv[1:]
        # Going over spaCy's and PyTorch's objects as Python exits takes half a second.
        atexit.register(gc.freeze)
    args = build_parser().parse_args(as_typed(arguments))
    try:
        with warnings.catch_warnings(), explain_missing_training_library():
            warnings.showwarning = _show_warning
            args.run(args)
    except (NegnapError, OSError) as error:
        print(without_passwords(f"negnap: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("negnap: interrupted", file=sys.stderr)
        return 130
    return 0


def _show_warning(message: Warning | str, *_details: object, **_named: object) -> None:
    print(f"negnap: warning: {message}", file=sys.stderr)
