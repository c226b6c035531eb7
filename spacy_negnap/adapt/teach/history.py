"""The questions that were asked and the labels that were proposed, kept across restarts.

The file holds no note text. A mention is known by its key, which is a hash of its note's text
followed by its offsets.
"""

import json
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from ...formats.whole_files import write_whole
from ...types import OTHER_SENSE
from ..inputs import checksum
from ..mentions import Labels
from ..work_files import HISTORY_FILE


class QuestionRound(NamedTuple):
    """Questions that were chosen together.

    proposals: The labels that the page showed for each question before it was answered, by key.
    stated: How many corrections the user had made by then outside the questions, which is how a
        user states a rule.
    """

    proposals: dict[str, Labels]
    stated: int

    def covers(self, attributes: Sequence[str]) -> bool:
        """Whether the round asked about all of some attributes.

        attributes: The attributes. `other_sense` is ignored, since the page always offers it.
        """
        wanted = set(attributes) - {OTHER_SENSE}
        return all(wanted.issubset(proposal) for proposal in self.proposals.values())


class QuestionOutcome(NamedTuple):
    """What became of a question that has been answered.

    round: The round in which it was last asked.
    was_foreseen: Whether the user's answer was the labels that the page had proposed.
    """

    round: QuestionRound
    was_foreseen: bool


class QuestionHistory:
    """The rounds of questions, and the files of answers that have been read.

    work: The working folder, which may have no history yet.
    """

    def __init__(self, work: Path) -> None:
        self._path = work / HISTORY_FILE
        saved = json.loads(self._path.read_bytes()) if self._path.is_file() else {}
        #: The latest round is the last.
        self.rounds = [QuestionRound(**fields) for fields in saved.get("rounds", ())]
        self._checksums_read: list[str | None] = saved.get("files_taken", [])

    def _save(self) -> None:
        saved = {
            "rounds": [question_round._asdict() for question_round in self.rounds],
            "files_taken": self._checksums_read,
        }
        write_whole(self._path, json.dumps(saved))

    @property
    def asked(self) -> set[str]:
        """The keys of the questions of every round."""
        return {key for question_round in self.rounds for key in question_round.proposals}

    def add_round(self, question_round: QuestionRound) -> None:
        """Record a new round.

        question_round: The questions that are about to be shown.
        """
        self.rounds.append(question_round)
        self._save()

    def withdraw(self, keys: Set[str]) -> None:
        """Take questions back, as if they had never been asked.

        keys: The keys of some mentions. Any that was never asked about is ignored.
        """
        if keys.isdisjoint(self.asked):
            return
        for question_round in self.rounds:
            for key in keys:
                question_round.proposals.pop(key, None)
        self._save()

    def outcomes(
        self, answers: Mapping[str, Labels], attributes: Sequence[str]
    ) -> Iterator[QuestionOutcome]:
        """Compare the answers with the proposals, in the order in which the questions were asked.

        A question that was skipped and asked again counts once, in its last round.

        answers: The user's labels, by key.
        attributes: The attributes that are now asked about. A round that lacks one is left out, so
            a new attribute starts a new count.
        """
        last_round_of = {
            key: question_round
            for question_round in self.rounds
            for key in question_round.proposals
        }
        for question_round in self.rounds:
            if not question_round.covers(attributes):
                continue
            for key, proposal in question_round.proposals.items():
                if key not in answers or last_round_of[key] is not question_round:
                    continue
                answer = answers[key]
                if any(label != proposal.get(name, False) for name, label in answer.items()):
                    yield QuestionOutcome(question_round, was_foreseen=False)
                elif set(attributes).issubset(answer):
                    yield QuestionOutcome(question_round, was_foreseen=True)

    def unread_files(self, files: Sequence[str]) -> list[str]:
        """Leave out the files that were read before. They would undo later answers on the page.

        files: Files of answers, which are recognised by their checksums.
        """
        return [path for path in files if checksum(path) not in self._checksums_read]

    def mark_read(self, files: Sequence[str]) -> None:
        """Record that some files of answers have been read.

        files: The files.
        """
        self._checksums_read += [checksum(path) for path in files]
        self._save()
