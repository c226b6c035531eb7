"""The `negation_classifier` and `assertion_classifier` components.

There are two ways in, and both lead to `MentionClassifier._assertions_for`, which goes from texts
and mentions to contexts, predictions and assertions:

- With Docs, spaCy calls `predict` or `pipe` of `NetworkPipe`, and those call `_predicting` here.
  `set_annotations` then writes the results to `span._`.
- With plain texts and offsets, a program calls `assess`, `decide` or `deciding`.

A method that gives a `Pausable` is a generator, as `ml.pausable` explains.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from thinc.api import Model, Optimizer, set_dropout_rate

from ..errors import NegnapError
from ..extensions.mentions import CUES_KEY, MentionExtensions
from ..lexicon import Lexicon
from ..ml.mention.items import TrainingBatch, labelled_item
from ..ml.mention.listener import ListenerNetwork, predict_by_listening
from ..ml.network_files import Files
from ..ml.pausable import Pausable, finish
from ..ml.shim import shim_of
from ..ml.threads import set_threads
from ..text.contexts import GivenCues, PlacedContext, find_contexts
from ..types import ATTRIBUTES, NEGATED, Assertion, Assessment, LexiconSetting, Range, Row
from .cues import NegationCues, cues_of
from .decisions import to_assertions
from .doc_text import texts_of
from .gold import gold_spans
from .language_fit import LanguageCheck
from .network_pipe import NetworkPipe
from .selection import MentionSelector
from .user_lexicon import UserLexicon

_EXAMPLES_TO_CHECK = 1000
_EXAMPLES_TO_INITIALIZE = 10
# The text of the one example that `nlp.initialize()` makes up when it is given no data.
_PLACEHOLDER_TEXT = "x y z "

#: Pairs of a text and the (start, end) of each of its mentions, in characters.
TextsWithMentions = Iterable[tuple[str, Iterable[Sequence[int]]]]


class DocAssertions(NamedTuple):
    """What `predict` gives for one Doc, and `set_annotations` writes.

    text: The Doc's text, which is slow to build again.
    mentions: The start and end of each span that was assessed.
    assertions: The result for each of those.
    """

    text: str
    mentions: list[Range]
    assertions: list[Assertion]


class MentionClassifier(NetworkPipe):
    """Decides `attributes` for each entity, and for each span in the named groups.

    nlp: The pipeline that it is part of.
    name: Its name in the pipeline.
    model: A model that one of the classifiers' architectures built.
    span_keys: The span groups to assess, beside `doc.ents`.
    ent_types: The labels of the spans to assess. None or empty means all.
    threshold: The score from which an attribute holds.
    lexicon: The user's own cues and headings: a path, a dict of phrases by label, or a list.
    default_cues: Whether the language's own cues are used too.
    gate: Whether a mention that no cue could negate counts as not negated, whatever the model says.
    extension_name: The Span extension that gets the label of negation.
    extension_prefix: Goes before the name of each attribute's extension, unless it was renamed.
    threads: The number of threads for every model in the process. None leaves it as it is.
    scorer: Scores the component on Examples. With None it has no scores.
    """

    #: The attributes that the component decides with any model. A taught model may add others.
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
        self.nlp = nlp
        self.threshold = threshold
        self.gate = gate
        self.selector = MentionSelector(span_keys, ent_types or [])
        self.user_lexicon = UserLexicon(lexicon, default_cues, nlp.lang)
        self._language_check = LanguageCheck(nlp, name)
        self._extension_prefix = extension_prefix
        is_renamed = extension_name != NEGATED
        self.extension_name = extension_name if is_renamed else extension_prefix + NEGATED
        self._register_extensions(self.fixed_attributes)

    # Prediction

    def _predicting(self, docs: list[Doc]) -> Pausable[list[DocAssertions]]:
        mentions = [self.selector.select(doc) for doc in docs]
        texts = texts_of(docs)
        self._check_language(texts)
        assertions = yield from self._assertions_for(texts, mentions, docs)
        return [DocAssertions(*fields) for fields in zip(texts, mentions, assertions, strict=True)]

    def _assertions_for(
        self, texts: list[str], mentions: list[list[Range]], docs: list[Doc] | None
    ) -> Pausable[list[list[Assertion]]]:
        """Decide on each text's mentions. `docs` are the texts' Docs, if they came as Docs."""
        contexts = self._find_contexts(texts, mentions, docs)
        self._check_network()
        attributes = self.attributes
        if isinstance(self.network, ListenerNetwork):
            # A listener reads another component's token vectors, and so needs Docs.
            listener_docs = self._docs_for_listener(texts) if docs is None else docs
            predictions = predict_by_listening(self.model, listener_docs, contexts, attributes)
        else:
            all_contexts = [placed.context for of_note in contexts for placed in of_note]
            predictions = yield from self.network.predicting(all_contexts, attributes)
        return to_assertions(
            predictions, contexts, mentions, attributes, threshold=self.threshold, gate=self.gate
        )

    def set_annotations(self, docs: Iterable[Doc], predictions: list[DocAssertions]) -> None:
        """Write the results to the spans' extensions.

        docs: The Docs that were given to `predict`.
        predictions: What `predict` gave.
        """
        for doc, (text, mentions, assertions) in zip(docs, predictions, strict=True):
            self.extensions.write(doc, text, mentions, assertions, self.name)
            self.selector.observe(doc, self.nlp, self.name)
        for message in self.selector.warnings(finished=False):
            self.warn_once(message)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        yield from super().pipe(stream, batch_size=batch_size)
        for message in self.selector.warnings(finished=True):
            self.warn_once(message)

    def decide(self, notes: TextsWithMentions) -> list[list[Assertion]]:
        """Decide on mentions without making Docs.

        notes: Pairs of a text and the (start, end) of each of its mentions, in characters.
        RETURNS: For each text, an assertion for each of its mentions.
        """
        return finish(self.deciding(notes))

    def deciding(self, notes: TextsWithMentions) -> Pausable[list[list[Assertion]]]:
        """`decide`, pausing while the network runs.

        notes: Pairs of a text and the (start, end) of each of its mentions, in characters.
        """
        texts = []
        mentions = []
        for text, ranges in notes:
            texts.append(text)
            mentions.append(_checked_ranges(text, ranges))
        self._check_language(texts)
        return (yield from self._assertions_for(texts, mentions, docs=None))

    def _find_contexts(
        self, texts: list[str], mentions: list[list[Range]], docs: list[Doc] | None
    ) -> list[list[PlacedContext]]:
        """Each text's contexts, for prediction and for training alike."""
        # The gate can skip a mention only if negation is all that is decided. The other attributes
        # can hold with no cue, so they need every mention. `to_assertions` then applies the gate.
        decides_negation_alone = len(self.attributes) == 1
        gate = self.gate and decides_negation_alone
        contexts = []
        for index, (text, its_mentions) in enumerate(zip(texts, mentions, strict=True)):
            cues = self._cues_for(docs[index]) if docs and its_mentions else self.lexicon
            contexts.append(find_contexts(text, its_mentions, cues, gate=gate))
        return contexts

    def _cues_for(self, doc: Doc) -> Lexicon | GivenCues:
        """The Doc's group of cues, if it has one and the user gave this component no lexicon."""
        if CUES_KEY in doc.spans and self.user_lexicon.is_default:
            return cues_of(doc)
        return self.lexicon

    def _docs_for_listener(self, texts: list[str]) -> Iterator[Doc]:
        """Make Docs as they are asked for, and run the components that the model listens to."""
        docs = map(self.nlp.make_doc, texts)
        for _, pipe in self.nlp.pipeline:
            if self.name in getattr(pipe, "listening_components", ()):
                docs = pipe.pipe(docs)  # type: ignore[attr-defined]
        yield from docs

    def _check_language(self, texts: list[str]) -> None:
        for message in self._language_check.warnings(texts, self.network.settings, self.lexicon):
            self.warn_once(message)

    def _check_network(self) -> None:
        """Refuse a trained network that lacks an attribute. An untrained one gets a new head."""
        lacking = [name for name in self.attributes if name not in self.network.attributes]
        if lacking and self.network.settings["trained"]:
            raise NegnapError(
                f"{self.name}: this model was not trained for {', '.join(lacking)}. Use it for "
                "negation alone, or adapt or train a model again from the bundled one."
            )
        self.network.add_attributes(lacking)
        self.warn_if_unfit()

    # Attributes, extensions and the lexicon

    @property
    def attributes(self) -> tuple[str, ...]:
        """The component's attributes, and then those that the model was taught beside them."""
        if not shim_of(self.model).is_loaded:
            return self.fixed_attributes
        taught = [name for name in self.network.attributes if name not in ATTRIBUTES]
        return (*self.fixed_attributes, *taught)

    @property
    def extensions(self) -> MentionExtensions:
        """The Span extensions of `attributes`, which are registered again when those change."""
        if tuple(self._extensions.names) != self.attributes:
            self._register_extensions(self.attributes)
        return self._extensions

    def _register_extensions(self, attributes: Sequence[str]) -> None:
        names = {attribute: self._extension_prefix + attribute for attribute in attributes}
        names[NEGATED] = self.extension_name
        self._extensions = MentionExtensions(names)
        self._extensions.register()

    def from_files(self, files: Files, source: str | Path, exclude: Collection[str]) -> None:
        super().from_files(files, source, exclude)
        if "model" not in exclude:
            self._register_extensions(self.attributes)

    @property
    def lexicon(self) -> Lexicon:
        """The lexicon that the user gave this component, or else an earlier `negation_cues`'s."""
        if self.user_lexicon.is_default:
            for _, pipe in self.nlp.pipeline:
                if pipe is self:
                    break
                if isinstance(pipe, NegationCues):
                    return pipe.user_lexicon.lexicon
        return self.user_lexicon.lexicon

    # Training

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Load the encoder. Weights that are there already, such as the bundled ones, stay.

        get_examples: Gives the training examples. Some of the first must have labelled spans.
        nlp: The pipeline, which spaCy passes and which is not used.
        """
        examples = list(islice(get_examples(), _EXAMPLES_TO_CHECK))
        validate_examples(examples, f"{self.name}.initialize")
        is_placeholder = [example.text for example in examples] == [_PLACEHOLDER_TEXT]
        if not is_placeholder and not any(self._gold_spans(example) for example in examples):
            raise NegnapError(
                f"{self.name}: no span in the first {len(examples)} training examples has "
                f"`._.{self.extension_name}` or another label set. Read the corpus with "
                "spacy_negnap.Mentions.v1, and save DocBins with store_user_data=True."
            )
        self.model.initialize(X=self._training_batch(examples[:_EXAMPLES_TO_INITIALIZE]))
        self.network.add_attributes(self.attributes)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the gold mentions, whatever mentions the predicted Docs have.

        examples: One batch of examples.
        drop: The dropout rate of any Thinc layers. The encoder has its own rates.
        sgd: The optimizer to take a step with. With None, the gradients are only added up.
        losses: Each component's loss so far, to which this one's is added.
        RETURNS: The updated `losses`.
        """
        losses = {} if losses is None else losses
        examples = list(examples)
        validate_examples(examples, f"{self.name}.update")
        self.network.add_attributes(self.attributes)
        self.adopt_language()
        set_dropout_rate(self.model, drop)
        # The model's output is the loss itself, so the output's gradient is 1.
        loss, backprop = self.model.begin_update(self._training_batch(examples))
        backprop(self.model.ops.asarray1f([1.0]))
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] = losses.get(self.name, 0.0) + float(loss[0])
        return losses

    def _training_batch(self, examples: list[Example]) -> TrainingBatch:
        docs = [example.predicted for example in examples]
        texts = texts_of(docs)
        self._language_check.refuse_unspellable(texts, self.network.settings)
        gold = [self._gold_spans(example) for example in examples]
        mentions = [[(span["start"], span["end"]) for span in spans] for spans in gold]
        contexts = self._find_contexts(texts, mentions, docs)
        items = []
        for spans, its_contexts in zip(gold, contexts, strict=True):
            items += [labelled_item(placed, spans, self.attributes) for placed in its_contexts]
        return TrainingBatch(items, docs, contexts)

    def _gold_spans(self, example: Example) -> list[Row]:
        return gold_spans(example, self.extensions.names)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score the predicted Docs against the gold mentions.

        examples: Examples that the pipeline has run on.
        **kwargs: More settings for the scorer.
        """
        if self.scorer is None:
            return {}
        examples = list(examples)
        # A reader that hands over no mentions, as `spacy evaluate`'s does, would score 0.
        if not any(self.selector.select(example.predicted) for example in examples):
            for example in examples:
                self._assess_gold_mentions(example)
        kwargs.update(extension_name=self.extension_name, extension_names=self.extensions.names)
        return self.scorer(examples, **kwargs)

    def _assess_gold_mentions(self, example: Example) -> None:
        """Put the gold mentions in a span group of the predicted Doc, and decide on them."""
        doc = example.predicted
        aligned = (doc.char_span(gold["start"], gold["end"]) for gold in self._gold_spans(example))
        spans = [span for span in aligned if span]
        doc.spans[f"{self.name}_gold"] = spans
        text = doc.text
        mentions = [(span.start_char, span.end_char) for span in spans]
        (assertions,) = finish(self._assertions_for([text], [mentions], [doc]))
        self.set_annotations([doc], [DocAssertions(text, mentions, assertions)])


class NegationClassifier(MentionClassifier):
    """The `negation_classifier` component."""

    fixed_attributes = (NEGATED,)

    def assess(self, items: TextsWithMentions) -> list[list[Assessment]]:
        """Decide whether mentions are negated, without making Docs.

        items: Pairs of a text and the (start, end) of each of its mentions, in characters.
        RETURNS: For each text, `(negated, score, cue)` for each of its mentions.
        """
        return [
            [Assessment(*assertion.decisions[NEGATED]) for assertion in of_text]
            for of_text in self.decide(items)
        ]


class AssertionClassifier(MentionClassifier):
    """The `assertion_classifier` component, which decides all five attributes."""

    fixed_attributes = ATTRIBUTES
    assess = MentionClassifier.decide


def _checked_ranges(text: str, ranges: Iterable[Sequence[int]]) -> list[Range]:
    """The ranges as plain ints, which NumPy's are not. One that is outside the text is refused."""
    checked = [(operator.index(start), operator.index(end)) for start, end in ranges]
    for start, end in checked:
        if not 0 <= start <= end <= len(text):
            raise NegnapError(
                f"The mention {start}-{end} is not within its text of {len(text)} "
                "characters. Give character offsets, with the end exclusive."
            )
    return checked
