"""Label the nouns of a sentence by rule: the paper's, or one that follows scopes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Token

from ..lexicon import NEGATING_LABELS, Cue

_REACH = 3
_SEPARATORS = frozenset(", / or nor and".split())
_VERBS = frozenset(
    "is are was were has have had does did will can shows show seems appears".split()
)
_SUBJECTS = frozenset("he she it they we i there patient this".split())
_CLAUSE_WORDS = _VERBS | _SUBJECTS | set("; : . ( ) which that who when while since if so".split())
_PREPOSITIONS = frozenset(
    "in on at with to for from by during after before over within about as into than".split()
)
_CAUSES = frozenset("because due secondary despite".split())
# These negate a verb, and so its object only if the verb is one of having or finding.
_VERB_CUES = frozenset("not n't nt never cannot to longer".split())
_HAVING = frozenset(
    """have had has show shown reveal revealed demonstrate demonstrated see identify find report
    reported experience experienced notice noticed develop developed complain""".split()
)
_CONDITIONS = frozenset("if unless whether should until".split())
# "No evidence of X" says nothing of evidence.
_CARRIERS = frozenset("evidence history sign signs patient complaints episodes".split())


class _TokenCue(NamedTuple):
    start: int
    end: int
    label: str


class Sentence:
    """Labels are by token index: True is negated, and a noun left out has no label."""

    def __init__(self, doc: Doc, nouns: Sequence[Token], cues: Sequence[Cue]) -> None:
        spans = [doc.char_span(cue.start, cue.end, alignment_mode="expand") for cue in cues]
        self.doc, self.words = doc, [token.lower_ for token in doc]
        self.cues = [
            _TokenCue(s.start, s.end, c.label) for s, c in zip(spans, cues, strict=True) if s
        ]
        self._in_cues = {index for cue in self.cues for index in range(cue.start, cue.end)}
        self.nouns = [token.i for token in nouns if token.i not in self._in_cues]

    @property
    def has_cue(self) -> bool:
        return any(cue.label in NEGATING_LABELS for cue in self.cues)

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
                first = (
                    cue.start + 1 if _CARRIERS & set(self.words[cue.start : cue.end]) else cue.end
                )
                near = [i for i in self.nouns if first <= i < first + _REACH][-1:]
            for index in near:
                labels[index] = labels.get(index, True) and not is_double
        return labels

    def _points_back(self, cue: _TokenCue) -> bool:
        return (
            cue.label == "POSN"
            or cue.label == "PSEUDO"
            and bool({"ruled", "excluded"} & set(self.words[cue.start : cue.end]))
        )

    def _is_double_negative(self, cue: _TokenCue) -> bool:
        """As in "not without pain", or in "cannot rule out", which the lexicon knows whole."""
        if cue.label == "PSEUDO":
            return any(w.startswith(("rule", "exclud")) for w in self.words[cue.start : cue.end])
        return cue.label in ("PREN", "POSN") and any(
            other.label == "PREN" and self._only_verbs(other.end, cue.start)
            for other in self.cues
            if other.end <= cue.start and self.words[other.end - 1] in _VERB_CUES
        )

    def _only_verbs(self, start: int, end: int) -> bool:
        return all(word in ("be", "been", "yet", "fully") for word in self.words[start:end])

    def scope_labels(self) -> dict[int, bool]:
        """Nouns along a cue's list or parse are negated, and those clear of any scope are not."""
        if _CONDITIONS & set(self.words):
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
        return {
            index: label for index, label in labels.items() if self.words[index] not in _CARRIERS
        }

    def _list_after(self, cue: _TokenCue) -> list[int]:
        last, first = self.words[cue.end - 1], cue.end
        if last in _VERB_CUES:
            if not _HAVING & set(self.words[first : first + 1]):
                return []
            first += 1
        items: list[list[int]] = [[]]
        separators, in_modifier, ended_by = [], False, ""
        for index in range(first, len(self.words)):
            word = self.words[index]
            if index in self._in_cues or word in _CLAUSE_WORDS | _CAUSES or "\n" in word:
                ended_by = word
                break
            if word in _SEPARATORS:
                separators.append(word)
                items.append([])
                in_modifier = False
            elif word in _PREPOSITIONS:
                in_modifier = True
            elif index in self.nouns and not in_modifier:
                items[-1].append(index)
        # "No fever, cough persists" is no list. One that has "or", or follows "denies", is.
        closed = max(
            (n + 1 for n, word in enumerate(separators) if word in ("or", "nor")), default=0
        )
        is_denial = self.words[cue.start].startswith(("den", "neg")) and ended_by not in _VERBS
        if last == "non":
            return items[0][:1]
        return [index for item in (items if is_denial else items[: closed + 1]) for index in item]

    def _list_before(self, cue: _TokenCue) -> list[int]:
        found: list[int] = []
        in_list = False
        for index in reversed(range(cue.start)):
            word = self.words[index]
            if word in _PREPOSITIONS or word == "of":
                return []
            in_list |= word in ("and", "or")
            is_link = not found and (word in _VERBS or word in (":", "been"))
            stops = word in _CLAUSE_WORDS or "\n" in word or word == "," and not in_list
            if index in self._in_cues or stops and not is_link:
                break
            found += [index] * (index in self.nouns)
        # "The culture was negative" does not say that there was no culture.
        return [] if self.words[cue.end - 1] in ("negative", "unlikely") else found

    def _conjuncts(self, index: int) -> Iterator[int]:
        for token in self.doc[index].conjuncts:
            is_joined = {"or", "nor"} & set(self.words[index : token.i + 8])
            crosses = self._has_boundary(index, token.i)
            if token.i > index and token.i in self.nouns and is_joined and not crosses:
                yield token.i

    def _is_clear_of_scopes(self, index: int) -> bool:
        """Whether a clause boundary, or the cue's direction, parts a noun from every cue."""
        for cue in self.cues:
            if cue.label not in NEGATING_LABELS or cue.label == "SELF":
                continue
            is_before = index < cue.start
            points_away = (
                is_before and cue.label == "PREN" and self.words[cue.end - 1] not in _VERB_CUES
            )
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
            a in (",", "and") and b in _SUBJECTS for a, b in zip(words, words[1:], strict=False)
        )
        return bool(({";"} | _CAUSES) & set(words)) or any(new_clause)
