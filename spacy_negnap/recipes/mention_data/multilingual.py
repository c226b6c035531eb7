"""The multilingual classifier's rows in the languages other than English."""

import random
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from ...datasets.corpora import E3C_LANGUAGES, read_ct_ebm_sp, read_e3c, read_nubes
from ...formats.markup import read_markup
from ...lexicon import default_lexicon
from ...training.written import read_styles, read_written
from ...types import Row
from .augmenter import Augmenter
from .contrast.templates import read_rules
from .negation_changes import NegationChanges, joined_negations, with_longer_list
from .variation import Variation, has_all_labels

_SHARE_WITHOUT_CUE = 0.15
_JOINED_PER_COPY = 100


class LanguageSources:
    """The examples that were written in one language, as rows of one context.

    folder: holds the language's files, and is named by its code.
    seed: for the changes.
    """

    def __init__(self, folder: Path, seed: int) -> None:
        self._folder, self._language = folder, folder.name
        self._rng = random.Random(f"{self._language} {seed}")
        self._vary = self._variation(self._language)
        types = read_rules(folder / "terms.txt")
        terms = {name: [str(option[0]) for option in options] for name, options in types.items()}
        self._findings = terms["finding"]
        self._augment = Augmenter(
            self._rng.getrandbits(32), (), self._language, alike=terms.values()
        )

    def _variation(self, language: str) -> Variation:
        return Variation(default_lexicon(language), self._rng, share_without_cue=_SHARE_WITHOUT_CUE)

    def train(self, copies: int) -> Iterator[Row]:
        """Every example that is not held out, `copies` times in all."""
        examples = [*self._kept("assertion.txt"), *self._kept("prose.txt")]
        notes = read_styles(self._folder / "notes.txt")[0]
        yield from self._negation(copies)
        yield from self._named(self._vary.of_examples(examples, copies, self._augment))
        yield from self._named(self._vary.of_notes(notes, copies, self._augment))

    def mends(self, copies: int) -> Iterator[Row]:
        """Examples of the kinds that a first round of training got wrong, and longer lists."""
        rows = list(read_markup(self._folder / "mends.txt"))
        yield from self._named(self._vary.of_notes(rows, copies, self._augment))
        yield from self._longer_lists(rows)

    def mostly_negation(self, copies: int) -> Iterator[Row]:
        """The examples of negation `copies` times, and the others once, so that they are kept."""
        mends = list(read_markup(self._folder / "mends.txt"))
        prose = [*self._kept("prose.txt"), *(row for row in mends if not has_all_labels(row))]
        others = [*self._kept("assertion.txt"), *filter(has_all_labels, mends)]
        others += read_styles(self._folder / "notes.txt")[0]
        joined = joined_negations(self._kept("negation.txt"), _JOINED_PER_COPY * copies, self._rng)
        yield from self._negation(copies)
        yield from self._named(self._vary.of_notes(prose, copies, self._augment))
        yield from self._longer_lists(mends)
        yield from self._named(self._vary.contexts(chain(joined, others)))

    def _kept(self, name: str) -> list[Row]:
        return read_written(self._folder / name)[0]

    def _longer_lists(self, mends: list[Row]) -> Iterator[Row]:
        rows = [*mends, *self._kept("negation.txt"), *self._kept("prose.txt")]
        longer = (with_longer_list(row, self._findings, self._rng) for row in rows * 2)
        return self._named(self._vary.contexts(filter(None, longer)))

    def dev(self) -> Iterator[Row]:
        """The held-out examples and notes, whole and unchanged."""
        for name in ("negation.txt", "assertion.txt", "prose.txt"):
            yield from self._named(read_written(self._folder / name)[1])
        yield from self._named(read_styles(self._folder / "notes.txt")[1])

    def hard_cases(self) -> Iterator[Row]:
        """The cases that are only ever scored."""
        return self._named(read_markup(self._folder / "held-out.txt"))

    def _negation(self, copies: int) -> Iterator[Row]:
        rows = self._kept("negation.txt")
        yield from self._named(self._vary.contexts(rows))
        change = NegationChanges(rows, self._language, self._rng)
        for changed, language in map(change, rows * (copies - 1)):
            for context in self._variation(language).contexts([changed]):
                yield context | {"language": language}

    def _named(self, rows: Iterable[Row]) -> Iterator[Row]:
        return (row | {"language": self._language} for row in rows)


def public_dev_rows(data: Path) -> Iterator[Row]:
    """The texts that people labelled in these languages, which no training row may repeat."""
    for language in E3C_LANGUAGES:
        yield from read_e3c(data, language)
    yield from read_nubes(data)
    yield from read_ct_ebm_sp(data)
