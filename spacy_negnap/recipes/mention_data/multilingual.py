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
from .mention_terms import read_terms_by_type
from .negation_changes import NegationChanges, joined_negations, with_longer_list
from .variation import Variation, has_all_labels

_SHARE_WITHOUT_CUE = 0.15
_JOINED_NEGATIONS_PER_COPY = 100
_LONGER_COPIES_OF_A_LIST = 2


class LanguageSources:
    """The examples that were written in one language. Each row that it gives names its `language`.

    A training row is one context. All the methods draw from the same random generators, so their
    rows depend on the order in which they are read.

    folder: The language's folder in assets/languages, which is named by the language's code.
    seed: The seed for every draw.
    """

    def __init__(self, folder: Path, seed: int) -> None:
        self._folder = folder
        self._language = folder.name
        self._rng = random.Random(f"{self._language} {seed}")
        self._variation = self._variation_in(self._language)
        terms_by_type = read_terms_by_type(folder / "terms.txt")
        self._findings = terms_by_type["finding"]
        self._augmenter = Augmenter(
            self._rng.getrandbits(32), (), self._language, alike=terms_by_type.values()
        )

    def train(self, copies: int) -> Iterator[Row]:
        """Every example that is not held out, apart from the mends.

        copies: How many times each example is given: once as it is, and otherwise changed.
        """
        examples = [*self._read_train("assertion.txt"), *self._read_train("prose.txt")]
        notes = read_styles(self._folder / "notes.txt").train
        yield from self._negation(copies)
        yield from self._with_language(
            self._variation.of_examples(examples, copies, self._augmenter)
        )
        yield from self._with_language(self._variation.of_notes(notes, copies, self._augmenter))

    def mends(self, copies: int) -> Iterator[Row]:
        """Examples of the kinds that a first round of training got wrong, and longer lists.

        copies: How many times each example is given: once as it is, and otherwise changed.
        """
        mends = list(read_markup(self._folder / "mends.txt"))
        yield from self._with_language(self._variation.of_notes(mends, copies, self._augmenter))
        yield from self._longer_lists(mends)

    def mostly_negation(self, copies: int) -> Iterator[Row]:
        """The examples of negation many times, and the others once so that they are not forgotten.

        copies: How many times each example of negation is given.
        """
        mends = list(read_markup(self._folder / "mends.txt"))
        prose = self._read_train("prose.txt")
        prose += [row for row in mends if not has_all_labels(row)]
        others = self._read_train("assertion.txt")
        others += [row for row in mends if has_all_labels(row)]
        others += read_styles(self._folder / "notes.txt").train

        yield from self._negation(copies)
        yield from self._with_language(self._variation.of_notes(prose, copies, self._augmenter))
        yield from self._longer_lists(mends)
        count = _JOINED_NEGATIONS_PER_COPY * copies
        joined = joined_negations(self._read_train("negation.txt"), count, self._rng)
        yield from self._with_language(self._variation.contexts(chain(joined, others)))

    def dev(self) -> Iterator[Row]:
        """The held-out examples and notes, whole and unchanged."""
        for name in ("negation.txt", "assertion.txt", "prose.txt"):
            yield from self._with_language(read_written(self._folder / name).held_out)
        yield from self._with_language(read_styles(self._folder / "notes.txt").held_out)

    def hard_cases(self) -> Iterator[Row]:
        """The cases that are only ever scored."""
        return self._with_language(read_markup(self._folder / "held-out.txt"))

    def _negation(self, copies: int) -> Iterator[Row]:
        """The short examples of negation: each as it is, and then with `NegationChanges`."""
        rows = self._read_train("negation.txt")
        yield from self._with_language(self._variation.contexts(rows))
        change = NegationChanges(rows, self._language, self._rng)
        for row in rows * (copies - 1):
            changed, language = change(row)
            for context in self._variation_in(language).contexts([changed]):
                yield context | {"language": language}

    def _longer_lists(self, mends: list[Row]) -> Iterator[Row]:
        rows = [*mends, *self._read_train("negation.txt"), *self._read_train("prose.txt")]
        for row in rows * _LONGER_COPIES_OF_A_LIST:
            if longer := with_longer_list(row, self._findings, self._rng):
                yield from self._with_language(self._variation.contexts([longer]))

    def _read_train(self, file_name: str) -> list[Row]:
        return read_written(self._folder / file_name).train

    def _variation_in(self, language: str) -> Variation:
        return Variation(default_lexicon(language), self._rng, share_without_cue=_SHARE_WITHOUT_CUE)

    def _with_language(self, rows: Iterable[Row]) -> Iterator[Row]:
        return (row | {"language": self._language} for row in rows)


def public_dev_rows(data: Path) -> Iterator[Row]:
    """Read the texts that people labelled in these languages, which no training row may repeat.

    data: The folder of public corpora, with E3C, NUBes and CT-EBM-SP.
    """
    for language in E3C_LANGUAGES:
        yield from read_e3c(data, language)
    yield from read_nubes(data)
    yield from read_ct_ebm_sp(data)
