"""Options that several commands share."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..formats.catalogue import FILE_FORMATS
from ..formats.rows import QUOTINGS, ReadOptions


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how an input is read. `reading_options` collects them.

    parser: A command's parser.
    """
    group = parser.add_argument_group("reading", "Each is found from the file unless it is given.")
    group.add_argument(
        "--text-column",
        action="append",
        metavar="NAME",
        help="the column or field of note text; may be given several times",
    )
    group.add_argument("--id-column", metavar="NAME", help="the column or field of note ids")
    group.add_argument(
        "--line-column", metavar="NAME", help="the column that numbers a split note's rows"
    )
    group.add_argument(
        "--input-format",
        choices=list(FILE_FORMATS),
        help="text is one note a file, and lines is one note a line",
    )
    group.add_argument("--encoding", metavar="NAME", help="such as cp1250 or shift_jis")
    group.add_argument(
        "--delimiter",
        metavar="CHAR",
        help="one character, or `tab` (found unasked: comma, tab, semicolon, bar, tilde and caret)",
    )
    group.add_argument(
        "--quoting",
        choices=QUOTINGS,
        help="csv trusts a table's quotes; none takes them for text, and joins broken rows",
    )
    group.add_argument(
        "--as-is", action="store_true", help="do not convert markup or escapes, or join split notes"
    )
    group.add_argument("--sheet", metavar="NAME", help="a workbook's sheet of notes")
    group.add_argument("--span-key", metavar="KEY", help="a DocBin's span group, or `ents`")
    group.add_argument("--labels", metavar="FILE", help="SemEval's file of 1 and -1 labels")


def reading_options(args: argparse.Namespace) -> ReadOptions:
    """What the user said of how the input is read.

    args: The arguments of a command that called `add_reading_options`.
    """
    return ReadOptions(
        text_column=args.text_column,
        id_column=args.id_column,
        line_column=args.line_column,
        format=args.input_format,
        encoding=args.encoding,
        delimiter=args.delimiter,
        quoting=args.quoting,
        as_is=bool(args.as_is),
        sheet=args.sheet,
        span_key=args.span_key,
        labels=args.labels,
    )


def add_mention_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say where mentions come from.

    parser: A command's parser.
    """
    parser.add_argument(
        "--terms",
        metavar="FILE",
        help="one term a line, or a table with columns `term`, `label` and `concept_id`",
    )
    parser.add_argument("--ner", metavar="PIPELINE", help="a spaCy pipeline that sets doc.ents")
    parser.add_argument(
        "--ner-label",
        action="append",
        dest="ner_labels",
        metavar="LABEL",
        help="keep only the entities with this label; may be repeated",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose a model and change its settings.

    parser: A command's parser.
    """
    group = parser.add_argument_group("model")
    group.add_argument(
        "--model",
        metavar="PIPELINE",
        help="an installed or saved pipeline (default: the bundled model)",
    )
    group.add_argument(
        "--language",
        metavar="CODE",
        help="such as es, fr or it (default: the model's, or else each note's own)",
    )
    group.add_argument(
        "--lexicon",
        action="append",
        metavar="FILE",
        help="more cues, in place of any that --model was saved with; may be repeated",
    )
    group.add_argument("--threshold", type=float, help="the score from which an attribute is true")
    group.add_argument(
        "--no-gate", action="store_true", help="also run the model on mentions with no cue near"
    )


def model_overrides(args: argparse.Namespace) -> dict[str, Any]:
    """Only the classifier's settings that the user gave, so that a saved pipeline keeps the rest.

    args: The arguments of a command that called `add_model_options`.
    """
    overrides: dict[str, Any] = {}
    if args.lexicon is not None:
        overrides["lexicon"] = args.lexicon
    if args.threshold is not None:
        overrides["threshold"] = args.threshold
    if args.no_gate:
        overrides["gate"] = False
    return overrides


@contextmanager
def reading_notices(*, quiet: bool = False) -> Iterator[None]:
    """Within a `with` block, print what the readers decide, such as which column holds the text.

    quiet: Whether to print only the readers' warnings.
    """
    logger = logging.getLogger("spacy_negnap.formats")
    earlier_level = logger.level
    earlier_propagate = logger.propagate
    handler = logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(earlier_level)
        logger.propagate = earlier_propagate
