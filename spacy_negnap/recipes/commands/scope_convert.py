"""`negnap scope convert`: turn BioScope into *SEM columns."""

import argparse
from pathlib import Path
from typing import Any

from ...formats.whole_files import write_whole


def add_step(steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser) -> None:
    """Add this step to `negnap scope`.

    steps: The command's steps.
    common: A parser with the options that every step has.
    """
    parser = steps.add_parser(
        "convert",
        parents=[common],
        help="split BioScope XML by document, and write the splits as *SEM columns",
        description="Split BioScope XML by document, and write the splits as *SEM columns. "
        "Of every ten documents, the first is for dev and the next two for test.",
    )
    parser.add_argument("input", type=Path, help="a BioScope XML file")
    parser.add_argument(
        "--output", type=Path, required=True, help="a folder for train.txt, dev.txt and test.txt"
    )
    parser.set_defaults(step=_convert)


def _convert(args: argparse.Namespace) -> None:
    from ...formats.bioscope import read_bioscope, split_by_document
    from ...formats.starsem import format_starsem

    for name, sentences in split_by_document(read_bioscope(args.input)).items():
        write_whole(args.output / f"{name}.txt", format_starsem(sentences))
        negation_count = sum(len(sentence.negations) for sentence in sentences)
        print(f"{name}: {len(sentences)} sentences, {negation_count} negations")
