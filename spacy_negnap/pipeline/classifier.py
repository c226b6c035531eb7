"""The `negation_classifier` and `assertion_classifier` components."""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from thinc.api import Model, Optimizer, set_dropout_rate

from ..errors import NegnapError
from ..extensions.mentions import CUES_KEY, MentionExtensions
from ..lexicon import Cue, Lexicon
from ..ml.mention.items import NoteBatch, labelled_item
from ..ml.network_files import Files
from ..ml.overlap import Pausable, finish
from ..ml.shim import shim_of
from ..ml.threads import set_threads
from ..text.contexts import PlacedContext, find_contexts
from ..types import ATTRIBUTES, NEGATED, Assertion, Assessment, LexiconSetting, Range
from .assessments import collect
from .base import NetworkPipe
from .cues import NegationCues, cues_of
from .doc_text import texts_of
from .gold import gold_spans
from .language_fit import NoteCheck
from .selection import MentionSelector
from .user_lexicon import UserLexicon

_EXAMPLES_TO_CHECK = 1000

Notes = Iterable[tuple[str, Iterable[Sequence[int]]]]
"""Texts, each with the character offsets of its mentions."""
Prediction = tuple[str, list[Range], list[Assertion]]


class MentionClassifier(NetworkPipe):
    """Decides `attributes` for each entity, and for each span in the named groups."""

    #: What it decides with any model. A taught model may carry more.
    fixed_attributes: tuple[str, ...]

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: Model,
        *,
        span_keys: list[str],
        ent_types: list[str] | None,
        threshold: float,
        lexicon: LexiconSetting,
        default_cues: bool,
        gate: bool,
        extension_name: str,
        extension_prefix: str = "",
        threads: int | None,
        scorer: Callable | None,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise NegnapError(f"{name}: `threshold` is {threshold}. Give a number from 0 to 1.")
        if threads is not None:
            set_threads(threads)
        super().__init__(nlp.vocab, model, name, scorer)
        self.nlp, self.threshold, self.gate = nlp, threshold, gate
        self.selector = MentionSelector(span_keys, ent_types or [])
        self.user_lexicon = UserLexicon(lexicon, default_cues, nlp.lang)
        self._note_check = NoteCheck(nlp, name)
        self._prefix = extension_prefix
        is_renamed = extension_name != NEGATED
        self.extension_name = extension_name if is_renamed else extension_prefix + NEGATED
        self._register(self.fixed_attributes)

    def _register(self, attributes: Sequence[str]) -> None:
        names = {attribute: self._prefix + attribute for attribute in attributes}
        self._extensions = MentionExtensions(names | {NEGATED: self.extension_name})
        self._extensions.register()

    @property
    def attributes(self) -> tuple[str, ...]:
        """The component's attributes, and then those that the model was taught beside them."""
        if not shim_of(self.model).is_loaded:
            return self.fixed_attributes
        taught = [name for name in self.network.attributes if name not in ATTRIBUTES]
        return (*self.fixed_attributes, *taught)

    @property
    def extensions(self) -> MentionExtensions:
        if tuple(self._extensions.names) != self.attributes:
            self._register(self.attributes)
        return self._extensions

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        super().from_files(files, source, exclude)
        if "model" not in exclude:
            self._register(self.attributes)

    @property
    def lexicon(self) -> Lexicon:
        """With no cues of its own, it follows a `negation_cues` earlier in the pipeline."""
        if self.user_lexicon.is_default:
            for _, pipe in takewhile(lambda named: named[1] is not self, self.nlp.pipeline):
                if isinstance(pipe, NegationCues):
                    return pipe.user_lexicon.lexicon
        return self.user_lexicon.lexicon

    def decide(self, notes: Notes) -> list[list[Assertion]]:
        """Decide on mentions given as character offsets into texts."""
        return finish(self.deciding(notes))

    def deciding(self, notes: Notes) -> Pausable[list[list[Assertion]]]:
        """`decide`, pausing while the network runs."""
        checked = [(text, _checked_ranges(text, ranges)) for text, ranges in notes]
        self._check_notes(text for text, _ in checked)
        contexts = [self._contexts(text, ranges) for text, ranges in checked]
        docs = self._docs(text for text, _ in checked)
        mentions = [ranges for _, ranges in checked]
        return (yield from self._decide(NoteBatch(docs, mentions, contexts)))

    def _check_notes(self, texts: Iterable[str]) -> None:
        for message in self._note_check.misfits(texts, self.network, self.lexicon):
            self.warn_once(message)

    def _docs(self, texts: Iterable[str]) -> Iterator[Doc]:
        """Made only if the model listens to an earlier component and so asks for them."""
        docs = map(self.nlp.make_doc, texts)
        for _, pipe in self.nlp.pipeline:
            if self.name in getattr(pipe, "listening_components", ()):
                docs = pipe.pipe(docs)  # type: ignore[attr-defined]
        yield from docs

    def _contexts(
        self, text: str, mentions: Sequence[Range], doc: Doc | None = None
    ) -> list[PlacedContext]:
        cues: Lexicon | Sequence[Cue] = self.lexicon
        if mentions and doc and CUES_KEY in doc.spans and self.user_lexicon.is_default:
            cues = cues_of(doc)
        # The other attributes need no cue, so for them every mention is read.
        return find_contexts(text, mentions, cues, gate=self.gate and len(self.attributes) == 1)

    def _decide(self, batch: NoteBatch) -> Pausable[list[list[Assertion]]]:
        lacking = [name for name in self.attributes if name not in self.network.attributes]
        if lacking and self.network.settings["trained"]:
            raise NegnapError(
                f"{self.name}: this model was not trained for {', '.join(lacking)}. Use it for "
                "negation alone, or adapt or train a model again from the bundled one."
            )
        self.network.add_attributes(lacking)
        self.warn_if_unfit()
        verdicts = yield from self.network.predict(self.model, batch, self.attributes)
        return collect(batch, verdicts, self.attributes, self.threshold, self.gate)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        yield from super().pipe(stream, batch_size=batch_size)
        for message in self.selector.absences(finished=True):
            self.warn_once(message)

    def _predicting(self, docs: list[Doc]) -> Pausable[list[Prediction]]:
        mentions = [self.selector.select(doc) for doc in docs]
        texts = texts_of(docs)
        self._check_notes(texts)
        return self._predict(docs, texts, mentions)

    def _predict(
        self, docs: list[Doc], texts: list[str], mentions: list[list[Range]]
    ) -> Pausable[list[Prediction]]:
        batch = NoteBatch(docs, mentions, list(map(self._contexts, texts, mentions, docs)))
        assertions = yield from self._decide(batch)
        return list(zip(texts, mentions, assertions, strict=True))

    def set_annotations(self, docs: Iterable[Doc], predictions: list[Prediction]) -> None:
        for doc, prediction in zip(docs, predictions, strict=True):
            self.extensions.write(doc, *prediction, self.name)
            self.selector.watch(doc, self.nlp, self.name)
        for message in self.selector.absences(finished=False):
            self.warn_once(message)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the gold mentions, whatever mentions the predicted Docs have."""
        losses = {} if losses is None else losses
        examples = list(examples)
        validate_examples(examples, f"{self.name}.update")
        self.network.add_attributes(self.attributes)
        self.adopt_language()
        set_dropout_rate(self.model, drop)
        loss, backprop = self.model.begin_update(self._gold_batch(examples))
        backprop(self.model.ops.asarray1f([1.0]))
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] = losses.get(self.name, 0.0) + float(loss[0])
        return losses

    def _gold_batch(self, examples: list[Example]) -> NoteBatch:
        docs = [example.predicted for example in examples]
        texts = texts_of(docs)
        self._note_check.refuse_unspellable(texts, self.network)
        gold = [gold_spans(example, self.extensions.names) for example in examples]
        mentions = [[(span["start"], span["end"]) for span in spans] for spans in gold]
        contexts = list(map(self._contexts, texts, mentions, docs))
        items = [
            labelled_item(placed, spans, self.attributes)
            for spans, found in zip(gold, contexts, strict=True)
            for placed in found
        ]
        return NoteBatch(docs, mentions, contexts, items)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Load the encoder. Weights that are there already, such as the bundled ones, stay."""
        examples = list(islice(get_examples(), _EXAMPLES_TO_CHECK))
        validate_examples(examples, f"{self.name}.initialize")
        # `nlp.initialize()` with no data passes one made-up example.
        is_placeholder = [example.text for example in examples] == ["x y z "]
        if not is_placeholder and not any(gold_spans(e, self.extensions.names) for e in examples):
            raise NegnapError(
                f"{self.name}: no span in the first {len(examples)} training examples has "
                f"`._.{self.extension_name}` or another label set. Read the corpus with "
                "spacy_negnap.Mentions.v1, and save DocBins with store_user_data=True."
            )
        self.model.initialize(X=self._gold_batch(examples[:10]))
        self.network.add_attributes(self.attributes)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        examples = list(examples)
        # A reader that hands over no mentions, as `spacy evaluate`'s does, would score 0.
        if not any(self.selector.select(example.predicted) for example in examples):
            for example in examples:
                self._assess_gold_mentions(example)
        names = {"extension_name": self.extension_name, "extension_names": self.extensions.names}
        return self.scorer(examples, **{**kwargs, **names})

    def _assess_gold_mentions(self, example: Example) -> None:
        doc, gold = example.predicted, gold_spans(example, self.extensions.names)
        spans = [span for row in gold if (span := doc.char_span(row["start"], row["end"]))]
        doc.spans[f"{self.name}_gold"] = spans
        mentions = [(span.start_char, span.end_char) for span in spans]
        self.set_annotations([doc], finish(self._predict([doc], [doc.text], [mentions])))


class NegationClassifier(MentionClassifier):
    fixed_attributes = (NEGATED,)

    def assess(self, items: Notes) -> list[list[Assessment]]:
        """`(negated, score, cue)` for mentions given as character offsets into texts."""
        return [[Assessment(*a.decisions[NEGATED]) for a in found] for found in self.decide(items)]


class AssertionClassifier(MentionClassifier):
    fixed_attributes = ATTRIBUTES
    assess = MentionClassifier.decide


def _checked_ranges(text: str, ranges: Iterable[Sequence[int]]) -> list[Range]:
    checked = [(operator.index(start), operator.index(end)) for start, end in ranges]
    for start, end in checked:
        if not 0 <= start <= end <= len(text):
            raise NegnapError(
                f"The mention {start}-{end} is not within its text of {len(text)} "
                "characters. Give character offsets, with the end exclusive."
            )
    return checked
