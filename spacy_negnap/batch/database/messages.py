"""What may be shown of a database's error. Any kind of error can quote a note in its message."""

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
_LINE_NUMBER = re.compile(r" at line \d+$")


def first_line(error: sa.exc.SQLAlchemyError) -> str:
    """The first line of the driver's message, without its closing punctuation.

    error: Any error. Show the result only if the statement that failed has touched no note.
    """
    cause = _driver_error(error)
    message = cause.args[-1] if _has_number(cause) else cause
    return str(message).partition("\n")[0].rstrip(".!")


def message_without_notes(error: sa.exc.SQLAlchemyError, typed: str) -> str:
    """As much of an error as cannot quote a note.

    error: The error of a statement that has touched notes.
    typed: What the user typed, such as a query.
    RETURNS: The message, if each of its words is common in errors or is in `typed`. Otherwise,
        only the driver's name for the error.
    """
    message = _LINE_NUMBER.sub("", first_line(error))
    words = _words(message)
    safe_words = _words(f"{_COMMON_WORDS} {typed}")
    if words and words <= safe_words:
        return message
    return _error_name(error)


def _error_name(error: sa.exc.SQLAlchemyError) -> str:
    """The driver's name for an error, with its number if it has one."""
    cause = _driver_error(error)
    name = getattr(cause, "sqlite_errorname", type(cause).__name__)
    return f"{name} {cause.args[0]}" if _has_number(cause) else name


def _driver_error(error: sa.exc.SQLAlchemyError) -> BaseException:
    """The error that SQLAlchemy has wrapped, or else SQLAlchemy's own."""
    return getattr(error, "orig", None) or error


def _has_number(cause: BaseException) -> bool:
    """Whether the error's arguments are a number and a message, as from MySQL's drivers."""
    return len(cause.args) == 2 and isinstance(cause.args[0], int)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
