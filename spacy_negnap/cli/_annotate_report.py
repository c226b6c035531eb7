"""What `negnap annotate` prints beside its results: its progress, and a closing summary."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..batch.database import TargetTable
from ..batch.job import Job
from ..batch.summary import JobSummary, Progress
from ..batch.writers.files import texts_path
from ..batch.writers.readable import printable
from ._aligned import aligned_table

_LOG_EVERY_SECONDS = 30
# The most labels, and the most terms, that the summary prints.
_MOST_LISTED = 40


@contextmanager
def showing_progress(*, hidden: bool) -> Iterator[Progress]:
    """Show a bar on a terminal, and in a log a line now and then.

    hidden: Whether to show nothing.
    YIELDS: The function to call with the totals after each batch.
    """
    from tqdm import tqdm

    # With None, tqdm disables the bar unless standard error is a terminal.
    disable = True if hidden else None
    last_logged = time.monotonic()
    with tqdm(unit=" notes", disable=disable, leave=False, delay=1) as bar:

        def show(totals: Mapping[str, int]) -> None:
            nonlocal last_logged
            if not bar.disable:
                bar.set_postfix_str(f"{totals['mentions']:,} mentions", refresh=False)
                bar.update(totals["notes"] - bar.n)
            elif not hidden and time.monotonic() - last_logged >= _LOG_EVERY_SECONDS:
                last_logged = time.monotonic()
                print(f"{totals['notes']:,} notes so far", file=sys.stderr, flush=True)

        yield show


def detail_lines(summary: JobSummary) -> list[str]:
    """Each label's mentions by status, and then the terms that had no mention.

    summary: The counts of a finished run.
    """
    lines = []
    if summary.totals["mentions"]:
        lines.extend(_label_lines(summary))
    if summary.unmatched_terms and summary.totals["notes"]:
        lines.append(_unmatched_line(summary.unmatched_terms))
    return lines


def closing_line(summary: JobSummary, job: Job) -> str:
    """The line that accounts for every note, and says where the results are.

    summary: The counts of a finished run.
    job: The job that was run.
    """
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
    texts = texts_path(job.output.path)
    if texts.exists():
        line += f" Offsets in {_counted(totals['converted'], 'note')} index the text in {texts}."
    return f"{line} Wrote {job.output.path}."


def _label_lines(summary: JobSummary) -> list[str]:
    """A table of the labels, with the most frequent first."""
    by_label = summary.by_label
    labels = sorted(by_label, key=lambda label: sum(by_label[label].values()), reverse=True)
    rows = []
    for label in labels[:_MOST_LISTED]:
        counts = [f"{count:,}" for count in by_label[label].values()]
        rows.append([printable(label), *counts])
    table = aligned_table(["", *summary.headings], rows)
    lines = [line.rstrip() for line in table.splitlines()]
    if len(labels) > _MOST_LISTED:
        lines.append(f"and {len(labels) - _MOST_LISTED:,} more labels, which --summary FILE lists")
    return lines


def _unmatched_line(terms: list[str]) -> str:
    listed = printable(", ".join(terms[:_MOST_LISTED]))
    if len(terms) > _MOST_LISTED:
        listed += f" and {len(terms) - _MOST_LISTED:,} more, which --summary FILE lists"
    return f"{_counted(len(terms), 'term')} never matched: {listed}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
