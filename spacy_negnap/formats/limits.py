"""Size limits. They count what a file expands to, so they hold for compressed files too."""

from ..errors import InputError, NegnapError

#: Characters in one note, which is also spaCy's default `max_length`.
MAX_NOTE_CHARS = 1_000_000
#: Characters in one row of a table or one line of JSONL, all fields together.
MAX_ROW_CHARS = 20_000_000
#: Characters in a file that is read whole, such as a term list.
MAX_FILE_CHARS = 200_000_000
#: Expanded bytes of what cannot be streamed: a DocBin, a workbook's strings, gzipped Parquet.
MAX_UNPACKED_BYTES = 1_000_000_000


class OutputLimitError(NegnapError):
    """The results do not fit the output's format, so the same command would fail again."""


def over_limit(source: str, place: str | None, limit: int, unit: str, fix: str) -> InputError:
    """Make the error for an input that is too large.

    source: The input's name.
    place: The part that is too large, such as "line 7", or None for the whole input.
    limit: The size that was exceeded.
    unit: What `limit` counts, such as "characters".
    fix: A sentence that tells the user what to do.
    """
    return InputError(source, place, f"it is over the limit of {limit:,} {unit}", fix)
