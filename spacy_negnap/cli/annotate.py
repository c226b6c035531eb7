"""`negnap annotate`: label the mentions in files of notes."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..batch.database import SourceTable, TargetTable, is_url
from ..batch.dates import DATE_ORDERS
from ..batch.job import FileOutput, Job, annotate, texts_path
from ..batch.outputs import FORMATS, choose_format
from ..batch.plan import make_plan
from ..batch.readable import printable
from ..batch.summary import Summary
from ..batch.workers import keep_numpy_to_one_thread
from ..errors import NegnapError
from ..formats.whole_files import write_whole
from ._options import (
    add_mention_options,
    add_model_options,
    add_reading_options,
    model_overrides,
    reading_notices,
    reading_options,
)

_LOG_EVERY_SECONDS = 30
# The most labels and terms that the summary prints.
_LISTED = 40
_PLAN_OPTIONS = (
    "terms ner ner_labels model language assertion keep by latest date_order omop sentence "
    "note_text entity_ids"
).split()


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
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
        help="carry a column of the input into the table; may be repeated",
    )
    group.add_argument(
        "--by",
        metavar="COLUMN",
        help="a row for each `note`, or each value of a column, with a status for each label",
    )
    group.add_argument(
        "--latest",
        metavar="COLUMN",
        help="with --by, give the status in the latest note, by the dates in this column",
    )
    group.add_argument(
        "--date-order",
        choices=DATE_ORDERS,
        help="the order of day, month and year for --latest (default: found from the column)",
    )
    group.add_argument("--omop", action="store_true", help="write OMOP CDM 5.4's NOTE_NLP")
    group.add_argument("--sentence", action="store_true", help="add each mention's sentence")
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
        help="label only N notes at random, or with --by COLUMN the notes of N of its values",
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
    keep_numpy_to_one_thread()
    job = _job(args)
    is_piped = isinstance(job.output, FileOutput) and job.output.path is None
    # A bar would be drawn through results that go to the same terminal.
    hidden = args.quiet or (is_piped and sys.stdout.isatty())
    with reading_notices(quiet=args.quiet), _progress(hidden) as progress:
        try:
            summary = annotate(job, progress)
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return
    if args.summary:
        write_whole(args.summary, json.dumps(summary.to_dict(), indent=2) + "\n")
    details = [] if args.quiet else _details(summary)
    print(*details, _closing_line(summary, job), sep="\n", file=sys.stderr)


def _job(args: argparse.Namespace) -> Job:
    if args.sample is not None and args.sample < 1:
        raise NegnapError(f"--sample is {args.sample}. Give a number of notes, 1 or more.")
    inputs, output = _inputs(args), _output(args)
    path = output.path if isinstance(output, FileOutput) else None
    rejects = args.rejects
    if args.skip_bad and not rejects:
        rejects = Path(f"{path}.rejects.jsonl" if path else "rejects.jsonl")
    options = {name: getattr(args, name) for name in _PLAN_OPTIONS}
    options["terms"] = args.terms or None
    plan = make_plan(**asdict(reading_options(args)) | options | model_overrides(args))
    return Job(
        inputs, output, plan, args.workers, rejects, [args.terms], [args.summary], args.sample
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


def _output(args: argparse.Namespace) -> FileOutput | TargetTable:
    if not (args.output_table or is_url(args.output)):
        if args.append or args.overwrite:
            raise NegnapError("--append and --overwrite are for a table. Give --output-table.")
        path = None if args.output in (None, "-") else Path(args.output)
        return FileOutput(path, choose_format(args.output, args.format), args.resume)
    url = args.output or args.inputs[0]
    if not is_url(url) or args.format:
        raise NegnapError("With --output-table, give --output a database's URL, and no --format.")
    if not (args.output_table or args.omop):
        raise NegnapError("Name the table to write with --output-table.")
    if args.resume and args.overwrite:
        raise NegnapError("--overwrite starts again, and --resume carries on. Choose one of them.")
    modes: list[Any] = [mode for mode in ("append", "overwrite", "resume") if getattr(args, mode)]
    return TargetTable(url, args.output_table or "note_nlp", next(iter(modes), None))


@contextmanager
def _progress(hidden: bool) -> Iterator[Callable[[Mapping[str, int]], None]]:
    """A bar on a terminal, and in a log a line now and then."""
    from tqdm import tqdm

    logged = time.monotonic()

    def show(totals: Mapping[str, int]) -> None:
        nonlocal logged
        if not bar.disable:
            bar.set_postfix_str(f"{totals['mentions']:,} mentions", refresh=False)
            bar.update(totals["notes"] - bar.n)
        elif not hidden and time.monotonic() - logged >= _LOG_EVERY_SECONDS:
            logged = time.monotonic()
            print(f"{totals['notes']:,} notes so far", file=sys.stderr, flush=True)

    with tqdm(unit=" notes", disable=hidden or None, leave=False, delay=1) as bar:
        yield show


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _details(summary: Summary) -> list[str]:
    """Each label's mentions by status, the most frequent first, and the terms that had none."""
    import wasabi

    lines, unmatched = [], summary.unmatched_terms
    labels = sorted(summary.by_label.items(), key=lambda item: -sum(item[1].values()))
    if summary.totals["mentions"]:
        rows = [
            [printable(name), *(f"{n:,}" for n in by.values())] for name, by in labels[:_LISTED]
        ]
        aligns: Any = ["l", *"r" * len(summary.headings)]
        table = wasabi.table(rows, ["", *summary.headings], aligns=aligns, max_col=1000)
        lines += [line.rstrip() for line in table.strip("\n").splitlines()]
        if labels[_LISTED:]:
            lines.append(f"and {len(labels) - _LISTED:,} more labels, which --summary FILE lists")
    if unmatched and summary.totals["notes"]:
        more = f" and {len(unmatched) - _LISTED:,} more, which --summary FILE lists"
        names = printable(", ".join(unmatched[:_LISTED])) + (more if unmatched[_LISTED:] else "")
        lines.append(f"{_counted(len(unmatched), 'term')} never matched: {names}")
    return lines


def _closing_line(summary: Summary, job: Job) -> str:
    totals = summary.totals
    line = (
        f"{_counted(totals['notes'], 'note')}: {totals['with_mentions']:,} with mentions, "
        f"{totals['without_mentions']:,} without, {totals['empty']:,} empty, "
        f"{totals['rejected']:,} rejected"
    )
    if totals["rejected"]:
        line += f" (see {job.rejects})"
    line += f". {_counted(totals['mentions'], 'mention')}, {totals['negated']:,} negated."
    if languages := summary.other_languages.most_common():
        counts = ", ".join(f"{_counted(count, 'note')} as {code}" for code, count in languages)
        line += f" Read {counts}."
    if totals["resumed"]:
        line += f" Resumed after {_counted(totals['resumed'], 'note')}."
    if totals["passed_over"]:
        line += f" Passed over {_counted(totals['passed_over'], 'note')} labelled before."
    if totals["relabelled"]:
        line += f" Replaced the results of {_counted(totals['relabelled'], 'changed note')}."
    if isinstance(job.output, TargetTable):
        return f"{line} Wrote table {job.output.table}."
    if job.output.path is None:
        return line
    if (texts := texts_path(job.output.path)).exists():
        line += f" Offsets in {_counted(totals['converted'], 'note')} index the text in {texts}."
    return f"{line} Wrote {job.output.path}."
