"""Find cues in a text's characters, so that no tokenizer can hide one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..lang import LanguageData
from ..lang.spelling import plain
from ..types import NEGATED
from .entries import Entry
from .phrases import PhraseTrie

_ALPHANUMERIC = r"[^\W_]"
# The hyphen of "ruled-out", which counts as a space. The hyphen of "HIV-ve" is a minus sign.
_JOINING_HYPHEN = rf"(?<={_ALPHANUMERIC})-(?!%after_minus%\b){_ALPHANUMERIC}"
# A word or one symbol: "w/o" has the atoms "w", "/" and "o".
_ATOM = rf"{_ALPHANUMERIC}+|(?!{_JOINING_HYPHEN})\S"
# A Unicode minus sign or an en dash in place of the hyphen of "-ve".
_UNICODE_MINUS = r"[−–](?=%after_minus%\b)"

# These two search the source of an entry's regular expression.
_NON_ASCII = r"[^\x00-\x7f]"
# The "é" of /négatif/, but not either end of a range such as [à-ÿ].
_ACCENTED_LETTER = re.compile(rf"(?<!{_NON_ASCII}-){_NON_ASCII}(?!-{_NON_ASCII})")
# An escape that may stand for a capital, such as \x41, or a letter outside a to z that is not part
# of an escape: the "N" of /No/, but not the "S" of /\S/.
_MAY_BE_CAPITAL = re.compile(r"\\[xuUN0-7]|(?<!\\)[^\W_a-z\d]")


class Cue(NamedTuple):
    """A cue that was found in a text.

    start: The offset of the cue's first character.
    end: The offset after the cue's last character.
    label: How the cue acts, such as "PREN" for one that negates what follows. See `LABELS`.
    custom: Whether the cue is a user's, which the language's own lexicon lacks or labels otherwise.
    attribute: The attribute that it is a cue for.
    """

    start: int
    end: int
    label: str
    custom: bool = False
    attribute: str = NEGATED


# These are plain tuples, for speed.
# The last three fields of a `Cue`: its label, whether it is custom, and its attribute.
_CueKind = tuple[str, bool, str]
# The start, the end and the kind of a match, which may yet lose to one that overlaps it.
_CueMatch = tuple[int, int, _CueKind]
# A phrase, as its atoms in plain spelling.
_Atoms = tuple[str, ...]


class CueMatcher:
    """Finds the cues that some entries describe: phrases with a trie, and regexes one by one.

    built_in: The language's own cue entries.
    custom: The user's cue entries. For the same phrase and attribute, the user's label wins.
    language: The language whose word forms the entries use.
    use_built_in: Whether to find the built-in cues. If not, they only tell which cues are custom.
    """

    def __init__(
        self,
        built_in: list[Entry],
        custom: list[Entry],
        language: LanguageData,
        *,
        use_built_in: bool,
    ) -> None:
        self._language = language
        self._atom = language.pattern(_ATOM)
        self._unicode_minus = language.pattern(_UNICODE_MINUS)

        built_in_labels = self._phrase_labels(built_in)
        labels = self._phrase_labels(custom)
        entries = custom
        if use_built_in:
            labels = built_in_labels | labels
            entries = built_in + custom

        # One phrase may be a cue for several attributes, as "unlikely" is.
        kinds_by_phrase: dict[_Atoms, list[_CueKind]] = {}
        for (atoms, attribute), label in labels.items():
            is_custom = built_in_labels.get((atoms, attribute)) != label
            kinds_by_phrase.setdefault(atoms, []).append((label, is_custom, attribute))
        self._trie = PhraseTrie(self._atom, kinds_by_phrase.items())

        self._regexes: list[tuple[re.Pattern[str], _CueKind]] = []
        for entry in entries:
            if entry.regex:
                is_custom = entry not in built_in
                kind = (entry.label, is_custom, entry.attribute)
                self._regexes.append((_compile_for_plain_text(entry.regex), kind))

    def find(self, text: str, offset: int) -> list[Cue]:
        """Find the cues in a text.

        text: The text as it was written, which may be a part of a note.
        offset: Where the text starts in its note. It is added to each cue's start and end.
        RETURNS: The cues in order. The cues of one attribute do not overlap.
        """
        plain_text = plain(text)
        searched = self._with_ascii_minus(plain_text.text)
        matches: list[_CueMatch] = []
        for regex, kind in self._regexes:
            # Most regexes match nothing, and one search is the quickest way to learn that.
            if regex.search(searched):
                matches += _regex_matches(regex, searched, kind)
        for start, end, kinds in self._trie.matches(searched):
            for kind in kinds:
                matches.append((start, end, kind))
        if len(matches) > 1:
            matches = _without_overlaps(matches, len(searched))
        if plain_text.changes:
            matches = [(*plain_text.original(start, end), kind) for start, end, kind in matches]
        return [Cue(start + offset, end + offset, *kind) for start, end, kind in matches]

    def _phrase_labels(self, entries: list[Entry]) -> dict[tuple[_Atoms, str], str]:
        """Give the label for each phrase and attribute. A later entry overrides an earlier one."""
        labels = {}
        for entry in entries:
            for phrase in entry.phrases(self._language):
                atoms = tuple(self._atom.findall(self._with_ascii_minus(plain(phrase).text)))
                labels[atoms, entry.attribute] = entry.label
        return labels

    def _with_ascii_minus(self, text: str) -> str:
        return text if text.isascii() else self._unicode_minus.sub("-", text)


def _compile_for_plain_text(regex: str) -> re.Pattern[str]:
    """Compile an entry's regular expression so that it matches text in plain spelling."""
    regex = _ACCENTED_LETTER.sub(lambda letter: plain(letter[0]).text, regex)
    # The text is in lower case already, and ignoring case is slow, so do it only where needed.
    if _MAY_BE_CAPITAL.search(regex):
        return re.compile(regex, re.IGNORECASE)
    return re.compile(regex)


def _regex_matches(regex: re.Pattern[str], text: str, kind: _CueKind) -> Iterator[_CueMatch]:
    for match in regex.finditer(text):
        start, end = match.span(_cue_group(match))
        if start < end:
            yield start, end, kind


def _cue_group(match: re.Match[str]) -> int:
    """Give the number of the first group that matched any text, or else 0 for the whole match."""
    for number, text in enumerate(match.groups(), 1):
        if text:
            return number
    return 0


def _without_overlaps(matches: list[_CueMatch], text_length: int) -> list[_CueMatch]:
    """Where matches for one attribute overlap, keep the best. Give those kept in text order."""
    # For each attribute, one byte for each character, which is 1 where a kept match covers it.
    covered_by_attribute: dict[str, bytearray] = {}
    kept = []
    for match in sorted(matches, key=_best_first):
        start, end, (_, _, attribute) = match
        covered = covered_by_attribute.get(attribute)
        if covered is None:
            covered = covered_by_attribute[attribute] = bytearray(text_length)
        is_free = covered.find(1, start, end) == -1
        if is_free:
            covered[start:end] = b"\1" * (end - start)
            kept.append(match)
    return sorted(kept)


def _best_first(match: _CueMatch) -> tuple[bool, int, bool]:
    """A sort key: a user's pseudo-cue comes first, then the longest, and then any pseudo-cue.

    In a tie a regex beats a phrase, because the regexes are tried first and sorting is stable.
    """
    start, end, (label, is_custom, _) = match
    is_pseudo = label == "PSEUDO"
    length = end - start
    return not (is_custom and is_pseudo), -length, not is_pseudo
