"""Undo what `spacy project run` does to a value on its way into a command."""

import argparse
import os
import re
from collections.abc import Sequence

# Those that project.yml runs. They take names, numbers and paths, and never free text.
_PROJECT_COMMANDS = "adapt calibrate corpus evaluate fetch model package scope".split()
# It reads a value as JSON, so "data\new.csv" arrives with a line break in it.
_ESCAPES = str.maketrans({"\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def as_typed(arguments: Sequence[str]) -> list[str]:
    """A command line as its user wrote it. Commands that no project runs are left alone."""
    if not arguments or arguments[0] not in _PROJECT_COMMANDS:
        return list(arguments)
    return [value if os.path.exists(value) else _restored(value) for value in arguments]


def _restored(value: str) -> str:
    """On Windows the quotes of project.yml stay on. A lone character is a delimiter, and stays."""
    bare = re.sub(r'(?s)\A"(.*)"\Z', r"\1", value)
    return bare.translate(_ESCAPES) if len(bare) > 1 else bare


def project_version(version: str) -> str:
    if re.fullmatch(r"\d+\.\d*[1-9]", version):
        raise argparse.ArgumentTypeError(
            f"spaCy reads a version of two parts as a number, so {version} may have been typed as "
            f"{version}0. Give --vars.version three parts: {version}.0 or {version}0.0"
        )
    return version
