"""How the components are saved: each as a few named files, in a folder or in msgpack."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import srsly

from ..ml.network_files import Files, damaged, read_files, write_files
from .user_lexicon import UserLexicon


class StoredAsFiles:
    """spaCy's four ways to save and load. A subclass extends `to_files` and `from_files`."""

    name: str
    user_lexicon: UserLexicon

    def to_files(self, exclude: Collection[str]) -> dict[str, bytes]:
        """The contents of the component's files, by name.

        exclude: The parts to leave out, of "model", "lexicon" and "terms".
        """
        return {} if "lexicon" in exclude else self.user_lexicon.to_files()

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        """Load the component's parts.

        files: What `to_files` gave.
        source: Where the files came from, for error messages.
        exclude: The parts to leave as they are, of "model", "lexicon" and "terms".
        """
        if "lexicon" not in exclude:
            self.user_lexicon.from_files(files, source)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the component.

        path: A folder, which is made if it is missing.
        exclude: The parts to leave out, of "model", "lexicon" and "terms".
        """
        write_files(Path(path), self.to_files(set(exclude)))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        """Load the component in place, and give it back.

        path: The folder that `to_disk` wrote.
        exclude: The parts to leave as they are, of "model", "lexicon" and "terms".
        """
        self.from_files(read_files(Path(path)), path, set(exclude))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the component.

        exclude: The parts to leave out, of "model", "lexicon" and "terms".
        """
        return srsly.msgpack_dumps(self.to_files(set(exclude)))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        """Load the component in place, and give it back.

        bytes_data: What `to_bytes` gave.
        exclude: The parts to leave as they are, of "model", "lexicon" and "terms".
        """
        try:
            files = srsly.msgpack_loads(bytes_data)
        except ValueError as error:
            raise damaged(self.name, "") from error
        self.from_files(files, self.name, set(exclude))
        return self
