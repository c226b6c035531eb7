"""From notes to labelled batches, with every note accounted for, wherever the results go."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..errors import InputError, NegnapError
from ..formats.rows import BadRow
from ..types import Row
from .batches import Note, in_batches, in_notes
from .journal import Entry, Journal, digest_of
from .labeller import shared_labeller
from .plan import Plan
from .summary import Summary
from .tables.base import Table
from .tables.mentions import ENTITY_COLUMNS
from .workers import label_batches

Notes = Iterable[Note | BadRow]
#: Takes what an output needs of a labelled note, as a list of JSON values.
Keep = Callable[[Note], list[Any]]
Progress = Callable[[Mapping[str, int]], None]
TEXTS_MISSING = (
    "Some notes had to be joined or converted, so their offsets index a text that this table "
    "does not hold. Add it with --note-text (in Python, note_text=True), or write to a file."
)


class HopelessError(NegnapError):
    """The same command cannot succeed, so there is nothing to resume."""


def checked_notes(records: Iterable[Row | BadRow], plan: Plan, source: str) -> Notes:
    """The notes of some rows. One that the table cannot hold becomes a bad row."""
    for number, note in enumerate(in_notes(records, len(plan.reading.text_columns)), 1):
        if isinstance(note, list) and (fault := plan.table.fault(note)):
            yield BadRow(InputError(source, f"note {number}", *fault), note)
        else:
            yield note


@dataclass
class Run:
    plan: Plan
    workers: int = 1
    #: Whether a bad row is set aside, and does not stop the run. None where that is not on offer.
    skip_bad: bool | None = None
    progress: Progress | None = None
    summary: Summary = field(init=False)

    def __post_init__(self) -> None:
        if self.workers < 1:
            raise NegnapError(f"--workers is {self.workers}. Give 1 or more.")
        self.summary = Summary(self.plan)

    @property
    def table(self) -> Table:
        """The plan's table, with the entities' ids if any mention so far has one."""
        return self.plan.table.showing(ENTITY_COLUMNS if self.summary.totals["entity_ids"] else ())

    def entries(self, notes: Notes, keep: Keep, journal: Journal | None = None) -> Iterator[Entry]:
        """Label the batches that the journal does not hold already."""
        to_do = self._to_do(notes, journal)
        with closing(label_batches(to_do, self.plan.labelling, self.workers)) as batches:
            for rows, (unlabelled, entry) in batches:
                remaining = iter(rows)
                labelled = [list(islice(remaining, len(note))) for note in unlabelled]
                tally = self.summary.tally(
                    labelled,
                    notes=len(labelled) + len(entry["rejects"]),
                    rejected=len(entry["rejects"]),
                    with_spans=sum("spans" in note[0] for note in unlabelled),
                )
                self._add(tally)
                kept = [item for note in labelled for item in keep(note)]
                texts = _converted_texts(rows) if self.plan.table.needs_texts else []
                yield {**entry, "tally": tally, "kept": kept, "texts": texts}
        totals = self.summary.totals
        if totals["without_mentions"] and not totals["with_spans"] and not totals["mentions"]:
            require_mentions(self.plan)

    def _to_do(
        self, notes: Notes, journal: Journal | None
    ) -> Iterator[tuple[list[Row], tuple[list[Note], Entry]]]:
        for batch in in_batches(notes):
            good = [note for note in batch if isinstance(note, list)]
            rejects = [self._reject(note) for note in batch if isinstance(note, BadRow)]
            digest = digest_of([good, rejects]) if journal else ""
            if journal and (earlier := journal.reuse(digest)):
                self.summary.totals["resumed"] += len(batch)
                self._add(earlier["tally"])
                continue
            rows = [row for note in good for row in note]
            yield rows, (good, {"digest": digest, "rejects": rejects})

    def _reject(self, bad: BadRow) -> Row:
        error = bad.error
        if self.skip_bad is None:
            raise error
        if not self.skip_bad:
            fix = f"{error.fix} Or use --skip-bad to set such rows aside."
            raise InputError(error.source, error.place, error.problem, fix)
        # A database's row can hold dates and bytes.
        raw = json.loads(json.dumps(bad.raw, default=str))
        return {"file": error.source, "place": error.place, "problem": error.problem, "row": raw}

    def _add(self, tally: dict[str, Any]) -> None:
        self.summary.add(tally)
        if self.progress:
            self.progress(self.summary.totals)


def require_mentions(plan: Plan) -> None:
    """For notes that have no `spans` of their own."""
    labelling = plan.labelling
    if labelling.finds_mentions:
        return
    if not (labelling.model and shared_labeller(labelling).finds_mentions):
        raise HopelessError(
            "The notes have no `spans`, so there is nothing to label. Name the mentions with "
            "--terms FILE (one term a line) or --ner PIPELINE."
        )


def _converted_texts(rows: list[Row]) -> list[Row]:
    """The texts that offsets index and that the input does not hold."""
    return [
        {name: row[name] for name in ("id", "column", "text") if name in row}
        for row in rows
        if row.get("converted") and row["spans"]
    ]
