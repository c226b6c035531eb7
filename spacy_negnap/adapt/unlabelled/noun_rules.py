"""Label the nouns of a sentence as negated or not, by the paper's rule or by one for scopes.

The word lists that are named here, such as "denials", are in each language's words.txt. The labels
of cues are explained in its cues.txt: PREN negates what follows, and POSN what comes before.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from spacy.tokens import Doc, Token

from ...lang import LanguageData
from ...lang.spelling import lower
from ...lexicon import NEGATING_LABELS, Lexicon

# The paper's rule looks this many tokens from a cue.
_PAPER_REACH = 3
# The "or" of a list may come up to this many tokens after the start of one of its conjuncts.
_TOKENS_TO_OR = 8
_DIRECTED_LABELS = ("PREN", "POSN")
_BOUNDARY_LABELS = ("TERM", "SHIFT")
_CLAUSE_MARKS = frozenset(";:.()")


@cache
def _word_set(language: LanguageData, *list_names: str) -> frozenset[str]:
    return frozenset(word for name in list_names for word in language.words(name))


def supports_scope_rule(language: LanguageData) -> bool:
    """Whether a language has the word lists that the rule for scopes needs.

    language: The notes' language.
    """
    return bool(language.words("clause_openers"))


class _TokenCue(NamedTuple):
    """A cue whose offsets count tokens."""

    start: int
    end: int
    label: str


class NounRules:
    """Both rules, for one sentence.

    Each gives labels by token index, where True is negated. It leaves out a noun that it cannot
    decide on.

    doc: The sentence. If it has a parse, the rule for scopes follows that too.
    nouns: The sentence's nouns. Any that is part of a cue is ignored.
    lexicon: Finds the cues, and gives the language's word lists.
    """

    def __init__(self, doc: Doc, nouns: Sequence[Token], lexicon: Lexicon) -> None:
        self._doc = doc
        self._language = lexicon.language
        self._words = [lower(token.text) for token in doc]
        self._cues = []
        for cue in lexicon.find(doc.text):
            span = doc.char_span(cue.start, cue.end, alignment_mode="expand")
            if span:
                self._cues.append(_TokenCue(span.start, span.end, cue.label))
        self._cue_tokens = {index for cue in self._cues for index in range(cue.start, cue.end)}
        #: The token indices of the nouns that can be labelled.
        self.nouns = [token.i for token in nouns if token.i not in self._cue_tokens]

    # Words and cues

    def _is_listed(self, word: str, *list_names: str) -> bool:
        return word in _word_set(self._language, *list_names)

    def _any_listed(self, words: Iterable[str], *list_names: str) -> bool:
        return not _word_set(self._language, *list_names).isdisjoint(words)

    def _cue_has(self, cue: _TokenCue, *list_names: str) -> bool:
        return self._any_listed(self._words[cue.start : cue.end], *list_names)

    def _cue_ends_in(self, cue: _TokenCue, list_name: str) -> bool:
        return self._is_listed(self._words[cue.end - 1], list_name)

    def _negates_verb(self, cue: _TokenCue) -> bool:
        return self._cue_ends_in(cue, "verb_negations")

    def _ends_clause(self, word: str) -> bool:
        starts_another = self._is_listed(word, "clause_verbs", "subjects", "clause_openers")
        return starts_another or word in _CLAUSE_MARKS or "\n" in word

    def _is_double_negative(self, cue: _TokenCue) -> bool:
        """Whether a cue is cancelled, as "without" is in "not without pain"."""
        if cue.label == "PSEUDO":
            # The lexicon knows "cannot rule out" whole, as a pseudo-cue.
            return self._cue_has(cue, "excluding", "excluded")
        if cue.label not in _DIRECTED_LABELS:
            return False
        for earlier in self._cues:
            if earlier.label == "PREN" and earlier.end <= cue.start and self._negates_verb(earlier):
                between = self._words[earlier.end : cue.start]
                if all(self._is_listed(word, "links") for word in between):
                    return True
        return False

    # The paper's rule

    def paper_labels(self) -> dict[int, bool]:
        """Call the furthest noun within three tokens of a cue negated.

        The noun of a double negative is called not negated.
        """
        labels: dict[int, bool] = {}
        for cue in self._cues:
            is_double_negative = self._is_double_negative(cue)
            if cue.label not in _DIRECTED_LABELS and not is_double_negative:
                continue
            noun = self._furthest_noun_in_reach(cue)
            if noun is None:
                continue
            if is_double_negative:
                labels[noun] = False
            else:
                labels.setdefault(noun, True)
        return labels

    def _furthest_noun_in_reach(self, cue: _TokenCue) -> int | None:
        is_passive_exclusion = cue.label == "PSEUDO" and self._cue_has(cue, "excluded")
        if cue.label == "POSN" or is_passive_exclusion:
            reach = range(cue.start - _PAPER_REACH, cue.start)
            return min((noun for noun in self.nouns if noun in reach), default=None)
        # The paper's own example counts from "without" in "without evidence of".
        first = cue.start + 1 if self._cue_has(cue, "carriers") else cue.end
        reach = range(first, first + _PAPER_REACH)
        return max((noun for noun in self.nouns if noun in reach), default=None)

    # The rule for scopes

    def scope_labels(self) -> dict[int, bool]:
        """Call the nouns in a cue's list negated, and the nouns outside every scope not negated."""
        if self._any_listed(self._words, "conditions"):
            return {}
        if any(self._is_double_negative(cue) for cue in self._cues):
            # Only the nouns of the double negatives themselves can be told.
            return {noun: False for noun, negated in self.paper_labels().items() if not negated}

        negated: set[int] = set()
        for cue in self._cues:
            if cue.label == "PREN":
                negated.update(self._list_after(cue))
            elif cue.label == "POSN":
                negated.update(self._list_before(cue))
        if self._doc.has_annotation("DEP"):
            for noun in list(negated):
                negated.update(self._alternatives_in_parse(noun))

        labels = {noun: False for noun in self.nouns if self._is_outside_scopes(noun)}
        for noun in sorted(negated):
            labels[noun] = True
        # "No evidence of X" says nothing of "evidence".
        return {
            noun: label
            for noun, label in labels.items()
            if not self._is_listed(self._words[noun], "carriers")
        }

    def _list_after(self, cue: _TokenCue) -> list[int]:
        """The nouns that a cue negates in the list after it, as in "no fever, cough or rash"."""
        first = cue.end
        if self._negates_verb(cue):
            # "Does not have pain" negates the pain, and "does not like pain" does not.
            if not self._any_listed(self._words[first : first + 1], "having"):
                return []
            first += 1

        nouns_by_item: list[list[int]] = [[]]
        items_up_to_last_or = 1
        is_in_modifier = False
        ending_word = ""
        for index in range(first, len(self._words)):
            word = self._words[index]
            ends_list = self._ends_clause(word) or self._is_listed(word, "causes")
            if ends_list or index in self._cue_tokens:
                ending_word = word
                break
            if word in (",", "/") or self._is_listed(word, "conjunctions"):
                nouns_by_item.append([])
                is_in_modifier = False
                if self._is_listed(word, "alternatives"):
                    items_up_to_last_or = len(nouns_by_item)
            elif self._is_listed(word, "prepositions"):
                is_in_modifier = True
            elif index in self.nouns and not is_in_modifier:
                nouns_by_item[-1].append(index)

        if self._cue_ends_in(cue, "prefixes"):
            first_item = nouns_by_item[0]
            return first_item[:1]
        # "No fever, cough persists" is not a list. So the items count only as far as an "or",
        # unless they follow a cue such as "denies" and no verb comes after them.
        is_denial = self._is_listed(self._words[cue.start], "denials")
        if not is_denial or self._is_listed(ending_word, "clause_verbs"):
            nouns_by_item = nouns_by_item[:items_up_to_last_or]
        return [noun for nouns in nouns_by_item for noun in nouns]

    def _list_before(self, cue: _TokenCue) -> list[int]:
        """The nouns that a cue negates in the list before it, as in "fever and rash resolved"."""
        if self._cue_ends_in(cue, "outcomes"):
            # "The culture was negative" does not say that there was no culture.
            return []
        nouns: list[int] = []
        has_conjunction = False
        for index in reversed(range(cue.start)):
            word = self._words[index]
            if self._is_listed(word, "prepositions", "possessives"):
                return []
            if index in self._cue_tokens:
                break
            if self._is_listed(word, "conjunctions"):
                has_conjunction = True
            starts_list = self._ends_clause(word) or (word == "," and not has_conjunction)
            # A colon or a verb may stand between the cue and its nearest noun.
            is_link = word == ":" or self._is_listed(word, "clause_verbs", "links")
            if starts_list and (nouns or not is_link):
                break
            if index in self.nouns:
                nouns.append(index)
        return nouns

    def _alternatives_in_parse(self, noun: int) -> Iterator[int]:
        """Yield the later nouns that the parse joins to a noun, in a list that has an "or"."""
        for conjunct in self._doc[noun].conjuncts:
            if conjunct.i <= noun or conjunct.i not in self.nouns:
                continue
            words = self._words[noun : conjunct.i + _TOKENS_TO_OR]
            if self._any_listed(words, "alternatives") and not self._has_boundary(noun, conjunct.i):
                yield conjunct.i

    def _is_outside_scopes(self, noun: int) -> bool:
        """Whether every cue either points away from a noun, or is beyond a clause boundary."""
        for cue in self._cues:
            if cue.label not in NEGATING_LABELS or cue.label == "SELF":
                continue
            if noun < cue.start:
                is_parted = self._points_forward(cue) or self._has_boundary(noun, cue.start)
            else:
                is_parted = self._has_boundary(cue.end, noun)
            if not is_parted:
                return False
        return True

    def _points_forward(self, cue: _TokenCue) -> bool:
        """Whether a cue has a noun of its own after it, and so says nothing of earlier nouns."""
        if cue.label != "PREN" or self._negates_verb(cue):
            return False
        return any(noun >= cue.end for noun in self.nouns)

    def _has_boundary(self, start: int, end: int) -> bool:
        """Whether a new clause starts between two token indices."""
        if any(cue.label in _BOUNDARY_LABELS and start <= cue.start < end for cue in self._cues):
            return True
        words = self._words[start:end]
        if ";" in words or self._any_listed(words, "causes"):
            return True
        for word, next_word in pairwise(words):
            is_joining = word == "," or self._is_listed(word, "conjunctions")
            if is_joining and self._is_listed(next_word, "subjects"):
                return True
        return False
