"""The sources of the bundled classifier, each as rows of one context."""

import random
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from ...datasets.corpora import read_chia, read_maccrobat, read_notes, split_chia
from ...formats.markup import read_markup
from ...lexicon import Lexicon
from ...lexicon.terms import TermMatcher
from ...text.lines import unwrap
from ...text.segments import find_segments
from ...training.written import read_styles, read_written
from ...types import Row
from .augmenter import Augmenter
from .contrast import generate_pairs
from .mention_terms import marked_terms, other_terms, read_terms, term_groups
from .note_labels import labelled_notes, notes_by_key
from .variation import Variation

_SHARE_WITHOUT_CUE = 0.06
_CHIA_CONTEXTS = 1500
# Each file of labels for real notes, with the kind of its rows.
_LABEL_FILES = {"notes": "note", "hard-mentions": "hard", "disputed-mentions": "disputed"}
_MACCROBAT_OTHERS = {"Medication", "Therapeutic_procedure"}


class Sources:
    """`data` holds the public corpora, and `assets` the project's examples and labels."""

    def __init__(self, data: Path, assets: Path, seed: int) -> None:
        self._data, self._assets, self._seed = data, assets, seed
        self._rng, self._lexicon = random.Random(seed), Lexicon()
        self._augment = Augmenter(seed, read_terms(assets))
        self._vary = Variation(self._lexicon, self._rng, share_without_cue=_SHARE_WITHOUT_CUE)

    @cached_property
    def typed_augmenter(self) -> Augmenter:
        """For rows with all five labels, where it matters whether a mention is a drug."""
        marked = marked_terms(self._labelled_notes(held_out=False), least=3)
        return Augmenter(self._seed, (), alike=term_groups([*read_terms(self._assets), *marked]))

    def public(self) -> Iterator[Row]:
        reports = list(self._vary.contexts(read_maccrobat(self._data, "train")))
        for row in reports:
            # MACCROBAT calls "afebrile" an affirmed finding, and we call it negated.
            words = [cue for cue in self._lexicon.find(row["text"]) if cue.label == "SELF"]
            row["spans"] = [
                span
                for span in row["spans"]
                if not any(cue.start < span["end"] and span["start"] < cue.end for cue in words)
            ]
        criteria = [row for row in self._vary.contexts(read_chia(self._data)) if _fits_policy(row)]
        yield from self._vary.of_examples(reports, 8, self._augment, swap_terms=False)
        yield from self._rng.sample(criteria, min(len(criteria), _CHIA_CONTEXTS))

    def chia_alone(self) -> tuple[list[Row], list[Row]]:
        """Training and dev rows for a source that knows no clinical notes, split by trial."""
        train, dev = split_chia(self._data)
        contexts = list(self._vary.contexts(train))
        return list(self._vary.of_examples(contexts, 2, self._augment, swap_terms=False)), dev

    def generated(self, pairs: int) -> Iterator[Row]:
        for pair in generate_pairs(pairs, seed=self._seed, surroundings=self._plain_sentences()):
            yield from self._vary.contexts(self._augment(row, swap_terms=False) for row in pair)

    def generated_assertions(self, pairs: int) -> Iterator[Row]:
        for first, second in generate_pairs(pairs, seed=self._seed, assertion=True):
            rows = [first] if first == second else [first, second]
            contexts = self._vary.contexts(self._augment(row, swap_terms=False) for row in rows)
            yield from (row for row in contexts if any("family" in s for s in row["spans"]))

    def written(self, copies: int) -> Iterator[Row]:
        rows = read_written(self._assets / "written")[0]
        return self._vary.of_examples(rows, copies, self._augment)

    def assertions(self, copies: int) -> Iterator[Row]:
        rows = read_written(self._assets / "assertion")[0]
        return self._vary.of_examples(rows, copies, self.typed_augmenter)

    def styles(self, copies: int) -> Iterator[Row]:
        """Whole written notes, in styles that the corpora lack."""
        notes = read_styles(self._assets / "styles")[0]
        return self._vary.of_notes(notes, copies, self.typed_augmenter)

    def notes(self, copies: int) -> Iterator[Row]:
        """The real notes that have labels."""
        notes = self._labelled_notes(held_out=False)
        return self._vary.of_notes(notes, copies, self.typed_augmenter)

    def mends(self, copies: int) -> Iterator[Row]:
        """Examples and real mentions of the kinds that a first round of training got wrong."""
        folder = self._assets / "mends"
        notes = [row for path in sorted(folder.glob("*.txt")) for row in read_markup(path)]
        for path in sorted(folder.glob("*.tsv")):
            notes += [n for n in labelled_notes(self._data, path) if not _is_held_out(n["id"])]
        return self._vary.of_notes(notes, copies, self.typed_augmenter)

    def unlabelled(self) -> Iterator[Row]:
        """Real contexts for a teacher to label, each as it is and then changed."""
        reports = (
            row | {"spans": [{"start": s["start"], "end": s["end"]} for s in row["spans"]]}
            for row in read_maccrobat(self._data, "train", _MACCROBAT_OTHERS)
        )
        for row in self._vary.distinct_contexts(chain(self.real_notes(), reports)):
            row["kind"] = "real"
            yield row
            if (changed := self.typed_augmenter(row, swap_terms=True)) != row:
                yield changed

    def real_notes(self) -> Iterator[Row]:
        """Every real note that may be trained on, with its terms as unlabelled mentions."""
        marked = chain(self._labelled_notes(held_out=False), read_maccrobat(self._data, "train"))
        terms = chain(read_terms(self._assets), marked_terms(marked, least=1))
        matcher = TermMatcher(sorted({*terms, *chain(*other_terms().values())}))
        for key, text in notes_by_key(self._data):
            if not _is_held_out(key):
                yield {"id": key, "text": text, "spans": matcher(text)}

    def _labelled_notes(self, *, held_out: bool) -> Iterator[Row]:
        return (note for note in self._all_labelled_notes if _is_held_out(note["id"]) == held_out)

    @cached_property
    def _all_labelled_notes(self) -> list[Row]:
        paths = {k: self._assets / "labels" / f"{name}.tsv" for name, k in _LABEL_FILES.items()}
        return [
            note | {"kind": kind}
            for kind, path in paths.items()
            if path.is_file()
            for note in labelled_notes(self._data, path)
        ]

    @property
    def has_all_labels(self) -> bool:
        """False in a project folder from before there were five attributes."""
        return (self._assets / "assertion").is_dir()

    def dev(self) -> Iterator[Row]:
        yield from read_written(self._assets / "written")[1]
        if self.has_all_labels:
            yield from read_written(self._assets / "assertion")[1]
            yield from self._labelled_notes(held_out=True)
            yield from read_styles(self._assets / "styles")[1]
            for path in sorted((self._assets / "held-out").glob("*.txt")):
                yield from read_markup(path)
        for row in read_maccrobat(self._data, "dev"):
            yield {**row, "kind": "maccrobat"}

    def _plain_sentences(self) -> list[str]:
        sentences = []
        for note in chain(read_notes(self._data, "aci-bench"), read_maccrobat(self._data, "train")):
            text = unwrap(note["text"])
            for start, end, _ in find_segments(text):
                sentence = " ".join(text[start:end].split())
                fits = 15 < len(sentence) < 70 and sentence[0].isupper() and sentence[-1] == "."
                if fits and not self._lexicon.find(sentence):
                    sentences.append(sentence)
        return sentences


def _is_held_out(key: str) -> bool:
    """A sixteenth of the real notes is for dev."""
    return key.endswith("0")


def _fits_policy(row: Row) -> bool:
    """Chia's conditions ("if not on insulin") are hypothetical, and it calls them negated."""
    words = set(row["text"].lower().split())
    return len(words) < 40 and not words & {"if", "must", "should", "will", "unless", "may"}
