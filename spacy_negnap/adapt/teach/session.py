"""What the page asks of the quick learner: lists of mentions, and what the answers have changed."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

from ...formats.rows import ranges_of
from ...review.content import note_json
from ...types import OTHER_SENSE, Range, Row
from ..answers import answered_values
from ..changes import ChangeGroup
from ..mentions import Labels, MentionInContext, mentions_of
from ..workspace import Workspace
from .answer_book import AnswerBook, span_key, text_key
from .history import QuestionHistory, QuestionRound
from .search_ranking import best_examples

_QUESTIONS_PER_ROUND = 10
# A search stops at this many mentions, and shows this many of those that have no answer.
_MOST_FOUND = 300
_FOUND_SHOWN = 20
# How many mentions of each group of changes the page can open.
_CHANGED_SHOWN = 50
# How many more mentions with a corrected wording an overview may read.
_MORE_WITH_WORDINGS = 30


class TeachingSession:
    """Gives JSON for the page. Any thread may call its public methods.

    Most of them give a *listing*: the `keys` of some mentions in order, the `notes` that have those
    mentions with the labels proposed for each, and any `answers` that the mentions have.

    workspace: A working folder whose notes have been sampled.
    history: That folder's history of questions.
    """

    def __init__(self, workspace: Workspace, history: QuestionHistory) -> None:
        self._lexicon = workspace.lexicon
        self._history = history
        #: A question counts as answered once it has a label for each of these attributes.
        self.attributes = list(workspace.attributes)
        #: The attributes that the page has controls for: those above, and usually `other_sense`.
        self.offered = _offered_attributes(workspace)
        self.book = AnswerBook(workspace.folder, workspace.notes.rows, self.offered)
        self._learner = workspace.new_learner(workspace.source, workspace.attributes)
        self._lock = threading.Lock()
        # The rows of answers that the learner has, with their labels and mentions by key.
        self._learned_rows: list[Row] | None = None
        self._answers: dict[str, Labels] = {}
        self._answered_mentions: dict[str, MentionInContext] = {}
        self._mentions_by_note: dict[tuple[str, tuple[Range, ...]], list[MentionInContext]] = {}

    def questions(self, *, skip: bool) -> Row:
        """List the latest round of questions. A new round starts if that one is done or outdated.

        skip: Whether to start a new round even so, skipping the unanswered questions.
        """
        with self._up_to_date():
            stated = self._count_stated()
            latest = self._history.rounds[-1] if self._history.rounds else None
            if latest is None or skip:
                needs_new_round = True
            elif self._is_outdated(latest, stated):
                # The user did not choose to skip these questions, so they may be asked again.
                self._history.withdraw(latest.proposals.keys() - self._answers.keys())
                needs_new_round = True
            else:
                needs_new_round = all(self._is_fully_answered(key) for key in latest.proposals)
            if needs_new_round:
                self._history.add_round(QuestionRound(self._new_questions(), stated))
            return self._listing(self._history.rounds[-1].proposals)

    def search(self, phrase: str) -> Row:
        """List mentions whose sentences have a phrase: some to answer, then those with answers.

        phrase: What the user searched for.
        RETURNS: The listing, with how many mentions were `found`, and whether the search `isCut`.
        """
        with self._up_to_date():
            matches = islice(self._learner.notes.search(phrase), _MOST_FOUND)
            found = {_key(mention): mention for mention in matches}
            answered = [mention for key, mention in found.items() if key in self._answers]
            unanswered = [mention for key, mention in found.items() if key not in self._answers]
            shown = best_examples(unanswered, phrase, _FOUND_SHOWN) + answered
            counts = {"found": len(found), "isCut": len(found) == _MOST_FOUND}
            return self._requested_listing(shown) | counts

    def mentions(self, keys: Sequence[str]) -> Row:
        """List some mentions.

        keys: The mentions' keys. One that belongs to no mention here is ignored.
        """
        with self._up_to_date():
            return self._requested_listing(self._mentions_with_keys(keys))

    def answers(self) -> Row:
        """List every mention that has an answer, with the latest first."""
        with self._up_to_date():
            return self._requested_listing(list(reversed(self._answered_mentions.values())))

    def overview(self, *, read_more: bool) -> Row:
        """Say what the answers change in other mentions, and which answers were foreseen.

        An answer to a question is *foreseen* if the page had proposed the same labels.

        read_more: Whether to read more mentions with the corrected wordings first, which takes
            twice as long.
        """
        with self._up_to_date():
            if read_more:
                self._learner.read_more(_MORE_WITH_WORDINGS)
            changes = [_change_json(group) for group in self._learner.changes()]
            outcomes = list(self._history.outcomes(self._answers, self.attributes))
            stated = self._count_stated()
            since_latest_rule = [outcome for outcome in outcomes if outcome.round.stated >= stated]
            return {
                "answers": len(self._answers),
                "corrections": len(self._corrected_keys()),
                "foreseen": [outcome.was_foreseen for outcome in outcomes],
                "sinceStated": len(since_latest_rule),
                "read": len(self._learner.pool),
                "changes": changes,
            }

    # Keeping the learner up to date

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """Lock the learner for a `with` block, and first give it any answers saved since."""
        with self._lock:
            rows = self.book.rows
            if rows is not self._learned_rows:
                self._learn(rows)
            yield

    def _learn(self, rows: list[Row]) -> None:
        # `other_sense` is learned only once some answer has it true.
        teaches_other_sense = True in answered_values(rows).get(OTHER_SENSE, ())
        self._learner.attributes = list(self.offered if teaches_other_sense else self.attributes)
        mentions = [mention for row in rows for mention in self._mentions_in(row)]
        self._learner.learn(mentions)
        self._answers = self.book.labels_by_key(rows)
        self._answered_mentions = {
            _key(mention): mention for mention in mentions if _key(mention) in self._answers
        }
        self._learned_rows = rows

    def _mentions_in(self, note: Row) -> list[MentionInContext]:
        """As `mentions_of`, but a note is not cut into sentences again at every answer."""
        ranges = tuple(ranges_of(note))
        cache_key = (note["text"], ranges)
        if cache_key not in self._mentions_by_note:
            self._mentions_by_note[cache_key] = mentions_of([note], self._lexicon)
        # The cached mentions may have older labels, so only their contexts are used.
        span_by_range = dict(zip(ranges, note["spans"], strict=True))
        mentions = []
        for cached in self._mentions_by_note[cache_key]:
            span = span_by_range[cached.span["start"], cached.span["end"]]
            mentions.append(MentionInContext(note, span, cached.context))
        return mentions

    def _mentions_with_keys(self, keys: Iterable[str]) -> list[MentionInContext]:
        mentions = []
        for key in keys:
            if key in self._answered_mentions:
                mentions.append(self._answered_mentions[key])
            elif key in self.book.spans_by_key:
                note, _ = self.book.spans_by_key[key]
                for mention in self._mentions_in(note):
                    if _key(mention) == key:
                        mentions.append(mention)
                        break
        return mentions

    # Questions and corrections

    def _is_outdated(self, question_round: QuestionRound, stated: int) -> bool:
        """Whether the user has since stated a rule, or restarted with other notes or attributes."""
        if question_round.stated != stated or not question_round.covers(self.attributes):
            return True
        return any(key not in self.book.spans_by_key for key in question_round.proposals)

    def _is_fully_answered(self, key: str) -> bool:
        return set(self.attributes).issubset(self._answers.get(key, {}))

    def _new_questions(self) -> dict[str, Labels]:
        """Choose a round's questions, and give the labels to propose for each, by key."""
        skipped_keys = [key for key in self._history.asked if not self._is_fully_answered(key)]
        skipped = self._mentions_with_keys(skipped_keys)
        questions = self._learner.ask(_QUESTIONS_PER_ROUND, skipped)
        if not questions:
            # Skipped questions come back only when there are no others.
            questions = self._learner.ask(_QUESTIONS_PER_ROUND)
        keys = [_key(question) for question in questions]
        return dict(zip(keys, self._learner.predict(questions), strict=True))

    def _source_labels(self, mentions: Sequence[MentionInContext]) -> list[Labels]:
        indices = self._learner.pool.add(mentions)
        columns = {name: self._learner.source_labels(name) for name in self.offered}
        return [{name: bool(columns[name][index]) for name in self.offered} for index in indices]

    def _corrected_keys(self) -> set[str]:
        """The keys of the answers that contradict the source."""
        all_source_labels = self._source_labels(list(self._answered_mentions.values()))
        keys = set()
        for key, source_labels in zip(self._answered_mentions, all_source_labels, strict=True):
            if any(label != source_labels[name] for name, label in self._answers[key].items()):
                keys.add(key)
        return keys

    def _count_stated(self) -> int:
        """Count the corrections made outside the questions, which is how a user states a rule."""
        return len(self._corrected_keys() - self._history.asked)

    # Listings

    def _requested_listing(self, mentions: Sequence[MentionInContext]) -> Row:
        """List mentions that the user chose to see.

        A mention with an answer shows the source's labels, and any other the learner's.
        """
        keys = [_key(mention) for mention in mentions]
        # An answer to a mention that the user picked says nothing of how much the learner foresees.
        self._history.withdraw(set(keys) - self._answers.keys())
        proposals = dict(zip(keys, self._learner.predict(mentions), strict=True))
        for key, source_labels in zip(keys, self._source_labels(mentions), strict=True):
            if key in self._answers:
                proposals[key] = source_labels
        return self._listing(proposals)

    def _listing(self, proposals: Mapping[str, Labels]) -> Row:
        """Make the listing of some mentions, from the labels to propose for each key.

        Its `notes` are in the form that `mentionsOf` in review/scripts/mentions.js reads.
        """
        rows_by_text: dict[str, Row] = {}
        for mention in self._mentions_with_keys(proposals):
            row = rows_by_text.setdefault(mention.note["text"], {**mention.note, "spans": []})
            row["spans"].append({**mention.span, "section": mention.context.section})
        notes = []
        for text, row in rows_by_text.items():
            note = note_json(row, self._lexicon.language.code)
            note["key"] = text_key(text)
            for span in note["spans"]:
                # The page expects a label first in a list. Here no score follows the label.
                proposal = proposals[span_key(row, span)]
                span["model"] = {name: [label] for name, label in proposal.items()}
            notes.append(note)
        answers = {key: self._answers[key] for key in proposals if key in self._answers}
        return {"notes": notes, "keys": list(proposals), "answers": answers}


def _offered_attributes(workspace: Workspace) -> list[str]:
    """`other_sense` is offered too, except to a marker model, which can learn only negation."""
    offered = list(workspace.attributes)
    is_marker = "marker" in (workspace.source.network.kind, workspace.settings.data.architecture)
    if not is_marker and OTHER_SENSE not in offered:
        offered.append(OTHER_SENSE)
    return offered


def _change_json(group: ChangeGroup) -> Row:
    return {
        "before": group.before,
        "after": group.after,
        "wording": str(group.wording) if group.wording else None,
        "phrase": group.wording.phrase if group.wording else None,
        "count": len(group.mentions),
        "keys": [_key(mention) for mention in group.mentions[:_CHANGED_SHOWN]],
    }


def _key(mention: MentionInContext) -> str:
    return span_key(mention.note, mention.span)
