"""What the page asks of a lesson: lists of mentions to answer, and what the answers have done."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

from ...formats.rows import ranges_of
from ...review.content import note_json
from ...types import OTHER_SENSE, Range, Row
from ..answers import answered_attributes
from ..mentions import Mention, mentions_of
from ..workspace import Run
from .answer_book import AnswerBook, span_key, text_key
from .history import History, Labels, Round
from .search_ranking import best_examples

_QUESTIONS = 10
_MOST_FOUND, _FOUND_SHOWN, _CHANGED_SHOWN = 300, 20, 50
_READ_MORE = 30


class Session:
    """Its methods give JSON for the page, and any thread may call them.

    run: a working folder whose notes have been sampled.
    history: that folder's.
    """

    def __init__(self, run: Run, history: History) -> None:
        self._run, self._history = run, history
        is_marker = "marker" in (run.source.network.kind, run.settings.data.architecture)
        #: A question is answered once these are decided.
        self.attributes = list(run.attributes)
        #: The page has controls for these. A marker model can learn nothing but negation.
        self.offered = list(dict.fromkeys(run.attributes + ([] if is_marker else [OTHER_SENSE])))
        self.book = AnswerBook(run.work, run.notes.rows, self.offered)
        self._lesson = run.new_lesson(run.source, run.attributes)
        self._lock = threading.Lock()
        self._learned_rows: list[Row] | None = None
        self._answers: dict[str, Labels] = {}
        self._answered: dict[str, Mention] = {}
        self._read_notes: dict[tuple[str, tuple[Range, ...]], list[Mention]] = {}

    def questions(self, *, pass_over: bool) -> Row:
        """The questions that are open, or new ones if none is or with `pass_over`."""
        with self._up_to_date():
            rounds, stated = self._history.rounds, self._stated()
            latest = rounds[-1].proposals if rounds else {}
            is_stale = bool(rounds) and not self._is_current(rounds[-1], stated)
            if is_stale and not pass_over:
                # Nobody chose to pass over these, so they may be asked again.
                self._history.withdraw(latest.keys() - self._answers.keys())
            if pass_over or is_stale or all(map(self._is_complete, latest)):
                rounds.append(Round(self._ask(), stated))
                self._history.save()
            return self._listing(rounds[-1].proposals)

    def search(self, wording: str) -> Row:
        """Mentions in sentences that have a `wording`: some to answer, then those with answers."""
        with self._up_to_date():
            matches = islice(self._lesson.notes.search(wording), _MOST_FOUND)
            found = {_key(mention): mention for mention in matches}
            answered = {key: found[key] for key in found if key in self._answers}
            unanswered = [found[key] for key in found if key not in answered]
            shown = [*best_examples(unanswered, wording, _FOUND_SHOWN), *answered.values()]
            counts = {"found": len(found), "isCut": len(found) == _MOST_FOUND}
            return self._chosen_listing(shown) | counts

    def mentions(self, keys: Sequence[str]) -> Row:
        """The mentions that have these `keys`."""
        with self._up_to_date():
            return self._chosen_listing(self._mentions(keys))

    def answers(self) -> Row:
        """Every mention that has an answer, the latest first."""
        with self._up_to_date():
            return self._chosen_listing([*reversed(self._answered.values())])

    def overview(self, *, read_more: bool) -> Row:
        """What the answers change in other mentions, and which answers were foreseen.

        read_more: first look further for the wordings that change, which takes twice as long.
        """
        with self._up_to_date():
            if read_more:
                self._lesson.read_more(_READ_MORE)
            changes = [
                {
                    "before": change.before,
                    "after": change.after,
                    "wording": change.wording and str(change.wording),
                    "phrase": change.wording and change.wording.phrase,
                    "count": len(change.mentions),
                    "keys": [_key(mention) for mention in change.mentions[:_CHANGED_SHOWN]],
                }
                for change in self._lesson.changes()
            ]
            outcomes = list(self._history.outcomes(self._answers, self.attributes))
            stated = self._stated()
            return {
                "answers": len(self._answers),
                "corrections": len(self._corrected()),
                "foreseen": [is_foreseen for _, is_foreseen in outcomes],
                "sinceStated": sum(one.stated >= stated for one, _ in outcomes),
                "read": len(self._lesson.pool),
                "changes": changes,
            }

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """Have the lesson alone, with every saved answer learned."""
        with self._lock:
            if (rows := self.book.rows) is not self._learned_rows:
                self._learn(rows)
            yield

    def _learn(self, rows: list[Row]) -> None:
        attributes = list(self.attributes)
        if True in answered_attributes(rows).get(OTHER_SENSE, ()):
            attributes = self.offered
        self._lesson.attributes = attributes
        answered = [mention for row in rows for mention in self._mentions_in(row)]
        self._lesson.learn(answered)
        self._answers = self.book.labels(rows)
        self._answered = {_key(m): m for m in answered if _key(m) in self._answers}
        self._learned_rows = rows

    def _mentions_in(self, note: Row) -> list[Mention]:
        """As `mentions_of`, without cutting every answered note into sentences at each answer."""
        ranges = tuple(ranges_of(note))
        if (note["text"], ranges) not in self._read_notes:
            self._read_notes[note["text"], ranges] = mentions_of([note], self._run.lexicon)
        spans = dict(zip(ranges, note["spans"], strict=True))
        known = self._read_notes[note["text"], ranges]
        return [Mention(note, spans[m.span["start"], m.span["end"]], m.context) for m in known]

    def _mentions(self, keys: Iterable[str]) -> list[Mention]:
        """A key that is of no mention here is left out."""
        found = []
        for key in keys:
            if key in self._answered:
                found.append(self._answered[key])
            elif key in self.book.places:
                note, _ = self.book.places[key]
                found += [m for m in self._mentions_in(note) if _key(m) == key][:1]
        return found

    def _is_current(self, one: Round, stated: int) -> bool:
        """Not once the user has stated a rule, or has restarted with other notes or attributes."""
        has_notes = all(key in self.book.places for key in one.proposals)
        return one.stated == stated and has_notes and one.covers(self.attributes)

    def _is_complete(self, key: str) -> bool:
        return self._answers.get(key, {}).keys() >= set(self.attributes)

    def _ask(self) -> dict[str, Labels]:
        """Questions that were passed over come back only when there are no others."""
        passed = self._mentions([key for key in self._history.asked if not self._is_complete(key)])
        asked = self._lesson.ask(_QUESTIONS, passed) or self._lesson.ask(_QUESTIONS)
        return dict(zip(map(_key, asked), self._lesson.guess(asked), strict=True))

    def _source_labels(self, mentions: Sequence[Mention]) -> list[Labels]:
        places = self._lesson.pool.add(mentions)
        holds = {name: self._lesson.prior(name) > 0 for name in self.offered}
        return [{name: bool(holds[name][place]) for name in holds} for place in places]

    def _corrected(self) -> set[str]:
        """The keys of the answers that contradict the source."""
        said = self._source_labels([*self._answered.values()])
        pairs = zip(self._answered, said, strict=True)
        return {key for key, labels in pairs if labels | self._answers[key] != labels}

    def _stated(self) -> int:
        """How many corrections the user has made unasked, which is how they state a policy."""
        return len(self._corrected() - self._history.asked)

    def _chosen_listing(self, mentions: Sequence[Mention]) -> Row:
        """Mentions that the user chose to see. Answers to them say nothing of what is foreseen.

        Each shows what the lesson expects or, if it has an answer, what the source said.
        """
        keys = [_key(mention) for mention in mentions]
        self._history.withdraw(set(keys) - self._answers.keys())
        proposals = dict(zip(keys, self._lesson.guess(mentions), strict=True))
        for key, said in zip(keys, self._source_labels(mentions), strict=True):
            if key in self._answers:
                proposals[key] = said
        return self._listing(proposals)

    def _listing(self, proposals: Mapping[str, Labels]) -> Row:
        """The notes of some mentions for `mentionsOf`, with the mentions' order and answers."""
        rows: dict[str, Row] = {}
        for note, span, context in self._mentions(proposals):
            row = rows.setdefault(note["text"], {**note, "spans": []})
            row["spans"].append({**span, "section": context.section})
        notes = []
        for row in rows.values():
            note = note_json(row, self._run.lexicon.language.code) | {"key": text_key(row["text"])}
            for span in note["spans"]:
                proposal = proposals[span_key(row, span)]
                span["model"] = {name: [holds] for name, holds in proposal.items()}
            notes.append(note)
        answers = {key: self._answers[key] for key in proposals if key in self._answers}
        return {"notes": notes, "keys": list(proposals), "answers": answers}


def _key(mention: Mention) -> str:
    return span_key(mention.note, mention.span)
