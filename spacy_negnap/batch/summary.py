"""A run's counts: its notes, its mentions by label and status, and the terms that matched."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from ..lexicon.terms import term_key
from ..types import OTHER_SENSE, READ_AS, STATUSES, Row
from .batches import Batch, Tally
from .notes import Note, indexes_converted_text
from .plan import Plan, known_labels
from .tables.base import Table, is_counted
from .tables.mentions import ENTITY_COLUMNS
from .tables.statuses import StatusTable

#: Is called with a summary's `totals` after each batch.
Progress = Callable[[Mapping[str, int]], None]
_NEGATION_STATUSES = ("not negated", "negated")
_SAVED_TOTALS = (
    "notes",
    "with_mentions",
    "without_mentions",
    "empty",
    "rejected",
    "mentions",
    "negated",
    "passed_over",
)


class JobSummary:
    """The counts of one run, which grow with each batch.

    plan: Gives the terms, labels and statuses to count by.
    progress: Is called with the totals after each batch.
    """

    def __init__(self, plan: Plan, progress: Progress | None = None) -> None:
        labelling = plan.labelling
        self._table = plan.table
        self._progress = progress
        self._has_assertion = labelling.assertion
        self._own_attributes = labelling.own_attributes()
        #: `notes` is the sum of `with_mentions`, `without_mentions`, `empty` and `rejected`.
        #: `mentions` and `negated` count mentions, and `characters` text. The rest count notes:
        #: `with_spans` came with spans, `converted` have mentions in a converted text,
        #: `entity_ids` have a mention with an entity's id, `resumed` were taken from a journal,
        #: `passed_over` were in the database already, and `relabelled` were there but changed.
        self.totals = Counter[str]()
        #: How many notes were read in another language than the run's, by that language's code.
        self.other_languages = Counter[str]()
        statuses = STATUSES if self._has_assertion else _NEGATION_STATUSES
        #: What each label's mentions are counted by: status, and then the model's own attributes.
        self.headings = (*statuses, *self._own_attributes)

        if isinstance(plan.table, StatusTable):
            labels = plan.table.labels
        else:
            labels = known_labels(labelling)
        self._counts_by_label = {label: Counter[str]() for label in labels}
        self._unmatched = {term_key(term.text): term.text for term in labelling.sought_terms}

    def tally(self, batch: Batch) -> Tally:
        """Count one batch by itself. A journal stores the result, so its keys must stay.

        batch: A labelled batch.
        RETURNS: The counts, for `add`.
        """
        totals = Counter(notes=batch.size, rejected=len(batch.rejects), with_spans=batch.with_spans)
        found = Counter[tuple[str, str]]()
        wordings = set[str]()
        languages = Counter[str]()
        for note in batch.notes:
            _count_note(note, totals)
            languages.update({row[READ_AS] for row in note if READ_AS in row})
            for row in note:
                for span in row["spans"]:
                    label = self._table.label_of(span)
                    for heading in self._headings_of(span):
                        found[label, heading] += 1
                    wordings.add(str(span.get("term") or row["text"][span["start"] : span["end"]]))
        return {
            "totals": totals,
            "found": list(found.items()),
            "matched": [key for key in map(term_key, wordings) if key in self._unmatched],
            "read_as": languages,
        }

    def _headings_of(self, span: Row) -> list[str]:
        """The headings that count a mention. Words in another sense have no status."""
        own = [name for name in self._own_attributes if span.get(name)]
        if own and not is_counted(span):
            return [OTHER_SENSE]
        if self._has_assertion:
            status = self._table.status_of(span)
        else:
            status = "negated" if span["negated"] else "not negated"
        return [status, *own]

    def add(self, tally: Tally) -> None:
        """Take one batch into the counts, and report the progress.

        tally: The batch's counts, from `tally` or from a journal.
        """
        self.totals.update(tally["totals"])
        self.other_languages.update(tally.get("read_as", {}))
        for (label, heading), count in tally["found"]:
            self._counts_by_label.setdefault(label, Counter())[heading] += count
        for key in tally["matched"]:
            self._unmatched.pop(key, None)
        if self._progress:
            self._progress(self.totals)

    @property
    def table_so_far(self) -> Table:
        """The plan's table, with the columns of entities' ids if any mention so far has one."""
        return self._table.showing(ENTITY_COLUMNS if self.totals["entity_ids"] else ())

    @property
    def has_notes(self) -> bool:
        """Whether any note had text to label."""
        return bool(self.totals["with_mentions"] or self.totals["without_mentions"])

    @property
    def label_count(self) -> int:
        """How many labels there are, of the plan and of the mentions so far."""
        return len(self._counts_by_label)

    @property
    def by_label(self) -> dict[str, dict[str, int]]:
        """For each label, the number of its mentions under each of the `headings`."""
        return {
            label: {heading: counts[heading] for heading in self.headings}
            for label, counts in self._counts_by_label.items()
        }

    @property
    def unmatched_terms(self) -> list[str]:
        """The terms that no mention has matched, in the order of the term list."""
        return list(self._unmatched.values())

    def to_dict(self) -> dict[str, Any]:
        """The summary as `--summary FILE` saves it."""
        return {
            **{name: self.totals[name] for name in _SAVED_TOTALS},
            "other_languages": dict(self.other_languages.most_common()),
            "labels": self.by_label,
            "unmatched_terms": self.unmatched_terms,
        }


def _count_note(note: Note, totals: Counter[str]) -> None:
    spans = [span for row in note for span in row["spans"]]
    if spans:
        totals["with_mentions"] += 1
    elif any(row["text"].strip() for row in note):
        totals["without_mentions"] += 1
    else:
        totals["empty"] += 1
    totals["characters"] += sum(len(row["text"]) for row in note)
    totals["mentions"] += len(spans)
    totals["negated"] += len([span for span in spans if span["negated"]])
    if any(map(indexes_converted_text, note)):
        totals["converted"] += 1
    if any(span.get(column) for span in spans for column in ENTITY_COLUMNS):
        totals["entity_ids"] += 1
