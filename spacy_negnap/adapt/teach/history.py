"""What was asked and proposed, which lasts from one start of the command to the next.

It holds no note text. A mention is known by a key, which is a hash of its note and its offsets.
"""

import json
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from ...formats.whole_files import write_whole
from ...types import OTHER_SENSE
from ..inputs import checksum

HISTORY_FILE = "teaching.json"
Labels = dict[str, bool]


class Round(NamedTuple):
    """Questions that were chosen together.

    proposals: what the page showed for each, before it was answered.
    stated: how many corrections the user had by then made outside the questions.
    """

    proposals: dict[str, Labels]
    stated: int

    def covers(self, attributes: Sequence[str]) -> bool:
        """Whether it asked about all `attributes`. The page always offers the other sense."""
        wanted = set(attributes) - {OTHER_SENSE}
        return all(proposal.keys() >= wanted for proposal in self.proposals.values())


class History:
    """The rounds of the working folder `work`, the latest last."""

    def __init__(self, work: Path) -> None:
        self._path = work / HISTORY_FILE
        saved = json.loads(self._path.read_bytes()) if self._path.is_file() else {}
        self.rounds = [Round(**fields) for fields in saved.get("rounds", ())]
        self._files_taken: list[str | None] = saved.get("files_taken", [])

    def save(self) -> None:
        rounds = [one._asdict() for one in self.rounds]
        write_whole(self._path, json.dumps({"rounds": rounds, "files_taken": self._files_taken}))

    @property
    def asked(self) -> set[str]:
        return {key for one in self.rounds for key in one.proposals}

    def withdraw(self, keys: Set[str]) -> None:
        """Take questions back, as if they had never been asked."""
        if keys & self.asked:
            for one in self.rounds:
                for key in keys & one.proposals.keys():
                    del one.proposals[key]
            self.save()

    def outcomes(
        self, answers: Mapping[str, Labels], attributes: Sequence[str]
    ) -> Iterator[tuple[Round, bool]]:
        """For each question that has been answered, its round and whether it was foreseen.

        One that was passed over and asked again counts once. A new attribute starts a new count.
        """
        round_of = {key: one for one in self.rounds for key in one.proposals}
        for one in (one for one in self.rounds if one.covers(attributes)):
            for key, proposal in one.proposals.items():
                given = answers.get(key, {}) if round_of[key] is one else {}
                if any(holds != proposal.get(name, False) for name, holds in given.items()):
                    yield one, False
                elif given.keys() >= set(attributes):
                    yield one, True

    def not_yet_taken(self, files: Sequence[str]) -> list[str]:
        """A file of answers that was taken again would undo later changes made on the page."""
        return [path for path in files if checksum(path) not in self._files_taken]

    def mark_taken(self, files: Sequence[str]) -> None:
        self._files_taken += map(checksum, files)
        self.save()
