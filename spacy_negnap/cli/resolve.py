"""`negnap resolve`: cues, scopes and events as *SEM columns or JSONL."""

import argparse
from pathlib import Path
from typing import Any

from ..formats.sources import format_suffix
from ..formats.whole_files import check_targets
from ._options import add_reading_options, reading_notices, reading_options


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap resolve` and its options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "resolve",
        help="find cues, scopes and events in notes",
        description="Find cues, scopes and events. Write them as *SEM 2012 columns, or as JSONL "
        'with character offsets. *SEM files are read by the "sem" convention.',
        epilog="example: negnap resolve notes.csv --output negations.jsonl",
    )
    parser.add_argument(
        "input", nargs="+", metavar="INPUT", help="*SEM columns, or notes as `annotate` reads them"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the file to write"
    )
    parser.add_argument(
        "--format", choices=("starsem", "jsonl"), help="the format (default: by OUT's extension)"
    )
    parser.add_argument(
        "--gold-cues", action="store_true", help="keep the cues that *SEM columns mark"
    )
    parser.add_argument(
        "--model", metavar="PIPELINE", help="a pipeline to use in place of the bundled model"
    )
    parser.add_argument(
        "--lexicon", action="append", metavar="FILE", help="more cues; may be given several times"
    )
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Resolve the inputs' negations, and write them to the output.

    args: The command's arguments.
    """
    from ..batch.resolve import resolve_files

    # A terminal or a named pipe is no ordinary file, but it can be written to.
    if not args.output.is_char_device() and not args.output.is_fifo():
        check_targets([args.output], [*args.input, *(args.lexicon or ())])
    if args.format:
        as_jsonl = args.format == "jsonl"
    else:
        as_jsonl = format_suffix(args.output) in (".jsonl", ".ndjson")
    with reading_notices():
        resolve_files(
            args.input,
            args.output,
            model=args.model,
            gold_cues=args.gold_cues,
            as_jsonl=as_jsonl,
            lexicon=args.lexicon,
            reading=reading_options(args),
        )
    print(f"Wrote {args.output}")
