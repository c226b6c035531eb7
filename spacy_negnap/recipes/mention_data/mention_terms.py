"""The terms that stand as mentions in the training data: findings, drugs, procedures and more."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ...formats import term_files
from ...lexicon import default_lexicon
from ...types import Row
from .contrast.templates import GRAMMAR, read_rules
from .row_edits import text_of

# The terms of this type have nothing in common, and so cannot take each other's place.
_MIXED_TYPE = "word"
# In characters.
_SHORTEST_MARKED_TERM = 4


def read_terms(assets: Path) -> list[str]:
    """Read the project's list of findings.

    assets: The project's assets folder.
    """
    return [term.text for term in term_files.read_terms(assets / "terms.txt")]


def read_terms_by_type(path: Path) -> dict[str, list[str]]:
    """Read a file of rules in which each rule is a type, such as "drug", and lists its terms.

    path: A file in the format of `contrast.templates`, whose alternatives are plain text.
    """
    terms_by_type = {}
    for name, templates in read_rules(path).items():
        # A template of plain text has one part, which is the text.
        terms_by_type[name] = [str(template[0]) for template in templates]
    return terms_by_type


@cache
def other_terms() -> dict[str, list[str]]:
    """The English terms that are not findings, by type."""
    return read_terms_by_type(GRAMMAR / "other_mentions.txt")


def term_groups(findings: Iterable[str]) -> list[list[str]]:
    """Make the groups of terms that can take each other's place, for `Augmenter`.

    findings: Terms that are taken for findings, unless `other_terms` has them.
    RETURNS: The findings, and then the other types from last to first. `Augmenter` counts a term
        of two groups in the later one, so the type that the file lists first wins.
    """
    terms_by_type = other_terms()
    not_findings = {term.lower() for terms in terms_by_type.values() for term in terms}
    groups = [sorted({term for term in findings if term.lower() not in not_findings})]
    for name, terms in reversed(terms_by_type.items()):
        if name != _MIXED_TYPE:
            groups.append(terms)
    return groups


def marked_terms(rows: Iterable[Row], *, least: int) -> list[str]:
    """List the wordings of some rows' mentions, in lower case, apart from any that hold a cue.

    rows: Texts with their `spans`.
    least: How many mentions a wording must have.
    """
    counts: Counter[str] = Counter()
    for row in rows:
        for span in row["spans"]:
            words = text_of(row, span).lower().split()
            counts[" ".join(words)] += 1
    terms = []
    for term, count in counts.items():
        if count >= least and len(term) >= _SHORTEST_MARKED_TERM:
            terms.append(term)
    return sorted(term for term in terms if not default_lexicon().find(term))
