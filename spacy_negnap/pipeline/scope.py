"""The `negation_scope` component: each cue with its own scope and event.

spaCy calls `predict` or `pipe` of `NetworkPipe`, and those call `NegationScope._predicting`:

1. `view` cuts each Doc into lists of words. For the bundled network these are the `Passage`s of
   `scope_passages`, and for the others the `Sentence`s of `scope_docs`.
2. The network finds their negations, as `NegationCells`, which count words.
3. The view's `to_negations` turns those into `Negation`s, which hold Spans.

`set_annotations` then writes them to `doc._.negations`.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..errors import NegnapError
from ..extensions.mentions import CUES_KEY
from ..extensions.negations import Negation, exact_span, register_scope_extensions
from ..lang import DEFAULT_LANGUAGE, languages
from ..lexicon import Lexicon
from ..ml.pausable import Pausable
from ..ml.scope.candidates import CONVENTIONS, NOTES
from ..ml.scope.cells import word_count
from ..ml.scope.one_pass import OnePassScope
from ..scoring.starsem import score_sentences
from ..types import LexiconSetting, Sentence
from .cues import cues_of
from .network_pipe import NetworkPipe
from .scope_docs import DocSentences
from .scope_passages import DocPassages
from .storage import StoredAsFiles
from .user_lexicon import UserLexicon

#: The value of the `cues` setting with which the model finds the cues.
OWN_CUES = "model"
#: The value with which the cues in `doc._.negations` are kept.
GIVEN_CUES = "given"

_LABELS_WITH_A_SCOPE = ("PREN", "POSN")
_INSTANCES_AT_ONCE = 128
# For each of the component's scores, the *SEM measure and the rate that it reports.
_SCORES = {
    "cue_f": ("cue", "f"),
    "scope_tokens_f": ("scope_tokens", "f"),
    "scope_match_f": ("scope_match", "f"),
    "scope_match_b_f": ("scope_match", "f_b"),
    "event_f": ("event", "f"),
}


def aligned_sentences(pairs: Iterable[tuple[Doc, Doc]]) -> tuple[list[Sentence], list[Sentence]]:
    """Cut gold and predicted Docs into the same sentences, so that they can be scored.

    pairs: Each gold Doc with its predicted Doc. The two have one text, but their tokens may differ.
    RETURNS: The sentences with the gold negations, and with the predicted ones. Both lists have
        the gold Docs' tokens as their words.
    """
    gold: list[Sentence] = []
    system: list[Sentence] = []
    for reference, predicted in pairs:
        if predicted.text.rstrip() != reference.text.rstrip():
            raise NegnapError(
                "An Example's two Docs differ in white space, so their negations cannot be "
                "compared. Make the predicted Doc from the reference's text."
            )
        expected = reference._.negations
        found = predicted._.negations
        view = DocSentences(reference, expected + found, use_sents=True)
        gold += view.sentences(expected)
        system += view.sentences(found)
    return gold, system


def score_negations(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Score predicted negations by the *SEM 2012 measures, over the references' tokens.

    examples: Examples whose two Docs both have `._.negations`.
    **kwargs: Ignored. spaCy passes its scorer's settings to every scoring function.
    RETURNS: The scores by name. A score is None if the references have nothing of its kind.
    """
    pairs = ((example.reference, example.predicted) for example in examples)
    gold, system = aligned_sentences(pairs)
    scores = score_sentences(gold, system)
    return {
        name: scores[measure][rate] if scores[measure]["gold"] else None
        for name, (measure, rate) in _SCORES.items()
    }


