"""From rows to labelled rows: the one path for the command, its workers, the service and Spark."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from ..errors import InputError
from ..formats.rows import ranges_of
from ..ml.pausable import Pausable, finish
from ..text.endings import has_ended
from ..text.mention_sentences import sentence_ranges
from ..types import ATTRIBUTES, ENDED, NEGATED, READ_AS, Assertion, Decision, Row, span_field
from .by_language import LanguageRouter, LanguageTools
from .label_settings import LabelSettings
from .mentions import MentionFinder, sets_entities
from .notes import Note
from .relabelling import with_labels

if TYPE_CHECKING:
    from ..pipeline.classifier import MentionClassifier

_SCORE_DIGITS = 4


class Labeller:
    """Finds each row's mentions and gives them `negated`, `score` and `cue`.

    With `assertion` they also get `assertion`, `section`, `ended` where it holds, and for each
    other attribute `NAME`, `NAME_score` and `NAME_cue`. A taught model's own attributes always give
    those three fields. With `sentences` they get `sentence`.

    Unless a model or a language is chosen, a row that is plainly in another language is read in
    that language, and gets its code as `read_as`.

    The rows that are passed in are never changed.

    settings: The model, which is loaded at once, and where mentions come from.
    """

    def __init__(self, settings: LabelSettings) -> None:
        self._settings = settings
        self._classifier = self._load_classifier(settings.language)
        nlp = self._classifier.nlp
        self.language: str = nlp.lang or ""
        self.threshold: float = self._classifier.threshold
        if settings.assertion and settings.model and not self.knows_assertion:
            problem = "this model was not trained on all five attributes"
            fix = "--assertion, --by and --omop need the bundled model or one made from it."
            raise InputError(settings.model, None, problem, fix)

        self.finds_mentions = settings.finds_mentions or sets_entities(nlp)
        if self.finds_mentions and not settings.finds_mentions:
            self._finder = MentionFinder(None, nlp, settings.ner_labels, is_model=True)
        else:
            self._finder = MentionFinder(
                settings.terms, settings.ner, settings.ner_labels, lexicon=self._classifier.lexicon
            )

        main = LanguageTools(self.language, self._classifier, self._finder)
        is_chosen = settings.model or settings.language
        self._router = LanguageRouter(main, None if is_chosen else self._load_tools)

    def _load_classifier(self, language: str | None) -> "MentionClassifier":
        from ..pipeline.loader import load_classifier

        settings = self._settings
        return load_classifier(
            settings.model, assertion=settings.assertion, language=language, **settings.overrides
        )

    def _load_tools(self, language: str) -> LanguageTools:
        """The tools of a further language. They share the main finder's NER pipeline."""
        settings = self._settings
        classifier = self._load_classifier(language)
        finder = MentionFinder(
            settings.terms, self._finder.ner, settings.ner_labels, lexicon=classifier.lexicon
        )
        return LanguageTools(language, classifier, finder)

    @cached_property
    def attributes(self) -> tuple[str, ...]:
        """The attributes that are decided: negation or all five, and then the model's own."""
        built_in = ATTRIBUTES if self._settings.assertion else (NEGATED,)
        own = [name for name in self._classifier.network.attributes if name not in ATTRIBUTES]
        return (*built_in, *own)

    @property
    def knows_assertion(self) -> bool:
        """Whether the model was trained on all five attributes."""
        return set(self._classifier.network.attributes) >= set(ATTRIBUTES)

    @property
    def is_thread_safe(self) -> bool:
        """Whether several threads may label at once.

        That needs the int8 runtime, and no NER pipeline, whose vocabulary changes as it reads.
        """
        encoder = self._classifier.network.encoder
        return bool(encoder and encoder.runs_fast) and not self._finder.ner

    def __call__(self, rows: Sequence[Row]) -> list[Row]:
        """Find and label the mentions of some rows.

        rows: Rows with a `text`, and perhaps `spans` of their own.
        RETURNS: A copy of each row, with labelled `spans`.
        """
        return self.label_mentions(self.find_mentions(rows))

    def label_notes(self, notes: Sequence[Note]) -> Pausable[list[Note]]:
        """Find and label the mentions of some notes, pausing while the network runs.

        notes: Notes whose rows have a `text`, and perhaps `spans` of their own.
        RETURNS: Work for `finish` or `interleave`, which gives a labelled copy of each note.
        """
        labelled = [_copies(note) for note in notes]
        by_language = self._router.route(chain.from_iterable(labelled))
        for tools, rows in by_language:
            _add_mentions(rows, tools)
        for tools, rows in by_language:
            yield from self._add_labels(rows, tools)
        return labelled

    def find_mentions(self, rows: Sequence[Row]) -> list[Row]:
        """Find the mentions of some rows, and label none.

        rows: Rows with a `text`, and perhaps `spans` of their own.
        RETURNS: A copy of each row, with the terms and entities added to its `spans`.
        """
        found = _copies(rows)
        for tools, rows_in_language in self._router.route(found):
            _add_mentions(rows_in_language, tools)
        return found

    def label_mentions(self, rows: Sequence[Row]) -> list[Row]:
        """Label the mentions that some rows have, and look for no others.

        rows: Rows with a `text` and `spans`.
        RETURNS: A copy of each row, with labelled `spans`.
        """
        labelled = _copies(rows)
        for tools, rows_in_language in self._router.route(labelled):
            finish(self._add_labels(rows_in_language, tools))
        return labelled

    def _add_labels(self, rows: list[Row], tools: LanguageTools) -> Pausable[None]:
        """Replace each row's `spans` with labelled ones, in place."""
        texts_with_mentions = ((row["text"], ranges_of(row)) for row in rows)
        results = yield from tools.classifier.deciding(texts_with_mentions)
        for row, assertions in zip(rows, results, strict=True):
            row["spans"] = self._labelled_spans(row, assertions, tools.language)
            row.pop(READ_AS, None)  # An earlier run may have set it.
            if tools.language != self.language:
                row[READ_AS] = tools.language

    def _labelled_spans(self, row: Row, assertions: list[Assertion], language: str) -> list[Row]:
        text = row["text"]
        spans = row.get("spans", [])
        labels_of_spans = [
            self._labels(text, span, assertion, language)
            for span, assertion in zip(spans, assertions, strict=True)
        ]
        if self._settings.sentences and spans:
            sentences = sentence_ranges(text, spans, language)
            for labels, (start, end) in zip(labels_of_spans, sentences, strict=True):
                labels["sentence"] = text[start:end]
        return list(map(with_labels, spans, labels_of_spans))

    def _labels(self, text: str, span: Row, assertion: Assertion, language: str) -> Row:
        """The fields that one mention gets."""
        labels: Row = {}
        for name in self.attributes:
            labels.update(_attribute_fields(name, assertion.decisions[name], text))
        if self._settings.assertion:
            labels["assertion"] = assertion.word
            labels["section"] = assertion.section_kind
            negation = assertion.decisions[NEGATED]
            mention = (span["start"], span["end"])
            if negation.holds and has_ended(text, mention, negation.cue, language):
                labels[ENDED] = True
        return labels


