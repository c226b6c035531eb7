"""`negnap annotate`: label the mentions in files of notes."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..batch.annotate import annotate
from ..batch.database import SourceTable, TargetTable, is_url
from ..batch.dates import DATE_ORDERS
from ..batch.job import FileOutput, Job
from ..batch.plan import Plan, make_plan
from ..batch.workers import keep_numpy_to_one_thread
from ..batch.writers.output_formats import FORMATS, choose_format
from ..errors import NegnapError
from ..formats.whole_files import write_whole
from ._annotate_report import closing_line, detail_lines, showing_progress
from ._options import (
    add_mention_options,
    add_model_options,
    add_reading_options,
    model_overrides,
    reading_notices,
    reading_options,
)


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap annotate` and its options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "annotate",
        help="label the mentions in notes",
        description="Say whether each mention in some notes is negated or, with --assertion, "
        "whether the patient has it. Mentions come from the rows' `spans`, from --terms, from "
        "--ner, or from the entity component of --model.",
        epilog="example: negnap annotate notes.csv --terms terms.txt --output mentions.csv",
    )
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a file, a folder, - for standard input, or a database's URL",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a .csv, .tsv, .xlsx, .parquet, .jsonl, .spacy or .html file, a database's URL, or - "
        "for JSONL on standard output (default: print the results to be read)",
    )
    parser.add_argument(
        "--format", choices=list(FORMATS), help="the output's format (default: by its extension)"
    )
    add_mention_options(parser)
    _add_table_options(parser)
    add_model_options(parser)
    add_reading_options(parser)
    _add_database_options(parser)
    _add_run_options(parser)
    parser.set_defaults(run=run)


def _add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the table")
    group.add_argument(
        "--assertion",
        action="store_true",
        help="also say if a mention is uncertain, hypothetical, historical or someone else's",
    )
    group.add_argument(
        "--keep",
        action="append",
        metavar="COLUMN",
        help="carry a column of the input into the table; may be repeated; "
        "with --by, it is left empty where a group's notes differ",
    )
    group.add_argument(
        "--by",
        metavar="COLUMN",
        help="a row for each `note`, or each value of a column, with a status for each label",
    )
    group.add_argument(
        "--latest",
        metavar="COLUMN",
        help="with --by, give the status in the latest note, by the dates in this column; "
        "a time with an offset is read in UTC, and a year or month alone as its first day",
    )
    group.add_argument(
        "--date-order",
        choices=DATE_ORDERS,
        help="the order of day, month and year for --latest (default: found from the column)",
    )
    group.add_argument("--omop", action="store_true", help="write OMOP CDM 5.4's NOTE_NLP")
    group.add_argument(
        "--sentence",
        action="store_true",
        help="add each mention's sentence, up to 500 characters on each side",
    )
    group.add_argument("--note-text", action="store_true", help="add the text that offsets index")
    group.add_argument(
        "--entity-ids",
        action="store_true",
        help="add `ent_id` and `kb_id` always (default: where an entity has one)",
    )


def _add_database_options(parser: argparse.ArgumentParser) -> None:
    about = "These need the `sql` extra. A password can be given in NEGNAP_DB_PASSWORD."
    group = parser.add_argument_group("databases", about)
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--table", metavar="NAME", help="the table or view of notes (with --omop: note)"
    )
    source.add_argument("--query", metavar="SQL", help="a SELECT that gives the notes")
    group.add_argument(
        "--output-table",
        metavar="NAME",
        help="the table to write, in the input's database unless --output names another",
    )
    filled = group.add_mutually_exclusive_group()
    filled.add_argument(
        "--append",
        action="store_true",
        help="label the notes that the output table lacks, and those that have changed",
    )
    filled.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the output table's rows, once the run has succeeded",
    )


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("long runs")
    group.add_argument("--workers", type=int, default=1, metavar="N", help="processes (default: 1)")
    group.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help="label only N notes at random, or with --by COLUMN the notes of N of its values; "
        "the same input gives the same sample",
    )
    group.add_argument("--skip-bad", action="store_true", help="set bad rows aside and go on")
    group.add_argument(
        "--rejects",
        type=Path,
        metavar="FILE",
        help="where bad rows go; implies --skip-bad (default: OUT.rejects.jsonl)",
    )
    group.add_argument("--resume", action="store_true", help="carry on from a run that stopped")
    group.add_argument(
        "--summary", type=Path, metavar="FILE", help="save the whole closing summary as JSON"
    )
    group.add_argument("-q", "--quiet", action="store_true", help="print only the closing line")


def run(args: argparse.Namespace) -> None:
    """Run the job that the arguments describe, and print its summary.

    args: The command's arguments.
    """
    keep_numpy_to_one_thread()
    job = _job(args)
    is_piped = isinstance(job.output, FileOutput) and job.output.path is None
    # A bar would be drawn through results that go to the same terminal.
    hides_progress = args.quiet or (is_piped and sys.stdout.isatty())
    with reading_notices(quiet=args.quiet), showing_progress(hidden=hides_progress) as progress:
        try:
            summary = annotate(job, progress)
        except BrokenPipeError:
            # The reader, such as `head`, has closed the pipe. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return
    if args.summary:
        write_whole(args.summary, json.dumps(summary.to_dict(), indent=2) + "\n")
    details = [] if args.quiet else detail_lines(summary)
    print(*details, closing_line(summary, job), sep="\n", file=sys.stderr)


def _job(args: argparse.Namespace) -> Job:
    if args.sample is not None and args.sample < 1:
        raise NegnapError(f"--sample is {args.sample}. Give a number of notes, 1 or more.")
    inputs = _inputs(args)
    if args.output_table or is_url(args.output):
        output: FileOutput | TargetTable = _target_table(args)
    else:
        output = _file_output(args)
    return Job(
        inputs=inputs,
        output=output,
        plan=_plan(args),
        workers=args.workers,
        rejects=_rejects_path(args, output),
        other_inputs=[args.terms],
        other_outputs=[args.summary],
        sample=args.sample,
    )


def _inputs(args: argparse.Namespace) -> list[str] | SourceTable:
    if not any(map(is_url, args.inputs)):
        if args.table or args.query:
            raise NegnapError("--table and --query need a database's URL as the input.")
        return args.inputs
    if len(args.inputs) > 1:
        raise NegnapError("A database must be the only input. Put its URL in quotes.")
    if args.table or args.query:
        return SourceTable(args.inputs[0], args.table, args.query)
    if not args.omop:
        raise NegnapError("Say where the database's notes are, with --table or --query.")
    return SourceTable(args.inputs[0], "note")


def _file_output(args: argparse.Namespace) -> FileOutput:
    if args.append or args.overwrite:
        raise NegnapError("--append and --overwrite are for a table. Give --output-table.")
    path = None if args.output in (None, "-") else Path(args.output)
    return FileOutput(path, choose_format(args.output, args.format), args.resume)


def _target_table(args: argparse.Namespace) -> TargetTable:
    url = args.output or args.inputs[0]
    if not is_url(url) or args.format:
        raise NegnapError("With --output-table, give --output a database's URL, and no --format.")
    if not (args.output_table or args.omop):
        raise NegnapError("Name the table to write with --output-table.")
    if args.resume and args.overwrite:
        raise NegnapError("--overwrite starts again, and --resume carries on. Choose one of them.")
    table = args.output_table or "note_nlp"
    if args.append:
        return TargetTable(url, table, if_filled="append")
    if args.overwrite:
        return TargetTable(url, table, if_filled="overwrite")
    if args.resume:
        return TargetTable(url, table, if_filled="resume")
    return TargetTable(url, table)


def _rejects_path(args: argparse.Namespace, output: FileOutput | TargetTable) -> Path | None:
    if args.rejects or not args.skip_bad:
        return args.rejects
    if isinstance(output, FileOutput) and output.path:
        return Path(f"{output.path}.rejects.jsonl")
    return Path("rejects.jsonl")


def _plan(args: argparse.Namespace) -> Plan:
    # `make_plan` takes every option by keyword, as users give them in Python.
    reading = asdict(reading_options(args))
    reading["keep"] = args.keep
    return make_plan(
        terms=args.terms or None,
        ner=args.ner,
        ner_labels=args.ner_labels,
        model=args.model,
        language=args.language,
        assertion=args.assertion,
        by=args.by,
        latest=args.latest,
        date_order=args.date_order,
        omop=args.omop,
        sentence=args.sentence,
        note_text=args.note_text,
        entity_ids=args.entity_ids,
        **reading,
        **model_overrides(args),
    )
