"""brat standoff files: a `.txt` and a `.ann` for each document.

Each line of a `.ann` file starts with an id, whose letter gives the kind of annotation:

    T1    Sign 7 12    fever              an entity, with its offsets and its words
    E1    Sign:T1                         an event, with the entity that is its trigger
    A1    POLARITY E1 NEG                 an attribute (also M), whose value may be missing
    R1    Has_negation Arg1:T1 Arg2:T2    a relation
"""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from ..types import ATTRIBUTES, NEGATED, Row
from .folders import Folder
from .limits import MAX_NOTE_CHARS, MAX_ROW_CHARS
from .rows import BadRow, check_row
from .sources import split_lines

# A line of one of the kinds above. Other lines, such as annotators' notes, are ignored.
_ANNOTATION = re.compile(r"(?P<id>[TEAMR]\d+)\s+(?P<rest>.*)")
# A flag is an attribute that holds unless it has one of the `_FALSE_VALUES`.
_NEGATION_FLAGS = {"negation", "negated", "neg"}
_FALSE_VALUES = {"false", "no", "0", "affirmed"}
# The attribute of ours that each other flag sets.
_OTHER_FLAGS = {name: name for name in ATTRIBUTES if name != NEGATED} | {"speculation": "uncertain"}
# One of these attributes negates an entity if it has one of the `_NEGATING_VALUES`.
_POLARITY_NAMES = {"polarity", "assertion", "status", "certainty"}
_NEGATING_VALUES = {"neg", "negated", "negative", "absent"}
# The values of `Assertion` that stand for each attribute of ours. An assertion names the first of
# these attributes that holds, so it also says that the ones before it do not hold.
_ASSERTION_VALUES = {
    "family": {"family", "associated_with_someone_else", "someone_else", "not_patient"},
    "hypothetical": {"hypothetical"},
    "uncertain": {"possible", "probable", "uncertain"},
    "negated": _NEGATING_VALUES,
    "historical": {"historical"},
}


class Entity(NamedTuple):
    """A text-bound annotation. One that is in several pieces runs from its first to its last.

    label: Its type, such as "Sign".
    start: Where it starts, in characters.
    end: Where its last piece ends.
    first_piece_end: Where its first piece ends.
    """

    label: str
    start: int
    end: int
    first_piece_end: int


class _QuotedWords(NamedTuple):
    """The words of an entity's first piece, as a line of the `.ann` file quotes them."""

    line_number: int
    start: int
    words: str


@dataclass
class Standoff:
    """One annotated document.

    text: The text that the offsets index.
    entities: The entities by their ids, such as "T1".
    attributes: The name and value of each attribute, by the id of its entity. An attribute of an
        event is listed under the event's trigger.
    relations: The name of each relation, and the ids of its two arguments.
    """

    text: str
    entities: dict[str, Entity] = field(default_factory=dict)
    attributes: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    relations: list[tuple[str, str, str]] = field(default_factory=list)

    def negation_cues(self) -> dict[str, Entity]:
        """Find the entities that a `Has_negation` relation reaches, directly or by a Scope.

        RETURNS: The cue of each such entity, by the entity's id.
        """
        direct_cues = {}
        for name, target_id, cue_id in self.relations:
            if name == "Has_negation" and target_id in self.entities and cue_id in self.entities:
                direct_cues[target_id] = self.entities[cue_id]
        scope_cues = {}
        for target_id, cue in direct_cues.items():
            scope = self.entities[target_id]
            if scope.label != "Scope":
                continue
            for entity_id, entity in self.entities.items():
                if scope.start <= entity.start and entity.first_piece_end <= scope.end:
                    scope_cues[entity_id] = cue
        return scope_cues | direct_cues

    def in_order(self) -> list[tuple[str, Entity]]:
        """List each entity after its id, in the order of the text."""

        def offsets(item: tuple[str, Entity]) -> tuple[int, int]:
            _, entity = item
            return entity.start, entity.end

        return sorted(self.entities.items(), key=offsets)


def is_brat(name: str) -> bool:
    """Whether a file is brat's annotations, going by its extension.

    name: The file's name or path.
    """
    return name.lower().endswith(".ann")


def read_brat(folder: Folder, member: str, note_id: str) -> Row | BadRow:
    """Read a document as a row, in which each entity other than a cue or a scope is a mention.

    folder: The folder or archive that has the `.ann` file and its `.txt` file.
    member: The path of the `.ann` file, relative to the folder.
    note_id: The id to give the row.
    """
    try:
        document = read_standoff(folder, member)
    except InputError as error:
        return BadRow(error)
    cues = document.negation_cues()
    spans = []
    for entity_id, entity in document.in_order():
        if entity.label in ("Negation", "Scope"):
            continue
        attributes = [
            (name.lower(), value.lower()) for name, value in document.attributes[entity_id]
        ]
        negated = entity_id in cues or any(_negates(name, value) for name, value in attributes)
        span = span_of(entity, negated, cues.get(entity_id))
        span.update(_labels(attributes))
        span["negated"] = negated  # this overrides what an assertion implies
        spans.append(span)
    row = {"id": note_id, "text": document.text, "spans": spans}
    return check_row(row, f"{folder.path}/{member}", None)


