"""The terms that stand as mentions in the training data: findings, drugs, procedures and more."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ...formats import term_files
from ...lexicon import default_lexicon
from ...types import Row
from .contrast.templates import GRAMMAR, read_rules

# The type whose terms cannot take each other's place.
_UNLIKE = "word"
_SHORTEST_LEARNED_TERM = 4


def read_terms(assets: Path) -> list[str]:
    """The project's list of findings."""
    return [term.text for term in term_files.read_terms(assets / "terms.txt")]


@cache
def other_terms() -> dict[str, list[str]]:
    """The terms that are no findings, by type."""
    rules = read_rules(GRAMMAR / "other_mentions.txt")
    return {name: [str(option[0]) for option in options] for name, options in rules.items()}


def term_groups(findings: Iterable[str]) -> list[list[str]]:
    """Groups of terms that can take each other's place. A term of two groups is in the later."""
    others = other_terms()
    known = {term.lower() for terms in others.values() for term in terms}
    groups = [terms for name, terms in reversed(others.items()) if name != _UNLIKE]
    return [sorted({term for term in findings if term.lower() not in known}), *groups]


def marked_terms(rows: Iterable[Row], *, least: int) -> list[str]:
    """The words of the mentions that rows mark at least `least` times, less any that hold a cue."""
    counts = Counter(
        " ".join(row["text"][span["start"] : span["end"]].lower().split())
        for row in rows
        for span in row["spans"]
    )
    return sorted(
        term
        for term, count in counts.items()
        if count >= least
        and len(term) >= _SHORTEST_LEARNED_TERM
        and not default_lexicon().find(term)
    )
