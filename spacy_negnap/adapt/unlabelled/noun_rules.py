"""Label the nouns of a sentence by rule: the paper's, or one that follows scopes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from spacy.tokens import Doc, Token

from ...lang import LanguageData
from ...lang.spelling import lower
from ...lexicon import NEGATING_LABELS, Lexicon

_REACH = 3
_CLAUSE_MARKS = frozenset(";:.()")


@cache
def _words(language: LanguageData, *names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in language.words(name))


def knows_scopes(language: LanguageData) -> bool:
    """Whether a language has the words that the rule for scopes needs."""
    return bool(language.words("clause_openers"))


class _TokenCue(NamedTuple):
    start: int
    end: int
    label: str


class Sentence:
    """Labels are by token index: True is negated, and a noun left out has no label."""

    def __init__(self, doc: Doc, nouns: Sequence[Token], lexicon: Lexicon) -> None:
        cues, self._language = lexicon.find(doc.text), lexicon.language
        spans = [doc.char_span(cue.start, cue.end, alignment_mode="expand") for cue in cues]
        self.doc, self.words = doc, [lower(token.text) for token in doc]
        self.cues = [
            _TokenCue(s.start, s.end, c.label) for s, c in zip(spans, cues, strict=True) if s
        ]
        self._in_cues = {index for cue in self.cues for index in range(cue.start, cue.end)}
        self.nouns = [token.i for token in nouns if token.i not in self._in_cues]

    def _is(self, word: str, *lists: str) -> bool:
        return word in _words(self._language, *lists)

    def _any(self, words: Iterable[str], *lists: str) -> bool:
        return not _words(self._language, *lists).isdisjoint(words)

    def _ends_clause(self, word: str) -> bool:
        is_opener = self._is(word, "clause_verbs", "subjects", "clause_openers")
        return is_opener or word in _CLAUSE_MARKS or "\n" in word

    def paper_labels(self) -> dict[int, bool]:
        """The furthest noun within three tokens of a cue is negated, unless the cue is."""
        labels: dict[int, bool] = {}
        for cue in self.cues:
            is_double = self._is_double_negative(cue)
            if cue.label not in ("PREN", "POSN") and not is_double:
                continue
            if self._points_back(cue):
                near = [i for i in self.nouns if cue.start - _REACH <= i < cue.start][:1]
            else:
                # The paper's own example counts from "without" in "without evidence of".
                has_carrier = self._any(self.words[cue.start : cue.end], "carriers")
                first = cue.start + 1 if has_carrier else cue.end
                near = [i for i in self.nouns if first <= i < first + _REACH][-1:]
            for index in near:
                labels[index] = labels.get(index, True) and not is_double
        return labels

    def _points_back(self, cue: _TokenCue) -> bool:
        is_passive = self._any(self.words[cue.start : cue.end], "excluded")
        return cue.label == "POSN" or cue.label == "PSEUDO" and is_passive

    def _is_double_negative(self, cue: _TokenCue) -> bool:
        """As in "not without pain", or in "cannot rule out", which the lexicon knows whole."""
        if cue.label == "PSEUDO":
            return self._any(self.words[cue.start : cue.end], "excluding", "excluded")
        return cue.label in ("PREN", "POSN") and any(
            other.label == "PREN" and self._only_verbs(other.end, cue.start)
            for other in self.cues
            if other.end <= cue.start and self._negates_verb(other)
        )

    def _negates_verb(self, cue: _TokenCue) -> bool:
        return self._is(self.words[cue.end - 1], "verb_negations")

    def _only_verbs(self, start: int, end: int) -> bool:
        return all(self._is(word, "links") for word in self.words[start:end])

    def scope_labels(self) -> dict[int, bool]:
        """Nouns along a cue's list or parse are negated, and those clear of any scope are not."""
        if self._any(self.words, "conditions"):
            return {}
        doubles = [cue for cue in self.cues if self._is_double_negative(cue)]
        if doubles:
            return {index: False for index, negated in self.paper_labels().items() if not negated}
        negated: set[int] = set()
        for cue in self.cues:
            if cue.label in ("PREN", "POSN"):
                negated.update(
                    self._list_after(cue) if cue.label == "PREN" else self._list_before(cue)
                )
        if self.doc.has_annotation("DEP"):
            negated |= {i for index in negated for i in self._conjuncts(index)}
        labels = dict.fromkeys(filter(self._is_clear_of_scopes, self.nouns), False)
        labels |= dict.fromkeys(sorted(negated), True)
        return {i: label for i, label in labels.items() if not self._is(self.words[i], "carriers")}

    def _list_after(self, cue: _TokenCue) -> list[int]:
        first = cue.end
        if self._negates_verb(cue):
            if not self._any(self.words[first : first + 1], "having"):
                return []
            first += 1
        items: list[list[int]] = [[]]
        separators, in_modifier, ended_by = [], False, ""
        for index in range(first, len(self.words)):
            word = self.words[index]
            if index in self._in_cues or self._ends_clause(word) or self._is(word, "causes"):
                ended_by = word
                break
            if word in (",", "/") or self._is(word, "conjunctions"):
                separators.append(word)
                items.append([])
                in_modifier = False
            elif self._is(word, "prepositions"):
                in_modifier = True
            elif index in self.nouns and not in_modifier:
                items[-1].append(index)
        # "No fever, cough persists" is no list. One that has "or", or follows "denies", is.
        ors = [n for n, word in enumerate(separators, 1) if self._is(word, "alternatives")]
        closed = max(ors, default=0)
        is_denial = self._is(self.words[cue.start], "denials")
        is_denial &= not self._is(ended_by, "clause_verbs")
        if self._is(self.words[cue.end - 1], "prefixes"):
            return items[0][:1]
        return [index for item in (items if is_denial else items[: closed + 1]) for index in item]

    def _list_before(self, cue: _TokenCue) -> list[int]:
        found: list[int] = []
        in_list = False
        for index in reversed(range(cue.start)):
            word = self.words[index]
            if self._is(word, "prepositions", "possessives"):
                return []
            in_list |= self._is(word, "conjunctions")
            is_link = not found and (word == ":" or self._is(word, "clause_verbs", "links"))
            stops = self._ends_clause(word) or word == "," and not in_list
            if index in self._in_cues or stops and not is_link:
                break
            found += [index] * (index in self.nouns)
        # "The culture was negative" does not say that there was no culture.
        return [] if self._is(self.words[cue.end - 1], "outcomes") else found

    def _conjuncts(self, index: int) -> Iterator[int]:
        for token in self.doc[index].conjuncts:
            is_joined = self._any(self.words[index : token.i + 8], "alternatives")
            crosses = self._has_boundary(index, token.i)
            if token.i > index and token.i in self.nouns and is_joined and not crosses:
                yield token.i

    def _is_clear_of_scopes(self, index: int) -> bool:
        """Whether a clause boundary, or the cue's direction, parts a noun from every cue."""
        for cue in self.cues:
            if cue.label not in NEGATING_LABELS or cue.label == "SELF":
                continue
            is_before = index < cue.start
            points_away = is_before and cue.label == "PREN" and not self._negates_verb(cue)
            if points_away and any(noun >= cue.end for noun in self.nouns):
                continue
            if not self._has_boundary(*((index, cue.start) if is_before else (cue.end, index))):
                return False
        return True

    def _has_boundary(self, start: int, end: int) -> bool:
        if any(c.label in ("TERM", "SHIFT") and start <= c.start < end for c in self.cues):
            return True
        words = self.words[start:end]
        new_clause = (
            (a == "," or self._is(a, "conjunctions")) and self._is(b, "subjects")
            for a, b in pairwise(words)
        )
        return ";" in words or self._any(words, "causes") or any(new_clause)
