"""Lexicon entries, and the plain file format that holds them. docs/lexicon.md describes both."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..lang import LanguageData, load_language
from ..types import ATTRIBUTES, NEGATED

#: The labels of negation cues. Saved networks of format 1 know the first nine by their index, so
#: add a new label only at the end.
#:   PREN, POSN        Negates what follows ("no"), or what comes before ("ruled out").
#:   WEAK              May negate either side ("free").
#:   SELF              Negates only itself ("afebrile"), or the heading that it answers ("NKDA").
#:   UNTICKED, AFFIRM  An empty box; a ticked box or a plus sign.
#:   PSEUDO            Looks like a cue, and never negates ("not only").
#:   TERM              A terminator ("apart from"), which no cue reaches across. Not a listed term.
#:   SHIFT             Usually ends a scope ("but"). The model decides.
LABELS = ("PREN", "POSN", "WEAK", "SELF", "UNTICKED", "AFFIRM", "PSEUDO", "TERM", "SHIFT")
#: The labels of the cues that can negate a mention.
NEGATING_LABELS = frozenset(("PREN", "POSN", "WEAK", "SELF", "UNTICKED"))
_LABELS_OF_OTHER_ATTRIBUTES = ("PREN", "POSN", "WEAK", "PSEUDO", "TERM")
HEADING = "HEADING"
SUBHEADING = "SUBHEADING"
SECTION_KINDS = tuple(
    """chief_complaint present_illness past_history family_history social_history medications
    allergies immunizations review_of_systems examination results indication diagnoses
    problem_list differential assessment plan instructions risks procedure hospital_course
    other""".split()
)

# A title is recognized even with a wrong word in it, so that the mistake gets an error.
# "PREN", and also the mistaken "BEFORE".
_ONE_WORD_TITLE = r"[a-z]{3,}"
# "uncertain PREN" and "heading plan", and also the mistaken "heading kin".
_TITLE_WITH_KNOWN_START = rf"(?:{'|'.join(ATTRIBUTES)}|(?:sub)?heading)\s[\w\s]*"
# The mistaken "unsure PREN".
_TITLE_WITH_KNOWN_END = rf"\w+\s+(?:{'|'.join(_LABELS_OF_OTHER_ATTRIBUTES)})"
#: A line such as "[PREN]", which says what the entries below it are. Other words in brackets, such
#: as "[not done]", are a phrase.
TITLE_LINE = re.compile(
    rf"\[\s*(?P<title>{_ONE_WORD_TITLE}|{_TITLE_WITH_KNOWN_START}|{_TITLE_WITH_KNOWN_END})\s*\]",
    re.IGNORECASE,
)
# The "{y|ies}" of "den{y|ies}".
_CHOICE = re.compile(r"\{([^{}]*)\}")
# The start of the comment in "# ours" and in "shrugs off # ours". "sans #" has no comment.
_COMMENT = re.compile(r"\A#|\s#.")
# The start of the comment in "/zil+ch #1/ # ours", which is after the closing slash.
_COMMENT_AFTER_REGEX = re.compile(r"(?<=/)\s+#")
_MOST_PHRASES = 20_000


class Entry(NamedTuple):
    """One line of a lexicon file, which describes a cue or a heading.

    label: One of `LABELS` for a cue, or else HEADING or SUBHEADING.
    pattern: A phrase, which may have choices as in "den{y|ies}", or a /regex/ between slashes.
    attribute: The attribute that a cue is for. For a heading, this is a kind of section instead.
    """

    label: str
    pattern: str
    attribute: str = NEGATED

    @property
    def is_heading(self) -> bool:
        """Whether the entry is a heading or a sub-heading, and not a cue."""
        return self.label in (HEADING, SUBHEADING)

    @property
    def title(self) -> str:
        """The words in brackets above the entry in a file, such as "uncertain PREN"."""
        if self.is_heading:
            return f"{self.label.lower()} {self.attribute}"
        if self.attribute == NEGATED:
            return self.label
        return f"{self.attribute} {self.label}"

    @property
    def regex(self) -> str | None:
        """The regular expression without its slashes, or None if the entry is a phrase."""
        if len(self.pattern) > 2 and self.pattern[0] == self.pattern[-1] == "/":
            return self.pattern[1:-1]
        return None

    def phrases(self, language: LanguageData) -> Iterator[str]:
        """Spell out every phrase that the entry stands for, in lower case. A regex has none.

        language: The language that gives the forms of words such as "be".
        """
        if self.regex:
            return
        for chosen in _expand_choices(self.pattern.lower().replace("’", "'")):
            for word, forms in language.forms.items():
                if word in chosen:
                    chosen = re.sub(rf"\b{word}\b", "{" + forms + "}", chosen)
            for phrase in _expand_choices(chosen):
                yield phrase
                # "don't" is also typed "dont". But the French "n'" must not match a lone "n".
                if "'" in phrase and len(phrase) > 2:
                    yield phrase.replace("'", "")


def _expand_choices(pattern: str) -> Iterator[str]:
    """Turn "den{y|ies} any" into "deny any" and "denies any"."""
    if "{" not in pattern:
        return iter([pattern])
    # Splitting gives fixed text at the even indices, and the insides of braces at the odd ones.
    parts = _CHOICE.split(pattern)
    options = [part.split("|") if index % 2 else [part] for index, part in enumerate(parts)]
    return map("".join, product(*options))


def parse_entries(lines: Iterable[str], source: str | Path, *, check: bool = True) -> list[Entry]:
    """Read the lines of a lexicon file.

    lines: All the file's lines, with its titles and comments.
    source: The file's name, for error messages.
    check: Whether to refuse a bad pattern. This takes time, and trusted files can skip it.
    """
    entries: list[Entry] = []
    labels_and_attributes = None
    for number, line in enumerate(map(without_comment, lines), 1):
        if not line:
            continue
        place = f"line {number}"
        if title_line := TITLE_LINE.fullmatch(line):
            labels_and_attributes = _read_title(title_line["title"], source, place)
            continue
        if labels_and_attributes is None:
            fix = "Put a line such as [PREN] above it."
            raise InputError(source, place, "the entry has no label", fix)
        pattern = line.replace(r"\#", "#")
        for label, attribute in labels_and_attributes:
            entries.append(Entry(label, pattern, attribute))
        if check:
            _check_pattern(entries[-1], source, place)
    return entries


def checked_entries(title: str, pattern: str, source: str | Path, place: str) -> list[Entry]:
    """Make entries from a title and a pattern that do not come from a file in our format.

    title: What would stand in brackets in a file, such as "PREN" or "heading plan".
    pattern: A phrase or a /regex/. Its line breaks become spaces.
    source: The name of the file or setting, for error messages.
    place: Where the pattern is in the source, for error messages.
    RETURNS: One entry, or one for each kind of section that a heading's title names.
    """
    pattern = " ".join(pattern.splitlines()).strip()
    labels_and_attributes = _read_title(title, source, place)
    entries = [Entry(label, pattern, attribute) for label, attribute in labels_and_attributes]
    _check_pattern(entries[0], source, place)
    return entries


def without_comment(line: str) -> str:
    """Remove a line's comment and the spaces at its ends.

    line: A line of a lexicon file. A "#" that ends a phrase, or is inside a /regex/, is kept.
    """
    line = line.strip()
    comment_start = _COMMENT_AFTER_REGEX if line.startswith("/") else _COMMENT
    if comment := comment_start.search(line):
        return line[: comment.start()].rstrip()
    return line


def _read_title(title: str, source: str | Path, place: str) -> list[tuple[str, str]]:
    """Give the label and the attribute that a title such as "uncertain PREN" stands for.

    A heading's title may name several kinds of section, and then gives a pair for each kind.
    """

    def look_up(word: str, names: tuple[str, ...], description: str) -> str:
        for name in names:
            if name.lower() == word.lower():
                return name
        fix = f"Use one of {', '.join(names)}."
        raise InputError(source, place, f"{word!r} is not {description}", fix)

    # A missing word is looked up as "", which gives the error that lists the right words.
    first_word, *other_words = title.split() or [""]
    if first_word.upper() in (HEADING, SUBHEADING):
        label = first_word.upper()
        kinds = other_words or [""]
        return [(label, look_up(kind, SECTION_KINDS, "a kind of section")) for kind in kinds]
    if not other_words:
        return [(look_up(first_word, LABELS, "a cue label"), NEGATED)]
    attribute = look_up(first_word, ATTRIBUTES, "an attribute")
    labels = LABELS if attribute == NEGATED else _LABELS_OF_OTHER_ATTRIBUTES
    return [(look_up(" ".join(other_words), labels, "a cue label"), attribute)]


def _check_pattern(entry: Entry, source: str | Path, place: str) -> None:
    if entry.regex is not None:
        try:
            re.compile(entry.regex)
        except re.error as error:
            problem = f"the pattern is not a regular expression ({error})"
            raise InputError(source, place, problem, "Correct it, or remove its slashes.") from None
        return
    outside_choices = _CHOICE.sub("", entry.pattern)
    if not entry.pattern or "{" in outside_choices or "}" in outside_choices:
        problem = "the entry is empty, or its braces do not pair up"
        raise InputError(source, place, problem, "Write a phrase such as den{y|ies} any.")
    # Stop counting at the limit, because a few choices can multiply to billions of phrases.
    for index, _ in enumerate(entry.phrases(load_language())):
        if index > _MOST_PHRASES:
            problem = f"the entry has more than {_MOST_PHRASES:,} wordings"
            raise InputError(source, place, problem, "Split it, or write it as a /regex/.")


def format_entries(entries: Iterable[Entry]) -> str:
    """Write entries as the text of a lexicon file, which `parse_entries` reads back.

    entries: The entries. They keep their order, so a title may be written more than once.
    """
    blocks = []
    for title, group in groupby(entries, key=lambda entry: entry.title):
        lines = [f"[{title}]", *(_escaped(entry.pattern) for entry in group)]
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


def _escaped(pattern: str) -> str:
    """Write a pattern so that it is not read back as a title or a comment."""
    if TITLE_LINE.fullmatch(pattern):
        return "{}" + pattern  # An empty choice does not change what the pattern matches.
    return pattern.replace("#", r"\#")
