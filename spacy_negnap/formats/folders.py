"""The files of a folder or a zip archive, in a fixed order."""

import os
import warnings
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, NegnapWarning
from .sources import Source, as_input_error, open_source

# Dot files, the folder that macOS adds to archives, and Office's lock files.
_HIDDEN_PREFIXES = (".", "__MACOSX", "~$")


def walk_folders(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Go through a folder and its subfolders. Links are followed, and no folder is visited twice.

    top: The folder. Any other path yields nothing.
    YIELDS: Each folder that is not hidden, with the names of its files that are not hidden.
    """
    if not top.is_dir():
        return
    waiting = deque([top])
    seen = set()
    while waiting:
        folder = waiting.popleft()
        if folder.resolve() in seen:
            message = f"{folder} is a link to a folder that is read already, and is left out."
            warnings.warn(message, NegnapWarning, stacklevel=1)
            continue
        seen.add(folder.resolve())
        entries = [entry for entry in os.scandir(folder) if not _is_hidden(entry.name)]
        yield folder, [entry.name for entry in entries if not entry.is_dir()]
        for subfolder in sorted(Path(entry) for entry in entries if entry.is_dir()):
            # Links go last, so that a note's id is made from its real path.
            if subfolder.is_symlink():
                waiting.append(subfolder)
            else:
                waiting.appendleft(subfolder)


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN_PREFIXES)


@dataclass(frozen=True)
class Folder:
    """A folder or a zip archive.

    path: Where the folder or the archive is.
    encoding: The encoding that the user has named for its files, or None to find each file's.
    archive: The open archive, or None for a real folder.
    """

    path: Path
    encoding: str | None = None
    archive: zipfile.ZipFile | None = None

    def names(self) -> list[str]:
        """List the relative paths of the files that are not hidden, sorted."""
        files = []
        if self.archive:
            for member in self.archive.infolist():
                file = Path(member.filename)
                if not member.is_dir() and not any(map(_is_hidden, file.parts)):
                    files.append(file)
        else:
            for subfolder, names in walk_folders(self.path):
                files += [subfolder.relative_to(self.path) / name for name in names]
        return sorted(file.as_posix() for file in files)

    def holds(self, name: str) -> bool:
        """Whether the folder has a file.

        name: The file's path, relative to the folder.
        """
        if self.archive:
            return name in self.archive.NameToInfo
        return (self.path / name).exists()

    @contextmanager
    def open(self, name: str) -> Iterator[Source]:
        """Open one of the files for the length of a `with` block.

        name: The file's path, relative to the folder.
        """
        if not self.archive:
            with open_source(self.path / name, self.encoding) as source:
                yield source
            return
        full_name = f"{self.path}/{name}"
        if not self.holds(name):
            raise InputError(full_name, None, "there is no such file", "Add it to the archive.")
        errors = (zipfile.BadZipFile, zlib.error, RuntimeError)
        problem = "it is encrypted, damaged, or packed in a way that Python cannot read"
        with (
            as_input_error(errors, full_name, problem, "Unpack it first."),
            self.archive.open(name) as stream,
        ):
            yield Source(full_name, stream, self.encoding)


@contextmanager
def open_folder(path: Path, encoding: str | None = None) -> Iterator[Folder]:
    """Open a folder or a zip archive for the length of a `with` block.

    path: The folder. Any other path is opened as a zip archive.
    encoding: The encoding that the user has named for its files, or None to find each file's.
    """
    if path.is_dir():
        yield Folder(path, encoding)
        return
    problem = "the zip archive is damaged or cut short"
    with (
        as_input_error(zipfile.BadZipFile, path, problem, "Copy it again."),
        zipfile.ZipFile(path) as archive,
    ):
        yield Folder(path, encoding, archive)
