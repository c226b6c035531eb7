"""Time and memory of `negnap annotate` as the input grows, and whether Spark gives its table.

    python benchmarks/batch_scale.py command data/mtsamples/mtsamples.csv --copies 1 10
    python benchmarks/batch_scale.py sql data/mtsamples/mtsamples.csv --copies 1 10
    python benchmarks/batch_scale.py spark data/mtsamples/mtsamples.csv

`command` goes from CSV to Parquet, and `--options "--by mrn"` makes that a table of patients. `sql`
goes from table to table. `spark` exits with 1 if its rows differ from the command's.
"""

import argparse
import csv
import os
import shlex
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from systems import new_parser

from spacy_negnap.formats import read_rows
from spacy_negnap.types import Row

NOTES_PER_PATIENT = 3
NOTES_PER_INSERT = 500


def copied_notes(args: argparse.Namespace, copies: int) -> Iterator[Row]:
    """The notes, `copies` times over, with new ids and patients throughout."""
    rows = (row for _ in range(copies) for row in islice(read_rows(args.notes), args.limit))
    for number, row in enumerate(rows):
        yield {"id": number, "mrn": f"{number // NOTES_PER_PATIENT:08}", "text": row["text"]}


def run_command(args: argparse.Namespace, *arguments: str | Path) -> float:
    """Print the time of `negnap annotate`, and return its largest process's peak in MiB."""
    command = [sys.executable, "-m", "spacy_negnap", "annotate", *arguments]
    command += ["--terms", args.terms, "--workers", str(args.workers), "-q"]
    command += shlex.split(args.options)
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit("The command failed.")
    seconds = time.monotonic() - started
    peak = usage.ru_maxrss / 1024  # from KiB, on Linux
    print(f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s, peak {peak:.0f} MiB")
    return peak


def run_on_files(args: argparse.Namespace, copies: int, folder: Path) -> float:
    notes = folder / "notes.csv"
    with notes.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["id", "mrn", "text"])
        writer.writeheader()
        writer.writerows(copied_notes(args, copies))
    return run_command(args, notes, "--output", folder / f"command.{args.format}")


def run_on_database(args: argparse.Namespace, copies: int, folder: Path) -> float:
    """The tables have new names, and are dropped afterwards."""
    import sqlalchemy as sa

    url = args.url or f"sqlite:///{folder}/notes.db"
    engine = sa.create_engine(url)
    output = f"benchmark_{uuid.uuid4().hex}"
    notes = sa.Table(
        f"{output}_notes",
        sa.MetaData(),
        sa.Column("id", sa.Integer),
        sa.Column("mrn", sa.Text),
        sa.Column("text", sa.Text),
    )
    try:
        with engine.begin() as connection:
            notes.create(connection)
            rows = copied_notes(args, copies)
            while batch := list(islice(rows, NOTES_PER_INSERT)):
                connection.execute(notes.insert(), batch)
        return run_command(args, url, "--table", notes.name, "--output-table", output)
    finally:
        for name in (notes.name, output, f"{output}_negnap"):
            sa.Table(name, sa.MetaData()).drop(engine, checkfirst=True)


def count_rows(parquet: Path) -> Counter[tuple]:
    """How often each distinct row occurs, since Spark keeps no order."""
    import pyarrow.parquet

    return Counter(tuple(row.values()) for row in pyarrow.parquet.read_table(parquet).to_pylist())


def spark_agrees(args: argparse.Namespace, folder: Path) -> bool:
    """Whether Spark gives the rows that the last `run_on_files` left in the folder."""
    from pyspark.sql import SparkSession

    from spacy_negnap.spark import annotate

    builder = SparkSession.builder.master(args.master).config("spark.ui.enabled", "false")
    with builder.getOrCreate() as spark:
        started = time.monotonic()
        notes = spark.read.csv(str(folder / "notes.csv"), header=True, multiLine=True, escape='"')
        annotate(notes.repartition(8), terms=args.terms).write.parquet(str(folder / "spark"))
        print(f"spark: {time.monotonic() - started:.0f} s")
    command_rows = count_rows(folder / "command.parquet")
    spark_rows = count_rows(folder / "spark")
    different = (command_rows - spark_rows).total() + (spark_rows - command_rows).total()
    print(f"{command_rows.total():,} and {spark_rows.total():,} rows, {different} not in both")
    return different == 0


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("mode", choices=["command", "sql", "spark"])
    parser.add_argument("notes", help="a file of notes")
    parser.add_argument("--terms", default="assets/terms.txt")
    parser.add_argument("--copies", type=int, nargs="+", default=[1], help="one run for each")
    parser.add_argument("--limit", type=int, help="the notes in one copy (default: all)")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--format", default="parquet", help="of the output file")
    parser.add_argument("--options", default="", help="more for the command; not with spark")
    parser.add_argument("--url", help="a scratch database (default: a temporary SQLite file)")
    parser.add_argument("--master", default="local[2]", help="Spark's master URL")
    args = parser.parse_args()
    run = run_on_database if args.mode == "sql" else run_on_files
    with tempfile.TemporaryDirectory() as folder:
        first_peak, *later_peaks = [run(args, copies, Path(folder)) for copies in args.copies]
        for copies, peak in zip(args.copies[1:], later_peaks, strict=True):
            print(f"{copies} copies take {peak / first_peak:.2f} times the memory of the first run")
        if args.mode == "spark" and not spark_agrees(args, Path(folder)):
            sys.exit(1)


if __name__ == "__main__":
    main()