class NegationScope(NetworkPipe):
    """Sets `doc._.negations` and `token._.in_negation_scope`.

    vocab: The pipeline's vocabulary, which gives its language and any word vectors.
    model: A model from one of the scope architectures.
    name: The component's name in the pipeline.
    cues: "model" to find them, "given" to keep those in `doc._.negations`, or a span group's key.
    use_sents: Whether to use a Doc's own sentence boundaries, where it has any.
    convention: "notes", or "sem" for the guidelines of the *SEM 2012 task.
    lexicon: The user's own cues: a path, a dict of phrases by label, or a list of those.
    default_cues: Whether the language's own cues are used too.
    nlp: The pipeline, whose other components may have a lexicon to share.
    scorer: Scores the component on Examples. With None it has no scores.
    """

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str = "negation_scope",
        *,
        cues: str = OWN_CUES,
        use_sents: bool = False,
        convention: str = NOTES,
        lexicon: LexiconSetting = None,
        default_cues: bool = True,
        nlp: Language | None = None,
        scorer: Callable[..., dict[str, Any]] | None = score_negations,
    ) -> None:
        if convention not in CONVENTIONS:
            choices = " or ".join(repr(known) for known in CONVENTIONS)
            raise NegnapError(f"{name}: `convention` is {convention!r}. Give {choices}.")
        super().__init__(vocab, model, name, scorer)
        self.convention = convention
        self.cues = cues
        self.use_sents = use_sents
        self.nlp = nlp
        language = vocab.lang if vocab.lang in languages() else DEFAULT_LANGUAGE
        self.user_lexicon = UserLexicon(lexicon, default_cues, language)
        register_scope_extensions()

    @property
    def lexicon(self) -> Lexicon:
        """The lexicon that the user gave this component, or else another in the pipeline."""
        if self.user_lexicon.is_default and self.nlp:
            for _, pipe in self.nlp.pipeline:
                if isinstance(pipe, StoredAsFiles) and not pipe.user_lexicon.is_default:
                    return pipe.user_lexicon.lexicon
        return self.user_lexicon.lexicon

    def view(
        self, doc: Doc, negations: Sequence[Negation], *, use_sents: bool
    ) -> DocSentences | DocPassages:
        """Cut a Doc into the sentences or passages that this component's network reads.

        doc: The Doc.
        negations: Gold negations or given cues, which the sentences are to carry.
        use_sents: Whether to use the Doc's own sentence boundaries, if it has any.
        RETURNS: An object whose `sentences` gives the network's input, and whose `to_negations`
            turns the network's output into Spans.
        """
        if isinstance(self.network, OnePassScope):
            return DocPassages(
                doc, negations, self.lexicon, use_sents=use_sents, convention=self.convention
            )
        return DocSentences(doc, negations, use_sents=use_sents)

    def _predicting(self, docs: list[Doc]) -> Pausable[list[list[Negation]]]:
        self._check_cue_source()
        self.network.use_vocab(self.vocab)
        self.warn_if_unfit()
        if not self.user_lexicon.is_default and not isinstance(self.network, OnePassScope):
            self.warn_once(
                "this kind of model reads no lexicon. To resolve your own cues, give them to "
                f'{CUES_KEY}, and set cues = "{CUES_KEY}".'
            )
        views = [self.view(doc, self._given_cues(doc), use_sents=self.use_sents) for doc in docs]
        sentences_by_doc = [view.sentences() for view in views]
        all_sentences = [sentence for sentences in sentences_by_doc for sentence in sentences]
        own_cues = self.cues == OWN_CUES
        predicted = yield from self.network.predicting(all_sentences, own_cues=own_cues)
        remaining = iter(predicted)
        return [
            view.to_negations(list(islice(remaining, len(sentences))))
            for view, sentences in zip(views, sentences_by_doc, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], negations: Sequence[list[Negation]]) -> None:
        """Write predictions to their Docs, in place of any negations that those have.

        docs: The Docs.
        negations: What `predict` gave for them.
        """
        for doc, found in zip(docs, negations, strict=True):
            doc._.negations = found

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Get the network ready to train. A trained network keeps its weights.

        get_examples: Gives the training data, whose references have `._.negations`.
        nlp: The pipeline. It is not used.
        """
        self._check_cue_source()
        # nlp.initialize() with no corpus passes a made-up Example, which a trained model ignores.
        sentences = self._gold_sentences(get_examples())
        if any(sentence.negations for sentence in sentences):
            self.adopt_language()
            self.network = self.network.prepared(sentences, self.vocab)
        elif not self.network.settings["trained"]:
            raise NegnapError(
                f"{self.name}: the training data has no negations. Set doc._.negations and save "
                "with DocBin(store_user_data=True), or give *SEM columns or BioScope XML, and "
                'read them with @readers = "spacy_negnap.ScopeCorpus.v1".'
            )

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch of examples.

        examples: Examples whose references have `._.negations`.
        drop: Not used, since dropout is part of each architecture.
        sgd: The optimizer. With None the gradients are only accumulated.
        losses: A record to add the loss to, under the component's name.
        RETURNS: That record, or a new one.
        """
        if losses is None:
            losses = {}
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "NegationScope.update")
        self.network.use_vocab(self.vocab)
        sentences = self._gold_sentences(examples)
        self.network.learn_cues(sentences)
        instances = sorted(self.network.training_instances(sentences), key=word_count)
        for batch in minibatch(instances, _INSTANCES_AT_ONCE):
            # A batch's loss is a mean, so it is weighted by the batch's share of the update.
            share = len(batch) / len(instances)
            loss, backprop = self.model.begin_update(batch)
            backprop(self.model.ops.asarray1f([share]))
            losses[self.name] += share * float(loss[0])
        if sgd:
            self.finish_update(sgd)
        return losses

    def _check_cue_source(self) -> None:
        if self.cues == OWN_CUES and not self.network.finds_cues:
            raise NegnapError(
                f'{self.name}: this model does not find cues. Set cues = "{GIVEN_CUES}" for those '
                f'in doc._.negations, or cues = "{CUES_KEY}" and add that component before it.'
            )

    def _given_cues(self, doc: Doc) -> list[Negation]:
        """The cues that the `cues` setting names, each as a negation with no scope or event."""
        if self.cues == OWN_CUES:
            return []
        if self.cues == GIVEN_CUES:
            return [Negation(negation.cue) for negation in doc._.negations]
        if self.cues not in doc.spans:
            raise NegnapError(
                f"{self.name}: there is no doc.spans[{self.cues!r}] to take cues from. Add the "
                f'component that sets it before this one, or set cues = "{OWN_CUES}".'
            )
        if self.cues != CUES_KEY:
            return [Negation((span,)) for span in doc.spans[self.cues]]
        cues = [cue for cue in cues_of(doc).cues if cue.label in _LABELS_WITH_A_SCOPE]
        return [Negation((exact_span(doc, cue.start, cue.end),)) for cue in cues]

    def _gold_sentences(self, examples: Iterable[Example]) -> list[Sentence]:
        """The references' words and negations, as the network reads them."""
        sentences: list[Sentence] = []
        for example in examples:
            view = self.view(_doc_with_tags(example), example.reference._.negations, use_sents=True)
            sentences += view.sentences()
        return sentences


def _doc_with_tags(example: Example) -> Doc:
    """The reference, unless it has no part-of-speech tags and a tagger gave the other Doc some."""
    reference = example.reference
    predicted = example.predicted
    if reference.has_annotation("TAG") or reference.has_annotation("POS"):
        return reference
    if predicted.has_annotation("TAG") and predicted.text == reference.text:
        return predicted
    return reference
