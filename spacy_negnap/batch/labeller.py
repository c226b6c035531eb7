"""From rows to labelled rows: the one path for the command, its workers and Spark."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.rows import ranges_of
from ..formats.term_files import Term
from ..lang import DEFAULT_LANGUAGE
from ..ml.overlap import Pausable, finish
from ..text.endings import has_ended
from ..types import ATTRIBUTES, ENDED, NEGATED, READ_AS, Assertion, Decision, Row, span_field
from .journal import digest_of
from .mentions import MentionFinder, sets_entities
from .own_attributes import own_attributes
from .readers import Reader, Readers
from .relabelling import with_labels
from .sentences import sentence_ranges

_SCORE_DIGITS = 4
_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class LabelSettings:
    """All that decides the labels, in a form that can be sent to another process."""

    model: str | None = None
    terms: Sequence[Term] = ()
    ner: str | None = None
    #: Overrides for the classifier, such as `threshold` and `lexicon`.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    #: All five attributes, and not negation alone.
    assertion: bool = False
    language: str | None = None
    #: The labels of the entities to keep. With none, all are kept.
    ner_labels: Sequence[str] = ()
    sentences: bool = False

    @property
    def finds_mentions(self) -> bool:
        return bool(self.terms or self.ner)

    @property
    def sought_terms(self) -> list[Term]:
        """Those that can be a mention, which an exclusion cannot."""
        return [term for term in self.terms if not term.excluded]

    def own_attributes(self) -> list[str]:
        """What the model was taught beyond the five. It is not loaded to find out."""
        return own_attributes(self.model)

    def lexicon_files(self) -> list[Path]:
        lexicon = self.overrides.get("lexicon")
        paths = lexicon if isinstance(lexicon, list | tuple) else [lexicon]
        return [Path(path) for path in paths if isinstance(path, str | Path)]

    def model_name(self) -> str:
        """For people to read, and so with no path in it."""
        if not self.model:
            return f"bundled ({self.language or DEFAULT_LANGUAGE})"
        folder = Path(self.model)
        if (folder / "meta.json").is_file():
            meta = json.loads((folder / "meta.json").read_bytes())
            return f"{folder.resolve().name} ({meta['lang']}_{meta['name']} {meta['version']})"
        if folder.exists():
            return folder.resolve().name
        return f"{self.model} {_version_of(self.model) or ''}".strip()

    def fingerprint(self) -> str:
        """Changes with the settings, and with any model or lexicon that they name."""
        named = [self.model or _PACKAGE / "models", self.ner, *self.lexicon_files()]
        versions = [_version_of(name) for name in ("spacy_negnap", *named) if name]
        return digest_of([vars(self), versions])


def _version_of(name: str | Path) -> Any:
    """An installed package's version, or else the sizes and times of a path's files."""
    if isinstance(name, str) and name.isidentifier():
        try:
            return metadata.version(name)
        except metadata.PackageNotFoundError:
            pass
    path = Path(name)
    files = [file for file in sorted(path.rglob("*")) or [path] if file.is_file()]
    return [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.suffix != ".pyc"]


class Labeller:
    """Finds each row's mentions and gives them `negated`, `score` and `cue`.

    With `assertion` they also get `assertion`, `section`, `ended` where it holds, and for each
    other attribute `NAME`, `NAME_score` and `NAME_cue`. A taught model's own attributes always give
    those three fields. With `sentences` they get `sentence`.

    Unless a model or a language is chosen, a row that is plainly in another language is read in
    that one, and gets its code as `read_as`.
    """

    def __init__(self, settings: LabelSettings) -> None:
        self._settings = settings
        self._classifier = self._load_classifier(settings.language)
        nlp = self._classifier.nlp
        self.language: str = nlp.lang
        self.threshold: float = self._classifier.threshold
        if settings.assertion and settings.model and not self.knows_assertion:
            problem = "this model was not trained on all five attributes"
            fix = "--assertion, --by and --omop need the bundled model or one made from it."
            raise InputError(settings.model, None, problem, fix)
        self.finds_mentions = settings.finds_mentions or sets_entities(nlp)
        if self.finds_mentions and not settings.finds_mentions:
            self._finder = MentionFinder(None, nlp, settings.ner_labels, is_model=True)
        else:
            self._finder = self._new_finder(self._classifier, settings.ner)
        is_chosen = settings.model or settings.language
        main = Reader(self._classifier, self._finder)
        self._readers = Readers(main, None if is_chosen else self._load_reader)

    def _load_classifier(self, language: str | None) -> Any:
        from ..pipeline.loader import load_classifier

        settings = self._settings
        chosen = {"assertion": settings.assertion, "language": language}
        return load_classifier(settings.model, **chosen, **settings.overrides)

    def _new_finder(self, classifier: Any, ner: Any) -> MentionFinder:
        settings = self._settings
        return MentionFinder(settings.terms, ner, settings.ner_labels, lexicon=classifier.lexicon)

    def _load_reader(self, language: str) -> Reader:
        classifier = self._load_classifier(language)
        return Reader(classifier, self._new_finder(classifier, self._finder.ner))

    def __call__(self, rows: Sequence[Row]) -> list[Row]:
        return self.label_mentions(self.find_mentions(rows))

    @cached_property
    def attributes(self) -> tuple[str, ...]:
        """What this run decides: negation or all five, and then the model's own."""
        built_in = ATTRIBUTES if self._settings.assertion else (NEGATED,)
        known = self._classifier.network.attributes
        return (*built_in, *(name for name in known if name not in ATTRIBUTES))

    @property
    def knows_assertion(self) -> bool:
        """Whether the model was trained on all five attributes."""
        return set(self._classifier.network.attributes) >= set(ATTRIBUTES)

    @property
    def is_thread_safe(self) -> bool:
        """Only on the int8 runtime, and with no spaCy pipeline, whose vocabulary changes."""
        encoder = self._classifier.network.encoder
        return bool(encoder and encoder.runs_fast) and not self._finder.ner

    def find_mentions(self, rows: Sequence[Row]) -> list[Row]:
        found: dict[int, Row] = {}
        for reader, positions in self._readers.share_out(rows):
            found.update(zip(positions, reader.finder(rows[i] for i in positions), strict=True))
        return [found[position] for position in range(len(rows))]

    def label_mentions(self, rows: Sequence[Row]) -> list[Row]:
        return finish(self.labelling(rows))

    def labelling(self, rows: Sequence[Row]) -> Pausable[list[Row]]:
        """`label_mentions`, pausing while the network runs."""
        labelled: dict[int, Row] = {}
        for reader, positions in self._readers.share_out(rows):
            notes = ((rows[i]["text"], ranges_of(rows[i])) for i in positions)
            results = yield from reader.classifier.deciding(notes)
            for position, result in zip(positions, results, strict=True):
                labelled[position] = self._labelled(rows[position], result, reader.language)
        return [labelled[position] for position in range(len(rows))]

    def _labelled(self, row: Row, results: list[Assertion], language: str) -> Row:
        text, spans = row["text"], row.get("spans", [])
        labels = [self._labels(text, *pair, language) for pair in zip(spans, results, strict=True)]
        if self._settings.sentences and spans:
            sentences = sentence_ranges(text, spans, language)
            for fields, (start, end) in zip(labels, sentences, strict=True):
                fields["sentence"] = text[start:end]
        labelled = {**row, "spans": list(map(with_labels, spans, labels))}
        labelled.pop(READ_AS, None)  # An earlier run may have set it.
        if language != self.language:
            labelled[READ_AS] = language
        return labelled

    def _labels(self, text: str, span: Row, result: Assertion, language: str) -> Row:
        labels: Row = {}
        for name in self.attributes:
            labels.update(_fields(name, result.decisions[name], text))
        if self._settings.assertion:
            labels.update(assertion=result.word, section=result.section_kind)
            negation, mention = result.decisions[NEGATED], (span["start"], span["end"])
            if negation.holds and has_ended(text, mention, negation.cue, language):
                labels[ENDED] = True
        return labels


def _fields(attribute: str, decision: Decision, text: str) -> Row:
    cue = None
    if decision.cue:
        start, end = map(int, decision.cue)
        cue = {"start": start, "end": end, "text": text[start:end]}
    score = round(float(decision.score), _SCORE_DIGITS)
    score_field, cue_field = span_field(attribute, "score"), span_field(attribute, "cue")
    return {attribute: bool(decision.holds), score_field: score, cue_field: cue}


_loaded: dict[str, Labeller] = {}


def shared_labeller(settings: LabelSettings) -> Labeller:
    """This process's labeller. It is loaded again only when the settings change."""
    key = settings.fingerprint()
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Labeller(settings)
    return _loaded[key]
