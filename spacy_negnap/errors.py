"""Errors and warnings that are meant for the user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TRAINING_LIBRARIES = (
    "torch",
    "transformers",
    "spacy-transformers",
    "matplotlib",
    "nltk",
    "build",
    "setuptools",
    "wheel",
)

# The "ann:" of "postgresql://ann:secret@host". A name that has an "@" in it, such as
# "ann@clinic:", is a user's name only if another "@" follows.
_USER_NAME = r"(?:[^:/@\s]*:|[^:/\s]*:(?=\S+@))"
# The second slash is optional because `Path` turns "://" into ":/".
_PASSWORD_IN_URL = rf"(\w\w://?{_USER_NAME}).+(?=@)"
# "password=secret", or "PWD%3Dsecret" where a URL's options are percent-encoded.
_PASSWORD_IN_OPTION = r"((?:password|pwd)(?:=|%3D))[^&;\s]+"
# Each of the two groups holds the text in front of a password.
_PASSWORD = re.compile(f"{_PASSWORD_IN_URL}|{_PASSWORD_IN_OPTION}", re.IGNORECASE)


class NegnapError(ValueError):
    """A problem that you can put right, such as a bad setting. The message says how.

    The `negnap` command prints the message without a traceback, and exits with status 1.
    """


class InputError(NegnapError):
    """A file or other input that cannot be used. The message never quotes a note.

    The four arguments are also attributes. Together they make a message such as
    "cues.txt, line 1: the entry has no label. Put a line such as [PREN] above it."

    source: The file's path, or a description of an input that is not a file. The attribute is
        always a string.
    place: Where the problem is, such as "line 1". None means the input as a whole.
    problem: What is wrong, as a clause that follows the colon.
    fix: What to do about the problem, as one or more sentences.
    """

    def __init__(self, source: str | Path, place: str | None, problem: str, fix: str) -> None:
        super().__init__(str(source), place, problem, fix)
        self.source = str(source)
        self.place = place
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return f"{where}: {self.problem.rstrip('.')}. {self.fix}"


class NegnapWarning(UserWarning):
    """The work went on, but a result may not be what you expect. The message says why.

    To stop at such a warning instead, call `warnings.simplefilter("error", NegnapWarning)`.
    """


@contextmanager
def explain_missing_training_library() -> Iterator[None]:
    """Turn a failed import of a training library into an error that says what to install.

    These libraries are missing from an install that was made from `requirements/inference.txt`.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_LIBRARIES:
            raise
        raise NegnapError(
            f"This needs {error.name}, which an install for labelling alone leaves out. "
            f"Add what training needs with: pip install {' '.join(_TRAINING_LIBRARIES)}"
        ) from None


def without_passwords(message: str) -> str:
    """Replace each database password in a message with "***".

    message: Text that is about to be shown, and that may quote a database's URL.
    """
    return _PASSWORD.sub(r"\1\2***", message)
