"""`negnap lexicon`: convert other tools' cue lists to our format."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.whole_files import write_whole
from ..lang import DEFAULT_LANGUAGE, load_language


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add the `lexicon` command.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "lexicon",
        help="import NegEx, Weng, ConText or negspacy cues",
        description="Convert other tools' cues. With no FILE, print the built-in lexicon.",
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="another tool's list of cues")
    parser.add_argument("-o", "--output", type=Path, help="a new file (default: standard output)")
    parser.add_argument("--language", default=DEFAULT_LANGUAGE, help="whose lexicon to print")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    if args.output and args.output.exists():
        raise InputError(args.output, None, "this file is there already", "Name a new one.")
    text = _convert(args.files) if args.files else _built_in_lexicon(args.language)
    if args.output:
        write_whole(args.output, text, private=False)
    else:
        sys.stdout.buffer.write(text.encode())


def _convert(files: list[str]) -> str:
    """Give the files' cues as one lexicon in our format, and print what was left out."""
    from ..lexicon.entries import format_entries
    from ..lexicon.importers import import_lexicon

    # Every file is read before any report is printed, so that a bad file gives only its error.
    lexicons = [import_lexicon(file) for file in files]
    entries = []
    for lexicon in lexicons:
        print(lexicon.report(most_places=None), file=sys.stderr)
        entries += lexicon.entries
    return format_entries(entries)


def _built_in_lexicon(language: str) -> str:
    return "\n".join(path.read_text("utf8") for path in load_language(language).lexicon_files)
