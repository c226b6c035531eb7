"""How `--help` and the commands' reference show arguments, and how a wrong one is reported."""

import argparse
import copy
from pathlib import Path
from typing import Any, NoReturn

from ..errors import without_passwords

_PLACEHOLDER_BY_TYPE: dict[Any, str] = {int: "N", float: "NUMBER", Path: "PATH"}


def help_with_default(action: argparse.Action) -> str:
    """Give an argument's help, followed by its default where that tells the reader something.

    action: The argument.
    """
    text = action.help or ""
    is_switch = action.nargs == 0
    if is_switch or action.default in (None, "", []) or "default" in text:
        return text
    default = action.default
    if isinstance(default, list):
        default = " ".join(str(value) for value in default)
    return f"{text} (default: {default})"


def placeholder(action: argparse.Action) -> str:
    """Give the word that stands for an option's value, such as the N of `--workers N`.

    action: An option that has no `metavar` of its own.
    """
    return _PLACEHOLDER_BY_TYPE.get(action.type, action.dest.upper())


class _Formatter(argparse.HelpFormatter):
    def _get_default_metavar_for_optional(self, action: argparse.Action) -> str:
        return placeholder(action)

    def _get_help_string(self, action: argparse.Action) -> str:
        return help_with_default(action)


class CommandParser(argparse.ArgumentParser):
    """A parser whose help shows defaults, and whose errors never repeat a database's password.

    **settings: As for `argparse.ArgumentParser`.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_Formatter, **settings)

    def error(self, message: str) -> NoReturn:
        """Print the usage and what is wrong, and exit.

        message: What argparse says, which may quote the arguments.
        """
        super().error(without_passwords(message))


def list_apart(
    parser: argparse.ArgumentParser,
    commands: "argparse._SubParsersAction[Any]",
    *,
    count: int,
    title: str,
) -> None:
    """Show the last commands under a heading of their own in `--help`. Parsing is not changed.

    parser: The parser that has the commands.
    commands: What its `add_subparsers` returned, after every command has been added.
    count: How many commands go under the heading.
    title: The heading.
    """
    # argparse allows a parser one set of commands, so the second group is a copy that only prints.
    apart = copy.copy(commands)
    apart._choices_actions = commands._choices_actions[-count:]
    commands._choices_actions = commands._choices_actions[:-count]
    parser.add_argument_group(title)._group_actions.append(apart)
