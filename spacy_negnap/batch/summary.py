"""What a run has met: its notes, its mentions by label and status, and the terms that matched."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..lexicon.terms import term_key
from ..types import OTHER_SENSE, READ_AS, STATUSES, Row
from .batches import Note
from .plan import Plan, known_labels
from .tables.base import is_counted
from .tables.mentions import ENTITY_COLUMNS
from .tables.statuses import StatusTable

#: One batch's share of a summary, as JSON.
Tally = dict[str, Any]
_NEGATION_STATUSES = ("not negated", "negated")


class Summary:
    def __init__(self, plan: Plan) -> None:
        labelling, self._table = plan.labelling, plan.table
        #: `notes` is the sum of `with_mentions`, `without_mentions`, `empty` and `rejected`. There
        #: are also `mentions`, `negated`, `characters`, `converted`, `resumed` for notes that are
        #: taken from a journal, and `passed_over` for those that a database holds already.
        self.totals = Counter[str]()
        #: The notes that were read in another language than the run's, by its code.
        self.other_languages = Counter[str]()
        self._statuses = STATUSES if labelling.assertion else _NEGATION_STATUSES
        self._own_attributes = labelling.own_attributes()
        #: What each label's mentions are counted by: status, and then the model's own attributes.
        self.headings = (*self._statuses, *self._own_attributes)
        labels = (
            plan.table.labels if isinstance(plan.table, StatusTable) else known_labels(labelling)
        )
        self._labels = {label: Counter[str]() for label in labels}
        self._unmatched = {term_key(term.text): term.text for term in labelling.sought_terms}

    def tally(self, notes: Sequence[Note], /, **counts: int) -> Tally:
        totals, found, texts = Counter(counts), Counter[tuple[str, str]](), set[str]()
        for note in notes:
            spans = [span for row in note for span in row["spans"]]
            unmatched = "without_mentions" if any(row["text"].strip() for row in note) else "empty"
            totals["with_mentions" if spans else unmatched] += 1
            totals["characters"] += sum(len(row["text"]) for row in note)
            totals["converted"] += any(row.get("converted") and row["spans"] for row in note)
            totals["mentions"] += len(spans)
            totals["negated"] += sum(span["negated"] for span in spans)
            totals["entity_ids"] += any(span.get(n) for span in spans for n in ENTITY_COLUMNS)
            found.update((self._table.label_of(s), name) for s in spans for name in self._under(s))
            texts.update(
                str(span.get("term") or row["text"][span["start"] : span["end"]])
                for row in note
                for span in row["spans"]
            )
        matched = [key for key in map(term_key, texts) if key in self._unmatched]
        languages = Counter(code for note in notes for code in _other_languages(note))
        found_counts = list(found.items())
        return {"totals": totals, "found": found_counts, "matched": matched, "read_as": languages}

    def _under(self, span: Row) -> list[str]:
        """The headings that count a mention. Words in another sense have no status."""
        own = [name for name in self._own_attributes if span.get(name)]
        if own and not is_counted(span):
            return [OTHER_SENSE]
        if self._statuses is STATUSES:
            return [self._table.status_of(span), *own]
        return [_NEGATION_STATUSES[span["negated"]], *own]

    def add(self, tally: Tally) -> None:
        self.totals.update(tally["totals"])
        self.other_languages.update(tally.get("read_as", {}))
        for (label, status), count in tally["found"]:
            self._labels.setdefault(label, Counter())[status] += count
        for key in tally["matched"]:
            self._unmatched.pop(key, None)

    @property
    def has_notes(self) -> bool:
        """Whether any note had text to label."""
        return bool(self.totals["with_mentions"] or self.totals["without_mentions"])

    @property
    def label_count(self) -> int:
        return len(self._labels)

    @property
    def by_label(self) -> dict[str, dict[str, int]]:
        return {label: {s: n[s] for s in self.headings} for label, n in self._labels.items()}

    @property
    def unmatched_terms(self) -> list[str]:
        return list(self._unmatched.values())

    def to_dict(self) -> dict[str, Any]:
        names = ("notes", "with_mentions", "without_mentions", "empty", "rejected", "mentions")
        totals = {name: self.totals[name] for name in (*names, "negated", "passed_over")}
        return {
            **totals,
            "other_languages": dict(self.other_languages.most_common()),
            "labels": self.by_label,
            "unmatched_terms": self.unmatched_terms,
        }


def _other_languages(note: Note) -> set[str]:
    return {row[READ_AS] for row in note if READ_AS in row}
