"""Writing a file so that it is either complete or absent, and never over an input."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

from ..errors import InputError
from .folders import walk_folders
from .sources import STDIN

OWNER_ONLY = 0o600
# What `open` uses by default. The user's umask narrows it.
_USUAL_PERMISSIONS = 0o666


@contextmanager
def replacing(path: Path, *, private: bool = True, raw: bool = False) -> Iterator[IO[bytes]]:
    """Open a binary file that takes the place of `path` when the `with` block ends with no error.

    path: Where the file goes. Its folder is made if need be. A name that ends in `.gz` is
        compressed. A device, such as /dev/null, is written to directly.
    private: Whether only the file's owner may read it.
    raw: Whether to write the bytes as they are, even to a `.gz`.
    """
    destination: AbstractContextManager[IO[bytes]]
    if path.exists() and not path.is_file():
        destination = path.open("wb")
    else:
        destination = _replacement(path.resolve(), private)
    with destination as file:
        if raw or path.suffix.lower() != ".gz":
            yield file
        else:
            # With no name or time in the header, equal content gives equal bytes.
            with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as gzipped:
                yield cast(IO[bytes], gzipped)


@contextmanager
def _replacement(path: Path, private: bool) -> Iterator[IO[bytes]]:
    """Write to a hidden file beside `path`, and rename it once it is all on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.partial")
    unfinished.unlink(missing_ok=True)
    permissions = OWNER_ONLY if private else _USUAL_PERMISSIONS
    try:
        with open(unfinished, "xb", opener=partial(os.open, mode=permissions)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes, *, private: bool = True) -> None:
    """Write a file in one call, through `replacing`.

    path: Where the file goes.
    content: Bytes, or text to be written as UTF-8.
    private: Whether only the file's owner may read it.
    """
    with replacing(path, private=private) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def check_targets(targets: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Raise `InputError` for an output that is an input, is inside one, or cannot be a file.

    An input is recognised under any name or link.

    targets: The paths that a command will write. None is ignored.
    inputs: The files and folders that the command reads, with "-" for standard input. None is
        ignored.
    """
    input_paths = [path for path in inputs if path]
    input_folders = set()
    for path in input_paths:
        for folder, _ in walk_folders(Path(path)):
            input_folders.add(folder.resolve())
    for target in targets:
        if not target:
            continue
        if target.exists() and not target.is_file():
            fix = "Give a file's name, or - for standard output."
            raise InputError(target, None, "the output is not an ordinary file", fix)
        if any(_is_same_file(target, path) for path in input_paths):
            problem = "the output would overwrite an input"
            raise InputError(target, None, problem, "Choose another name.")
        if input_folders.intersection(target.resolve().parents):
            problem = "the output is inside an input folder"
            raise InputError(target, None, problem, "Choose a place outside it.")


def _is_same_file(target: Path, input_path: str | Path) -> bool:
    try:
        if str(input_path) == STDIN:
            input_status = os.fstat(sys.stdin.fileno())
        else:
            input_status = os.stat(input_path)
        return os.path.samestat(input_status, target.stat())
    except OSError:
        return False
