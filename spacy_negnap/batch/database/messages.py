"""What may be told of a database's error. Its message can quote a note, whatever its kind."""

import re

import sqlalchemy as sa

# The words of the usual complaints about SQL itself, in the databases that are tested.
_COMMON_WORDS = """
a access allow allowed ambiguous an any argument arguments at be binder by cannot catalog check
clause column command corresponds database denied does doesn end error execute exist field file
for found from function have in incomplete input is line list locked manual mariadb matches misuse
must mysql name near no not of on only operator or order parser permission read reference
referenced relation right schema select server sql statement such syntax t table that the to token
transaction undefined unknown unrecognized use user version view where with you your
"""
_WORD = re.compile(r"[^\W_]+")
_PLACE = re.compile(r" at line \d+$")


def kind_of(error: sa.exc.SQLAlchemyError) -> str:
    """The driver's name for an error, and its number where that says more."""
    cause = _cause(error)
    kind = getattr(cause, "sqlite_errorname", type(cause).__name__)
    return f"{kind} {cause.args[0]}" if _is_numbered(cause) else kind


def first_line(error: sa.exc.SQLAlchemyError) -> str:
    """The message of a statement that has touched no note."""
    cause = _cause(error)
    message = cause.args[-1] if _is_numbered(cause) else cause
    return str(message).partition("\n")[0].rstrip(".!")


def without_notes(error: sa.exc.SQLAlchemyError, typed: str) -> str:
    """The message if each word is a common one or is in what the user `typed`, else its kind."""
    message = _PLACE.sub("", first_line(error))
    words = _words(message)
    return message if words and words <= _words(f"{_COMMON_WORDS} {typed}") else kind_of(error)


def _cause(error: sa.exc.SQLAlchemyError) -> BaseException:
    return getattr(error, "orig", None) or error


def _is_numbered(cause: BaseException) -> bool:
    """MySQL's drivers give a number and a message."""
    return len(cause.args) == 2 and isinstance(cause.args[0], int)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
