"""Undo the changes that `spacy project run` makes to a value when it passes it to a command."""

import argparse
import os
import re
from collections.abc import Sequence

# The commands that project.yml runs. They take names, numbers and paths, and never free text.
_PROJECT_COMMANDS = "adapt calibrate corpus evaluate fetch model package scope".split()
# spaCy reads a value as JSON, so "data\new.csv" arrives with a line break in it.
_ESCAPES = str.maketrans({"\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
# A whole value in double quotes, such as '"my notes.csv"'.
_QUOTED = re.compile(r'\A"(.*)"\Z', re.DOTALL)
# A version such as "1.1", which is also what spaCy makes of "1.10".
_AMBIGUOUS_VERSION = re.compile(r"\d+\.\d*[1-9]")


def as_typed(arguments: Sequence[str]) -> list[str]:
    """Restore a command line to what the user wrote. A value that is an existing path is kept.

    arguments: The words after `negnap`. They are left alone unless project.yml runs the command.
    """
    if not arguments or arguments[0] not in _PROJECT_COMMANDS:
        return list(arguments)
    return [value if os.path.exists(value) else _restored(value) for value in arguments]


def _restored(value: str) -> str:
    # On Windows, the quotes that project.yml puts around a value are passed on with the value.
    unquoted = _QUOTED.sub(r"\1", value)
    if len(unquoted) <= 1:
        return unquoted  # One character alone, such as a tab, is a delimiter.
    return unquoted.translate(_ESCAPES)


def project_version(version: str) -> str:
    """Refuse a version from which spaCy may have dropped a last zero. This is an argparse `type`.

    version: The value of `--vars.version`, as spaCy passed it on.
    RETURNS: The same version.
    """
    if _AMBIGUOUS_VERSION.fullmatch(version):
        raise argparse.ArgumentTypeError(
            f"spaCy reads a version of two parts as a number, so {version} may have been typed as "
            f"{version}0. Give --vars.version three parts: {version}.0 or {version}0.0"
        )
    return version
