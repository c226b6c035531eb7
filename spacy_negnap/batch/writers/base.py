"""What every writer does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...formats.jsonl import write_jsonl
from ...formats.whole_files import replacing
from ...types import Row
from ..batches import Batch, OnBadRow
from ..notes import NoteStream


class Writer(ABC):
    """Where one run's results go. Call `begin`, then `write`, and in any case `close`.

    rejects: The file that bad rows go to. With None, a bad row stops the run.
    """

    def __init__(self, rejects: Path | None) -> None:
        self._rejects = rejects
        self._on_bad_row = OnBadRow.SET_ASIDE if rejects else OnBadRow.STOP_AND_OFFER_TO_SKIP

    @abstractmethod
    def begin(self, notes: NoteStream) -> Iterator[Batch]:
        """Get ready to write, and choose the notes that need labelling.

        notes: All the run's notes, and any bad rows among them.
        RETURNS: In batches, the notes whose results no earlier run has left here.
        """

    @abstractmethod
    def write(self, batches: Iterable[Batch]) -> None:
        """Write the results, and set the bad rows aside.

        batches: The batches from `begin`, labelled and in the same order.
        """

    @abstractmethod
    def close(self) -> None:
        """Let go of files and connections, whether or not the run has succeeded."""


@contextmanager
def rejects_file(path: Path | None) -> Iterator[Callable[[list[Row]], None]]:
    """Collect bad rows in a file, which is put in place only if the `with` block succeeds.

    path: The file. It is not made until there is a bad row. With None, nothing is written.
    YIELDS: A function that writes the `rejects` of one batch.
    """
    with ExitStack() as stack:
        file = None
        # An earlier run's rejects are emptied, so that they are not taken for this run's.
        if path and path.exists():
            file = stack.enter_context(replacing(path))

        def set_aside(rejects: list[Row]) -> None:
            nonlocal file
            if path and rejects:
                if file is None:
                    file = stack.enter_context(replacing(path))
                write_jsonl(rejects, file)

        yield set_aside
