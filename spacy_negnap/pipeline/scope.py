"""The `negation_scope` component: each cue with its own scope and event."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..errors import NegnapError
from ..extensions.mentions import CUES_KEY
from ..extensions.negations import Negation, exact_span, register_scope_extensions
from ..lang import DEFAULT_LANGUAGE, languages
from ..lexicon import Lexicon
from ..ml.pausable import Pausable
from ..ml.scope.candidates import CONVENTIONS, NOTES
from ..ml.scope.one_pass import OnePassScope
from ..scoring.starsem import score_sentences
from ..types import LexiconSetting, Sentence
from .cues import cues_of
from .network_pipe import NetworkPipe
from .scope_docs import DocSentences
from .scope_passages import DocPassages
from .storage import StoredAsFiles
from .user_lexicon import UserLexicon

OWN_CUES, GIVEN_CUES = "model", "given"

_LABELS_WITH_A_SCOPE = ("PREN", "POSN")
_INSTANCES_A_PASS = 128
_SCORES = {
    "cue_f": ("cue", "f"),
    "scope_tokens_f": ("scope_tokens", "f"),
    "scope_match_f": ("scope_match", "f"),
    "scope_match_b_f": ("scope_match", "f_b"),
    "event_f": ("event", "f"),
}


def aligned_sentences(pairs: Iterable[tuple[Doc, Doc]]) -> tuple[list[Sentence], list[Sentence]]:
    """The negations of each gold Doc and of its predicted Doc, over the gold one's tokens."""
    gold: list[Sentence] = []
    system: list[Sentence] = []
    for reference, predicted in pairs:
        if predicted.text.rstrip() != reference.text.rstrip():
            raise NegnapError(
                "An Example's two Docs differ in white space, so their negations cannot be "
                "compared. Make the predicted Doc from the reference's text."
            )
        expected, found = reference._.negations, predicted._.negations
        view = DocSentences(reference, expected + found, use_sents=True)
        gold += view.sentences(expected)
        system += view.sentences(found)
    return gold, system


def score_negations(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """The *SEM measures over the reference's tokens. One that has no gold is None."""
    scores = score_sentences(*aligned_sentences((e.reference, e.predicted) for e in examples))
    return {
        name: scores[measure][rate] if scores[measure]["gold"] else None
        for name, (measure, rate) in _SCORES.items()
    }


class NegationScope(NetworkPipe):
    """Sets `doc._.negations` and `token._.in_negation_scope`.

    `cues` is "model" to find them, "given" to keep those in `doc._.negations`, or the key of a
    group in `doc.spans`. With `use_sents`, a Doc's own sentence boundaries are used if it has any.
    `convention` is "notes", or "sem" for the guidelines of the *SEM 2012 task.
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
            choices = " or ".join(map(repr, CONVENTIONS))
            raise NegnapError(f"{name}: `convention` is {convention!r}. Give {choices}.")
        super().__init__(vocab, model, name, scorer)
        self.convention = convention
        self.cues, self.use_sents, self.nlp = cues, use_sents, nlp
        language = vocab.lang if vocab.lang in languages() else DEFAULT_LANGUAGE
        self.user_lexicon = UserLexicon(lexicon, default_cues, language)
        register_scope_extensions()

    @property
    def lexicon(self) -> Lexicon:
        """With no cues of its own, it takes those of another component in the pipeline."""
        pipes = [self, *(pipe for _, pipe in (self.nlp.pipeline if self.nlp else ()))]
        lexicons = (pipe.user_lexicon for pipe in pipes if isinstance(pipe, StoredAsFiles))
        return next((own for own in lexicons if not own.is_default), self.user_lexicon).lexicon

    def view(
        self, doc: Doc, negations: Sequence[Negation], *, use_sents: bool
    ) -> DocSentences | DocPassages:
        """The Doc as the network reads it."""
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
        views = [self.view(doc, self._given(doc), use_sents=self.use_sents) for doc in docs]
        by_doc = [view.sentences() for view in views]
        sentences = [sentence for group in by_doc for sentence in group]
        own_cues = self.cues == OWN_CUES
        resolved = iter((yield from self.network.predicting(sentences, own_cues=own_cues)))
        return [
            view.to_negations(list(islice(resolved, len(group))))
            for view, group in zip(views, by_doc, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], negations: Sequence[list[Negation]]) -> None:
        for doc, found in zip(docs, negations, strict=True):
            doc._.negations = found

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        self._check_cue_source()
        # nlp.initialize() with no corpus passes a made-up Example, which a trained model ignores.
        sentences = [s for example in get_examples() for s in self._gold_sentences(example)]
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
        """`drop` is not used, since dropout is part of each architecture."""
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "NegationScope.update")
        self.network.use_vocab(self.vocab)
        sentences = [s for example in examples for s in self._gold_sentences(example)]
        self.network.learn_cues(sentences)
        todo = self.network.training_instances(sentences)
        todo.sort(key=lambda instance: len(instance[0].words))
        for start in range(0, len(todo), _INSTANCES_A_PASS):
            batch = todo[start : start + _INSTANCES_A_PASS]
            share = len(batch) / len(todo)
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

    def _given(self, doc: Doc) -> list[Negation]:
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

    def _gold_sentences(self, example: Example) -> Sequence[Sentence]:
        """The reference's words and negations. Where it has no tags, they are a tagger's."""
        gold, predicted = example.reference, example.predicted
        tagged = any(gold.has_annotation(attr) for attr in ("TAG", "POS"))
        use_tagger = not tagged and predicted.has_annotation("TAG") and predicted.text == gold.text
        doc = predicted if use_tagger else gold
        return self.view(doc, gold._.negations, use_sents=True).sentences()
