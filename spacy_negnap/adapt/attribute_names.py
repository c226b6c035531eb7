"""What a user may call an attribute of their own."""

import re

from ..errors import NegnapError
from ..types import ENDED

# An attribute becomes a field of a span, a column of a table and an extension of spaCy's Span, so
# its name must not be one that those have already.
_TAKEN_NAMES = {
    *"id note_id start end text label term concept_id ent_id kb_id column note_text".split(),
    *"score cue cue_start cue_end assertion section section_kind sentence negation".split(),
    *"kind gold predicted source get set has".split(),
    ENDED,
}
_TAKEN_ENDINGS = ("_score", "_cue", "_gold", "_offsets", "_relative")
_SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_LONGEST_NAME = 40


def check_attribute_name(name: str) -> None:
    """Refuse a name that Python or SQL cannot use, or that the results use already.

    name: A value of `--attribute`.
    """
    if not _SNAKE_CASE.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise NegnapError(
            f"--attribute {name!r} cannot be used in Python and SQL. Give one name of up to "
            f"{_LONGEST_NAME} small letters, digits and underscores, such as left_sided."
        )
    if name in _TAKEN_NAMES or name.endswith(_TAKEN_ENDINGS):
        raise NegnapError(f"--attribute {name}: results use that name already. Choose another.")
