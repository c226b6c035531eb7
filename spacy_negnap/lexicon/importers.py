"""Read lexicons in our format and in those of NegEx, Weng et al., medspaCy and negspacy."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..formats.line_records import split_line
from ..formats.sources import read_text, split_lines
from .entries import TITLE_LINE, Entry, checked_entries, parse_entries, without_comment

# The start of a JSON object, or of a list of objects. Our own format also starts with a bracket,
# as in "[PREN]", and so may a phrase, as in "{no|not} any".
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*\{)')

# The tags of NegEx and of Weng et al., with our title for each.
_NEGATION_TAGS = {"PREN": "PREN", "POST": "POSN", "POSN": "POSN", "PSEU": "PSEUDO", "CONJ": "TERM"}
_UNCERTAINTY_TAGS = {"PREP": "uncertain PREN", "POSP": "uncertain POSN"}
_TAGS = _NEGATION_TAGS | _UNCERTAINTY_TAGS
# The "[PREN]" of the NegEx line "denies\t\t[PREN]".
_NEGEX_TAG = re.compile(r"\[([A-Za-z]{4})\]")
_NEGEX_DELIMITER = re.compile(r"[\t;,]")
_TABLE_DELIMITERS = "\t,;|"
_LINES_SEARCHED_FOR_HEADER = 20

# The categories and directions of medspaCy's ConText rules, with our attribute or label for each.
_CONTEXT_CATEGORIES = {
    "NEGATED_EXISTENCE": "negated",
    "POSSIBLE_EXISTENCE": "uncertain",
    "HYPOTHETICAL": "hypothetical",
    "HISTORICAL": "historical",
    "FAMILY": "family",
}
_CONTEXT_DIRECTIONS = {
    "FORWARD": "PREN",
    "BACKWARD": "POSN",
    "BIDIRECTIONAL": "WEAK",
    "TERMINATE": "TERM",
    "PSEUDO": "PSEUDO",
}
_CONTEXT_LIMITS = ("max_scope", "max_targets", "allowed_types", "excluded_types", "terminated_by")

# The keys of a negspacy termset, with our label for each.
_NEGSPACY_KEYS = {
    "preceding_negations": "PREN",
    "following_negations": "POSN",
    "pseudo_negations": "PSEUDO",
    "termination": "TERM",
}

_TWO_WAY_LOSS = "a two-way cue became WEAK, which leaves the decision to the model"


@dataclass
class ImportedLexicon:
    """The entries that were read from one source, and what could not be carried over.

    source: The name of the file or setting, for messages.
    entries: The entries, in the source's order.
    losses: For each reason that something was lost, the places where it was, such as "line 6".
    """

    source: str
    entries: list[Entry] = field(default_factory=list)
    losses: dict[str, list[str]] = field(default_factory=dict)

    def add(self, title: str, pattern: str, place: str) -> None:
        """Add an entry, or raise an InputError if the title or the pattern is bad.

        title: The entry's title in our format, such as "uncertain PREN".
        pattern: A phrase or a /regex/.
        place: Where the entry is in the source.
        """
        self.entries += checked_entries(title, pattern, self.source, place)

    def add_loss(self, reason: str, place: str) -> None:
        """Record that something in the source was left out or changed.

        reason: What was lost and why, in words for the user.
        place: Where it is in the source.
        """
        self.losses.setdefault(reason, []).append(place)

    def report(self, most_places: int | None = 5) -> str:
        """Describe the import for the user: the number of entries, and a line for each reason.

        most_places: How many places to list for each reason. None lists them all.
        """
        lines = [f"{self.source}: {len(self.entries)} entries imported."]
        for reason, places in self.losses.items():
            shown = places[:most_places]
            more = ", ..." if len(shown) < len(places) else ""
            lines.append(f"  {len(places)} x {reason} ({', '.join(shown)}{more})")
        return "\n".join(lines)


def import_lexicon(source: str | Path | Mapping[str, Any]) -> ImportedLexicon:
    """Read a lexicon in any known format. A file's format is told from its content.

    source: A file's path, or a dict of phrases whose keys are our titles or negspacy's keys.
    """
    if isinstance(source, Mapping):
        imported = ImportedLexicon("the `lexicon` setting")
        _read_json(source, imported)
        return imported
    if not Path(source).is_file():
        raise InputError(source, None, "there is no such lexicon file", "Check the path.")
    text = read_text(Path(source))
    lines = split_lines(text.replace("\0", ""))
    imported = ImportedLexicon(str(source))
    if _JSON_START.match(text):
        _read_json(_parse_json(text, source), imported)
    elif header := _find_table_header(lines):
        _read_table(lines, header, imported)
    elif _is_negex(lines):
        _read_negex(lines, imported)
    else:
        imported.entries = parse_entries(lines, source)
    if not imported.entries and not imported.losses:
        raise InputError(source, None, "it holds no cues", "Add [PREN] and a cue on each line.")
    return imported


# NegEx's triggers: a phrase and a [TAG] on each line.


def _is_negex(lines: list[str]) -> bool:
    lines = [without_comment(line) for line in lines]
    if any(TITLE_LINE.fullmatch(line) for line in lines):
        return False
    return any(_tag_and_phrase(line) for line in lines)


def _read_negex(lines: list[str], imported: ImportedLexicon) -> None:
    for number, line in enumerate(map(without_comment, lines), 1):
        if not line.strip(',;"\t'):
            continue
        place = f"line {number}"
        if trigger := _tag_and_phrase(line):
            tag, phrase = trigger
            _add_tagged_phrase(tag, phrase, place, imported)
        else:
            imported.add_loss("the line lacks a phrase or a [TAG]: left out", place)


def _tag_and_phrase(line: str) -> tuple[str, str] | None:
    """Read a NegEx line, also after a spreadsheet has quoted or moved its cells."""
    tag = _NEGEX_TAG.search(line)
    if not tag:
        return None
    for cell in _NEGEX_DELIMITER.split(_NEGEX_TAG.sub("", line)):
        if phrase := cell.strip(' "'):
            return tag[1].upper(), phrase
    return None


def _add_tagged_phrase(tag: str, phrase: str, place: str, imported: ImportedLexicon) -> None:
    if tag in _TAGS:
        imported.add(_TAGS[tag], phrase, place)
    else:
        imported.add_loss(f"the tag {tag!r} is unknown: left out", place)


# The table of Weng et al.: the phrase is in the column ITEM, and its tag in the column NEG.


class _TableHeader(NamedTuple):
    line_number: int
    delimiter: str
    column_names: list[str]


def _find_table_header(lines: list[str]) -> _TableHeader | None:
    for number, line in enumerate(lines[:_LINES_SEARCHED_FOR_HEADER], 1):
        for delimiter in _TABLE_DELIMITERS:
            column_names = _cells(line.upper(), delimiter)
            if "ITEM" in column_names and "NEG" in column_names:
                return _TableHeader(number, delimiter, column_names)
    return None


def _read_table(lines: list[str], header: _TableHeader, imported: ImportedLexicon) -> None:
    for number, line in enumerate(lines[header.line_number :], header.line_number + 1):
        row = dict(zip(header.column_names, _cells(line, header.delimiter), strict=False))
        if not any(row.values()):
            continue
        place = f"line {number}"
        phrase = row.get("ITEM")
        tag = row.get("NEG", "").upper()
        is_two_way = any(cell.lower() == "bidirectional" for cell in row.values())
        if not phrase or not tag:
            imported.add_loss("the row has no ITEM or no NEG: left out", place)
        elif tag in _NEGATION_TAGS and is_two_way:
            imported.add("WEAK", phrase, place)
            imported.add_loss(_TWO_WAY_LOSS, place)
        else:
            _add_tagged_phrase(tag, phrase, place, imported)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in split_line(line, delimiter)]


# JSON: medspaCy's ConText rules, or lists of phrases under our titles or negspacy's keys.


def _parse_json(text: str, source: str | Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON ({error.msg})"
        raise InputError(source, f"line {error.lineno}", problem, "Correct it.") from None


def _read_json(content: Any, imported: ImportedLexicon) -> None:
    rules = content.get("context_rules") if isinstance(content, Mapping) else content
    if isinstance(rules, list):
        for number, rule in enumerate(rules, 1):
            _read_context_rule(rule, f"rule {number}", imported)
    else:
        _read_phrase_lists(content, imported)


def _read_phrase_lists(phrases_by_key: Mapping[str, Any], imported: ImportedLexicon) -> None:
    for key, phrases in phrases_by_key.items():
        place = f"key {key!r}"
        is_list = isinstance(phrases, list | tuple)
        if not is_list or not all(isinstance(phrase, str) for phrase in phrases):
            fix = 'Write it as {"PREN": ["no", "denies"]}.'
            raise InputError(imported.source, place, "this is not a list of phrases", fix)
        for phrase in phrases:
            imported.add(_NEGSPACY_KEYS.get(key, key), phrase, place)


def _read_context_rule(rule: Any, place: str, imported: ImportedLexicon) -> None:
    if not isinstance(rule, Mapping) or "literal" not in rule or "category" not in rule:
        problem = "a ConText rule needs `literal` and `category`"
        raise InputError(imported.source, place, problem, "Add them, or remove the rule.")
    attribute = _CONTEXT_CATEGORIES.get(str(rule["category"]).upper())
    if attribute is None:
        imported.add_loss(f"the category {rule['category']} is unknown: left out", place)
        return
    direction = rule.get("direction") or "BIDIRECTIONAL"
    label = _CONTEXT_DIRECTIONS.get(str(direction).upper())
    if label is None:
        imported.add_loss(f"the direction {direction!r} is unknown: left out", place)
        return
    pattern = _context_pattern(rule, place, imported)
    if label == "WEAK":
        imported.add_loss(_TWO_WAY_LOSS, place)
    if any(rule.get(limit) for limit in _CONTEXT_LIMITS):
        imported.add_loss("limits on scope or entity type are not kept", place)
    imported.add(f"{attribute} {label}", pattern, place)


def _context_pattern(rule: Mapping[str, Any], place: str, imported: ImportedLexicon) -> str:
    """Give a ConText rule's regex, token pattern or literal as a pattern in our format."""
    pattern = rule.get("pattern")
    if isinstance(pattern, str):
        # The lookarounds keep the regex from starting or ending inside a word.
        return rf"/(?<!\w)({pattern})(?!\w)/"
    if pattern:
        is_list = isinstance(pattern, list | tuple)
        if not is_list or not all(isinstance(token, Mapping) for token in pattern):
            problem = "`pattern` is neither a regular expression nor a list of tokens"
            fix = 'Write it as "denie[sd]" or [{"LOWER": "denies"}].'
            raise InputError(imported.source, place, problem, fix)
        if phrase := _token_pattern_as_phrase(pattern):
            return phrase
        reason = "the token pattern needs more than words: only its literal is kept"
        imported.add_loss(reason, place)
    if not isinstance(rule["literal"], str):
        fix = 'Write it as a phrase in quotes, such as "denies".'
        raise InputError(imported.source, place, "`literal` is not text", fix)
    return rule["literal"]


