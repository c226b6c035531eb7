"""The `negnap` command. Each module here parses one command's arguments and prints its results."""

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from ..errors import NegnapError, training_libraries, without_passwords
from ._project_values import as_typed

# The modules, in the order of `negnap --help`: users' commands, then those that rebuild models.
_COMMANDS = "annotate evaluate adapt teach serve resolve lexicon init package".split()
_COMMANDS += "fetch corpus model calibrate scope_workflows".split()


def explained(action: argparse.Action) -> str:
    """An argument's help, with its default if that says something."""
    text, default = action.help or "", action.default
    if action.nargs == 0 or default in (None, "", []) or "default" in text:
        return text
    shown = " ".join(map(str, default)) if isinstance(default, list) else default
    return f"{text} (default: {shown})"


def placeholder(action: argparse.Action) -> str:
    """What stands for an option's value where it names nothing itself."""
    by_type: dict[Any, str] = {int: "N", float: "NUMBER", Path: "PATH"}
    return by_type.get(action.type, action.dest.upper())


class _Formatter(argparse.HelpFormatter):
    def _get_default_metavar_for_optional(self, action: argparse.Action) -> str:
        return placeholder(action)

    def _get_help_string(self, action: argparse.Action) -> str:
        return explained(action)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_Formatter, **settings)

    def error(self, message: str) -> NoReturn:
        super().error(without_passwords(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="negnap",
        description="Tell whether the findings in clinical notes are negated, uncertain, "
        "hypothetical, past or a relative's.",
        epilog="The commands from `fetch` on are for rebuilding the bundled models. "
        "`negnap COMMAND --help` describes a command's options.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        import_module(f".{name}", __name__).add_parser(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        # Going over spaCy's and PyTorch's objects as Python exits takes half a second.
        atexit.register(gc.freeze)
    args = build_parser().parse_args(as_typed(sys.argv[1:] if arguments is None else arguments))
    try:
        with warnings.catch_warnings(), training_libraries():
            warnings.showwarning = _show_warning
            args.run(args)
    except (NegnapError, OSError) as error:
        print(without_passwords(f"negnap: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("negnap: interrupted", file=sys.stderr)
        return 130
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"negnap: warning: {message}", file=sys.stderr)