def span_of(entity: Entity, negated: bool, cue: Entity | None = None) -> Row:
    """Make the span of a mention row from an entity.

    entity: The mention.
    negated: The mention's label.
    cue: The entity that negates the mention, if one is annotated.
    """
    span: Row = {"start": entity.start, "end": entity.end, "label": entity.label}
    span["negated"] = negated
    if cue:
        span["cue"] = {"start": cue.start, "end": cue.end}
    return span


def _negates(name: str, value: str) -> bool:
    """Whether an attribute, given in lower case, negates its entity."""
    if name in _NEGATION_FLAGS:
        return value not in _FALSE_VALUES
    return name in _POLARITY_NAMES and value in _NEGATING_VALUES


def _labels(attributes: list[tuple[str, str]]) -> dict[str, bool]:
    """The labels that an entity's attributes, given in lower case, imply. Flags have priority."""
    labels = {}
    for name, value in attributes:
        if name == "assertion":
            labels.update(_assertion_labels(value))
    for name, value in attributes:
        if name in _OTHER_FLAGS:
            labels[_OTHER_FLAGS[name]] = value not in _FALSE_VALUES
    return labels


def _assertion_labels(value: str) -> dict[str, bool]:
    # In i2b2's scheme, "present" includes the past, so it leaves `historical` unlabelled.
    if value == "present":
        return {"family": False, "hypothetical": False, "uncertain": False}
    labels = {}
    for attribute, values in _ASSERTION_VALUES.items():
        labels[attribute] = value in values
        if labels[attribute]:
            return labels
    return {}


def read_standoff(folder: Folder, member: str, ignore: Container[str] = ()) -> Standoff:
    """Parse a `.ann` file, and check its offsets against the words that it quotes.

    folder: The folder or archive that has the `.ann` file and its `.txt` file.
    member: The path of the `.ann` file, relative to the folder.
    ignore: The labels of entities that are to be neither checked nor kept.
    """
    with folder.open(member) as file:
        annotations = file.read(MAX_ROW_CHARS)
        source = file.name
    stem = member[: -len(".ann")]
    text_member = f"{stem}.TXT" if folder.holds(f"{stem}.TXT") else f"{stem}.txt"
    with folder.open(text_member) as file:
        document = Standoff(file.read(MAX_NOTE_CHARS))
    quotes = _add_annotations(document, annotations, ignore, source)
    document.text = _text_that_fits(document.text, quotes, source)
    return document


def _add_annotations(
    document: Standoff, annotations: str, ignore: Container[str], source: str
) -> list[_QuotedWords]:
    """Add the lines of a `.ann` file to a document, and return the words that they quote."""
    quotes = []
    triggers: dict[str, str] = {}
    attributes: list[tuple[str, str, str]] = []
    for number, line in enumerate(split_lines(annotations), 1):
        annotation = _ANNOTATION.fullmatch(line)
        if not annotation:
            continue
        annotation_id = annotation["id"]
        body, _, quoted = annotation["rest"].partition("\t")
        try:
            name, *arguments = body.replace(";", " ").split()  # ";" parts the pieces of an entity
            if annotation_id.startswith("T"):
                if name in ignore:
                    continue
                offsets = [int(argument) for argument in arguments]
                first_start, first_end = offsets[:2]
                entity = Entity(name, min(offsets), max(offsets), first_piece_end=first_end)
                document.entities[annotation_id] = entity
                quotes.append(_QuotedWords(number, first_start, quoted[: first_end - first_start]))
            elif annotation_id.startswith("E"):
                triggers[annotation_id] = _id_after_role(name)
            elif annotation_id.startswith("R"):
                first_id, second_id = map(_id_after_role, arguments)
                document.relations.append((name, first_id, second_id))
            else:
                target_id, *value_words = arguments
                attributes.append((target_id, name, " ".join(value_words)))
        except (ValueError, IndexError):
            fix = "Write it as brat does, such as T1<TAB>Symptom 7 12<TAB>fever."
            raise InputError(source, f"line {number}", "this is not an annotation", fix) from None
    # Attributes are added last, since one may come before the event that it is about.
    for target_id, name, value in attributes:
        entity_id = triggers.get(target_id, target_id)
        document.attributes[entity_id].append((name, value))
    return quotes


def _id_after_role(argument: str) -> str:
    """The "T1" of "Arg1:T1"."""
    return argument.split(":")[1]


def _text_that_fits(text: str, quotes: list[_QuotedWords], source: str) -> str:
    """Find the line ends with which the offsets are right. Copying a file can change its own."""
    with_lf = text.replace("\r\n", "\n")
    with_crlf = with_lf.replace("\n", "\r\n")
    for candidate in (text, with_lf, with_crlf):
        if all(_is_found(quote, candidate) for quote in quotes):
            return candidate
    first_miss = next(quote for quote in quotes if not _is_found(quote, text))
    problem = "the offsets do not point at the quoted words"
    fix = "Use the .txt file that was annotated, unchanged."
    raise InputError(source, f"line {first_miss.line_number}", problem, fix)


def _is_found(quote: _QuotedWords, text: str) -> bool:
    return text[quote.start : quote.start + len(quote.words)].split() == quote.words.split()