def _token_pattern_as_phrase(tokens: Sequence[Mapping[str, Any]]) -> str | None:
    """Write a spaCy token pattern as a phrase with choices, or give None if that is impossible."""
    parts = []
    for token in tokens:
        choices = _token_choices(token)
        if choices is None:
            return None
        parts.append(choices[0] if len(choices) == 1 else "{" + "|".join(choices) + "}")
    return "".join(parts)


def _token_choices(token: Mapping[str, Any]) -> list[str] | None:
    """List the texts that one token of a pattern matches, each with any space before it.

    RETURNS: None if the token tests more than its text, or may be repeated.
    """
    conditions = {key.upper(): value for key, value in token.items()}
    operator = conditions.pop("OP", "1")
    if operator not in ("1", "?") or len(conditions) != 1:
        return None
    token_attribute, value = conditions.popitem()
    if token_attribute not in ("LOWER", "TEXT", "ORTH"):
        return None
    uses_in_operator = isinstance(value, dict) and list(value) == ["IN"]
    words = value["IN"] if uses_in_operator else [value]
    is_collection = isinstance(words, list | tuple | set)
    if not is_collection or not all(isinstance(word, str) for word in words):
        return None
    # spaCy makes a token of "n't", which has no space before it in the text.
    choices = [word if word.startswith(("n't", "'")) else f" {word}" for word in words]
    if operator == "?":
        choices.append("")
    return choices
