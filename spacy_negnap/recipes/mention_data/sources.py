"""The sources of the bundled English classifier's training rows, and its dev set."""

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
from .row_edits import overlaps
from .variation import Variation, has_all_labels

_SHARE_WITHOUT_CUE = 0.06
_MACCROBAT_COPIES = 8
# How many of Chia's contexts are among the public rows.
_CHIA_CONTEXTS = 1500
_CHIA_ALONE_COPIES = 2
# Each file of labels for real notes in assets/labels, with the `kind` that its rows get.
_KIND_BY_LABEL_FILE = {
    "notes.tsv": "note",
    "hard-mentions.tsv": "hard",
    "disputed-mentions.tsv": "disputed",
}
_MACCROBAT_TREATMENTS = {"Medication", "Therapeutic_procedure"}
_CONDITION_WORDS = {"if", "must", "should", "will", "unless", "may"}


class Sources:
    """Each method gives the rows of one source. A training row is one context.

    The methods draw from the same random generators, so use a new object for each source.

    data: The folder of public corpora.
    assets: The project's assets folder, with its written examples and its labels of real notes.
    seed: The seed for every draw.
    """

    def __init__(self, data: Path, assets: Path, seed: int) -> None:
        self._data = data
        self._assets = assets
        self._seed = seed
        self._rng = random.Random(seed)
        self._lexicon = Lexicon()
        self._augmenter = Augmenter(seed, read_terms(assets))
        self._variation = Variation(self._lexicon, self._rng, share_without_cue=_SHARE_WITHOUT_CUE)

    @cached_property
    def typed_augmenter(self) -> Augmenter:
        """The augmenter for rows with all five labels, which swaps a term only for one of its type.

        In such rows it matters whether a mention is a finding or, say, a drug.
        """
        marked = marked_terms(self._labelled_training_notes(), least=3)
        findings = [*read_terms(self._assets), *marked]
        return Augmenter(self._seed, (), alike=term_groups(findings))

    # Sources that are labelled for negation alone

    def public(self) -> Iterator[Row]:
        """MACCROBAT's training split several times over, and a sample of Chia."""
        reports = list(self._variation.contexts(read_maccrobat(self._data, "train")))
        for row in reports:
            self._drop_self_negating_mentions(row)
        chia = self._variation.contexts(read_chia(self._data))
        criteria = [row for row in chia if _is_plain_criterion(row)]
        yield from self._variation.of_examples(
            reports, _MACCROBAT_COPIES, self._augmenter, swap_terms=False
        )
        yield from self._rng.sample(criteria, min(len(criteria), _CHIA_CONTEXTS))

    def chia_alone(self) -> tuple[list[Row], list[Row]]:
        """Training and dev rows for a model that knows no clinical notes, split by trial."""
        train, dev = split_chia(self._data)
        contexts = list(self._variation.contexts(train))
        varied = self._variation.of_examples(
            contexts, _CHIA_ALONE_COPIES, self._augmenter, swap_terms=False
        )
        return list(varied), dev

    def generated(self, pairs: int) -> Iterator[Row]:
        """Rows from the grammar of negation, some of them set among real sentences.

        pairs: How many pairs of rows are drawn.
        """
        surroundings = self._sentences_without_cue()
        for pair in generate_pairs(pairs, seed=self._seed, surroundings=surroundings):
            changed = [self._augmenter(row, swap_terms=False) for row in pair]
            yield from self._variation.contexts(changed)

    def written(self, copies: int) -> Iterator[Row]:
        """The written examples of negation.

        copies: How many times each example is given: once as it is, and otherwise changed.
        """
        rows = read_written(self._assets / "written").train
        return self._variation.of_examples(rows, copies, self._augmenter)

    # Sources that are labelled for all five attributes

    def generated_assertions(self, pairs: int) -> Iterator[Row]:
        """Rows from the grammar of all five attributes.

        pairs: How many pairs of rows are drawn. A pair whose rows are the same gives only one.
        """
        for first, second in generate_pairs(pairs, seed=self._seed, assertion=True):
            rows = [first] if first == second else [first, second]
            changed = [self._augmenter(row, swap_terms=False) for row in rows]
            # A sentence that was added beside the frame may be labelled for negation alone.
            yield from filter(has_all_labels, self._variation.contexts(changed))

    def assertions(self, copies: int) -> Iterator[Row]:
        """The written examples of all five attributes.

        copies: How many times each example is given: once as it is, and otherwise changed.
        """
        rows = read_written(self._assets / "assertion").train
        return self._variation.of_examples(rows, copies, self.typed_augmenter)

    def styles(self, copies: int) -> Iterator[Row]:
        """Whole written notes, in styles that the corpora lack.

        copies: How many times each context is given: once as it is, and otherwise changed.
        """
        notes = read_styles(self._assets / "styles").train
        return self._variation.of_notes(notes, copies, self.typed_augmenter)

    def notes(self, copies: int) -> Iterator[Row]:
        """The real notes that have labels.

        copies: How many times each context is given: once as it is, and otherwise changed.
        """
        notes = self._labelled_training_notes()
        return self._variation.of_notes(notes, copies, self.typed_augmenter)

    def mends(self, copies: int) -> Iterator[Row]:
        """Examples and real mentions of the kinds that a first round of training got wrong.

        copies: How many times each context is given: once as it is, and otherwise changed.
        """
        folder = self._assets / "mends"
        notes = [row for path in sorted(folder.glob("*.txt")) for row in read_markup(path)]
        for path in sorted(folder.glob("*.tsv")):
            real_notes = labelled_notes(self._data, path)
            notes += [note for note in real_notes if not _is_for_dev(note["id"])]
        return self._variation.of_notes(notes, copies, self.typed_augmenter)

    # Sources with no labels

    def unlabelled(self) -> Iterator[Row]:
        """Real contexts for a teacher to label, each as it is and then changed."""
        reports = read_maccrobat(self._data, "train", _MACCROBAT_TREATMENTS)
        notes = chain(self.real_notes(), map(_without_labels, reports))
        for row in self._variation.distinct_contexts(notes):
            row["kind"] = "real"
            yield row
            changed = self.typed_augmenter(row, swap_terms=True)
            if changed != row:
                yield changed

    def real_notes(self) -> Iterator[Row]:
        """Every real note that may be trained on, whole, with its terms as unlabelled mentions."""
        labelled = chain(self._labelled_training_notes(), read_maccrobat(self._data, "train"))
        terms = {*read_terms(self._assets), *marked_terms(labelled, least=1)}
        for terms_of_type in other_terms().values():
            terms.update(terms_of_type)
        matcher = TermMatcher(sorted(terms))
        for key, text in notes_by_key(self._data):
            if not _is_for_dev(key):
                yield {"id": key, "text": text, "spans": matcher(text)}

    # The dev set

    def dev(self) -> Iterator[Row]:
        """What is held out of each labelled source, whole and unchanged."""
        yield from read_written(self._assets / "written").held_out
        yield from read_written(self._assets / "assertion").held_out
        yield from (note for note in self._labelled_notes if _is_for_dev(note["id"]))
        yield from read_styles(self._assets / "styles").held_out
        for path in sorted((self._assets / "held-out").glob("*.txt")):
            yield from read_markup(path)
        for row in read_maccrobat(self._data, "dev"):
            yield row | {"kind": "maccrobat"}

    @cached_property
    def _labelled_notes(self) -> list[Row]:
        notes = []
        for file_name, kind in _KIND_BY_LABEL_FILE.items():
            for note in labelled_notes(self._data, self._assets / "labels" / file_name):
                notes.append(note | {"kind": kind})
        return notes

    def _labelled_training_notes(self) -> list[Row]:
        return [note for note in self._labelled_notes if not _is_for_dev(note["id"])]

    def _drop_self_negating_mentions(self, row: Row) -> None:
        """MACCROBAT calls "afebrile" an affirmed finding, and we call it negated."""
        for cue in self._lexicon.find(row["text"]):
            if cue.label == "SELF":
                spans = row["spans"]
                row["spans"] = [span for span in spans if not overlaps(span, cue.start, cue.end)]

    def _sentences_without_cue(self) -> list[str]:
        """Short real sentences that negate nothing."""
        sentences = []
        for note in chain(read_notes(self._data, "aci-bench"), read_maccrobat(self._data, "train")):
            text = unwrap(note["text"])
            for segment in find_segments(text):
                sentence = " ".join(text[segment.start : segment.end].split())
                if _is_short_sentence(sentence) and not self._lexicon.find(sentence):
                    sentences.append(sentence)
        return sentences


def _is_short_sentence(text: str) -> bool:
    return 15 < len(text) < 70 and text[0].isupper() and text.endswith(".")


def _is_for_dev(note_key: str) -> bool:
    """A sixteenth of the real notes is for dev."""
    return note_key.endswith("0")


def _is_plain_criterion(row: Row) -> bool:
    """Whether a context of Chia is short and states no condition.

    A condition ("if not on insulin") is hypothetical to us, and Chia calls it negated.
    """
    words = set(row["text"].lower().split())
    return len(words) < 40 and words.isdisjoint(_CONDITION_WORDS)


def _without_labels(row: Row) -> Row:
    return row | {"spans": [{"start": span["start"], "end": span["end"]} for span in row["spans"]]}
