"""What `negnap annotate` does: read the notes, label their mentions, and write the results.

Each step gives an iterator that the next step draws on, so only a few batches are in memory. The
exceptions are a sample, and the formats that are written whole, such as the review page.
"""

from contextlib import closing
from functools import partial

from .database import TargetTable
from .job import Job, check_job, plan_for_output
from .labelling import describe_model, label_batches
from .look_ahead import look_ahead, note_ids
from .plan import Plan
from .reading import OpenInput, checked_notes, open_input
from .sampling import sample_notes
from .summary import JobSummary, Progress
from .writers.base import Writer
from .writers.files import FileWriter, PipeWriter
from .writers.formatters import make_formatter


def annotate(job: Job, progress: Progress | None = None) -> JobSummary:
    """Label the notes of a job's input, and write the results to its output.

    job: Where the notes are, how to label them, and where the results go.
    progress: Is called with the totals so far, after each batch.
    RETURNS: The counts of the notes and their mentions.
    """
    check_job(job)
    plan = look_ahead(job, plan_for_output(job))
    summary = JobSummary(plan, progress)
    with (
        open_input(job.inputs, plan.reading) as source,
        closing(_open_writer(job, plan, source, summary)) as writer,
    ):
        # Read.
        notes = checked_notes(source.rows, plan, source.name)
        if job.sample is not None:
            notes = sample_notes(notes, job.sample, plan.table)

        # Label what the output lacks: a run that is resumed, or that appends, has some already.
        batches = writer.begin(notes)
        labelled = label_batches(batches, plan.labelling, summary, job.workers)

        # Write.
        with closing(labelled):
            writer.write(labelled)
    return summary


def _open_writer(job: Job, plan: Plan, source: OpenInput, summary: JobSummary) -> Writer:
    load_model = partial(describe_model, plan.labelling)
    if isinstance(job.output, TargetTable):
        from .database.target import DatabaseWriter

        ids = note_ids(job, plan, source)
        return DatabaseWriter(job.output, plan, summary, job.rejects, source, ids, load_model)
    formatter = make_formatter(job.output.format, plan, summary, load_model)
    if job.output.path is None:
        return PipeWriter(formatter, summary, job.rejects)
    return FileWriter(
        job.output.path, formatter, plan, summary, job.rejects, resume=job.output.resume
    )