def _copies(rows: Sequence[Row]) -> list[Row]:
    """Shallow copies, which are enough: a row's `spans` are replaced, and never edited."""
    return [dict(row) for row in rows]


def _add_mentions(rows: list[Row], tools: LanguageTools) -> None:
    """Add the terms and entities to each row's `spans`, in place."""
    for row, with_mentions in zip(rows, tools.finder(rows), strict=True):
        if "spans" in with_mentions:
            row["spans"] = with_mentions["spans"]


def _attribute_fields(attribute: str, decision: Decision, text: str) -> Row:
    cue = None
    if decision.cue:
        start, end = map(int, decision.cue)
        cue = {"start": start, "end": end, "text": text[start:end]}
    return {
        attribute: bool(decision.holds),
        span_field(attribute, "score"): round(float(decision.score), _SCORE_DIGITS),
        span_field(attribute, "cue"): cue,
    }


# At most one labeller, under the fingerprint of its settings.
_shared: dict[str, Labeller] = {}


def shared_labeller(settings: LabelSettings) -> Labeller:
    """This process's one labeller, so that a later call or Spark partition need not load a model.

    settings: The model, and where mentions come from. If they, or the files that they name, have
        changed since the last call, the labeller is loaded again.
    """
    fingerprint = settings.fingerprint()
    if fingerprint not in _shared:
        _shared.clear()
        _shared[fingerprint] = Labeller(settings)
    return _shared[fingerprint]
