"""The usual names of each kind of column, and finding columns by name.

Each pattern here must match the whole of a name as `name_words` gives it, so `NOTE_ID` and
`NoteId` are both "note id". A tuple of patterns goes from the surest to the least sure.
"""

import re
from collections.abc import Sequence

#: Names that leave no doubt: "text", "note text", "reportbody".
SURE_TEXT_NAMES = (
    r"text",
    r"(note|report|document|doc|clinical|full|free) ?(text|txt|body|content)",
)
# Rules out "title text", "note status txt" and the like.
_NOT_THE_BODY = r"(?!.*\b(title|type|status|subject|heading|header|author|name|date) (text|txt))"
TEXT_NAMES = (
    *SURE_TEXT_NAMES,
    # "op note text", "progress note", "narrative"
    _NOT_THE_BODY + r"((\w+ ){1,2}(text|txt)|(\w+ )?(notes?|transcription|narrative))",
    # "radiology report", "body", "documentation"
    r"(\w+ )?(report|body|contents?|sentence|document(ation)?|transcript|dictation|letter)",
)

#: "note id", "docno", "report key"
NOTE_ID = r"(note|document|doc|report|text) ?(id|no|number|key)"
#: "id", and then "uuid", "row id", "identifier"
GENERIC_IDS = (r"id", r"u?uid|(row|record) ?id|identifier")
#: "accession", "order accession number", "acc num"
ACCESSION_ID = r"(\w+ )?accession ?(id|no|nbr|num|number)?|acc ?(id|no|nbr|num|number)"
#: "encounter id", "case no"
VISIT_ID = r"(encounter|visit|study|case) ?(id|no|number)"
# "lab id", "patientid", "mrn"
_OTHER_ID = r"(\w+ )+id|(patient|subject) ?id|mrn"
ID_NAMES = (NOTE_ID, *GENERIC_IDS, ACCESSION_ID, VISIT_ID, _OTHER_ID)
#: "row id", "lineid"
ROW_ID = r"(row|line) ?id"
#: Ids that no two notes share: "note id", "id", "uuid".
UNIQUE_IDS = (NOTE_ID, r"id|u?uid")

#: The order of a split note's rows: "line", "note seq", "part number".
LINE_NAMES = (r"((note|text|report) ?)?(line|seq|sequence|segment|part) ?(no|nbr|num|number)?",)

# "date", "dttm", "time stamp"
_DATE_WORD = r"(date ?(time)?|dttm|time ?(stamp)?|dt)"
DATE_NAMES = (
    rf"(note|document|doc|report) ?{_DATE_WORD}",  # "note date"
    rf"(service|encounter|visit|chart|contact) ?{_DATE_WORD}|date of (service|visit)|dos",
    r"date ?(time)?",
    r"(?!.*(birth|death|\bdo[bd]\b)).*\b(date|datetime|dttm)\b.*",  # "filed date", not "birth date"
)

#: Any column about the patient: "pat id", "patient name", "mrn", "dob".
ABOUT_PATIENT = r".*\b(pat(ient)?|pt|subject|person|mrn|empi|nhs|dob)(id)?\b.*"
#: A column about the patient, or any id or name but the row's own: "csn", "author name".
IDENTIFYING = rf"{ABOUT_PATIENT}|(?!(row|line|segment) ).*(id|\b(csn|key|name|no|nbr|num|number))"
#: Names that many headers have and that a value seldom is: "last name", "visit date", "title".
COMMON_NAME = (
    r"((patient|first|last|full|note|visit) )?(name|id|mrn|date|type|title|author|patient|label)"
)

# A longer cell is a note or another value, and is not worth matching against names.
_MAX_NAME_CHARS = 79
# The gap between "note" and "Id" in "noteId".
_CAMEL_CASE_GAP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")


def name_words(name: str) -> str:
    """Reduce a column's name to its words in lower case: "note id" for `NoteID` or `NOTE_ID`.

    name: The header's cell. One that is too long to be a name gives an empty string.
    """
    if len(name) > _MAX_NAME_CHARS:
        return ""
    spaced = _CAMEL_CASE_GAP.sub(" ", name)
    return " ".join(_LETTERS_AND_DIGITS.findall(spaced.casefold()))


def columns_named(names: Sequence[str], wanted: str) -> list[int]:
    """Find the positions of the columns that a user means by a name.

    names: The header's cells.
    wanted: The name. If no column has exactly this name, case, spaces and punctuation are ignored.
    """
    exact = [index for index, name in enumerate(names) if name == wanted]
    if exact:
        return exact
    wanted_letters = name_words(wanted).replace(" ", "")
    if not wanted_letters:
        return []
    letters = [name_words(name).replace(" ", "") for name in names]
    return [index for index, name in enumerate(letters) if name == wanted_letters]


def matching_columns(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """Find the positions of the columns that have one of the usual names.

    names: The header's cells.
    patterns: Patterns, best first. Only the first that matches any column counts.
    """
    plain_names = [name_words(name) for name in names]
    for pattern in patterns:
        found = [index for index, name in enumerate(plain_names) if re.fullmatch(pattern, name)]
        if found:
            return found
    return []


def first_matching_column(names: Sequence[str], patterns: Sequence[str]) -> int | None:
    """Find the position of the first of the `matching_columns`, or None if there is none.

    names: The header's cells.
    patterns: Patterns, best first.
    """
    found = matching_columns(names, patterns)
    return found[0] if found else None


def name_matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether one cell is among the usual names.

    name: The cell.
    patterns: The patterns, of which any may match.
    """
    return bool(matching_columns([name], patterns))
