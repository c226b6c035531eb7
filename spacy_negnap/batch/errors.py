"""The errors that decide whether the work of a run is kept for `--resume`."""

from ..errors import NegnapError

NOTHING_TO_LABEL = (
    "The notes have no `spans`, so there is nothing to label. Name the mentions with "
    "--terms FILE (one term a line) or --ner PIPELINE."
)


class UnresumableError(NegnapError):
    """The same command cannot succeed, so there is nothing to resume."""


class WorkerDiedError(NegnapError):
    """A worker process died. The earlier batches are whole, so the run can be resumed."""
