"""Errors and warnings that are meant for the user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FOR_TRAINING = "torch transformers spacy-transformers matplotlib".split()
_FOR_TRAINING += "nltk build setuptools wheel".split()
# In a database URL, also one that has been through Path, and in its options.
_PASSWORD = re.compile(
    r"(?i)(\w\w://?(?:[^:/@\s]*:|[^:/\s]*:(?=\S+@))).+(?=@)|((?:password|pwd)(?:=|%3D))[^&;\s]+"
)


class NegnapError(ValueError):
    """Something that the user can put right. The command prints it without a traceback."""


class InputError(NegnapError):
    """Bad input: names the file, the place in it and the fix, and never quotes a note."""

    def __init__(self, source: str | Path, place: str | None, problem: str, fix: str) -> None:
        super().__init__(str(source), place, problem, fix)
        self.source, self.place, self.problem, self.fix = str(source), place, problem, fix

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return f"{where}: {self.problem.rstrip('.')}. {self.fix}"


class NegnapWarning(UserWarning):
    """A result may not be what the user expects."""


@contextmanager
def training_libraries() -> Iterator[None]:
    """Says what to install where only `requirements/inference.txt` is."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _FOR_TRAINING:
            raise
        raise NegnapError(
            f"This needs {error.name}, which an install for labelling alone leaves out. "
            f"Add what training needs with: pip install {' '.join(_FOR_TRAINING)}"
        ) from None


def without_passwords(message: str) -> str:
    return _PASSWORD.sub(r"\1\2***", message)
