"""Every name that spaCy can ask for.

spaCy imports this module whenever any pipeline is made, so each function imports its own code.
It cannot use `from __future__ import annotations`, which breaks a factory on spaCy 3.7.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from .types import ATTRIBUTES, NEGATED, LexiconSetting, extension_stem

_CLASSIFIER_SETTINGS = {
    "model": {"@architectures": "spacy_negnap.OnePassClassifier.v1", "encoder": "bundled"},
    "span_keys": [],
    "ent_types": [],
    "threshold": 0.5,
    "lexicon": None,
    "default_cues": True,
    "gate": True,
    "extension_name": NEGATED,
    "threads": None,
}


def _extensions_of(*attributes: str) -> list[str]:
    """The Span extensions that a classifier sets for some attributes."""
    names = []
    for attribute in attributes:
        stem = extension_stem(attribute)
        names += [f"span._.{attribute}", f"span._.{stem}_score", f"span._.{stem}_cue"]
    return names


@Language.factory(
    "clinical_terms",
    default_config={"terms": None, "spans_key": "clinical_terms", "lexicon": None},
    assigns=["doc.ents", "doc.spans", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
)
def make_clinical_terms(
    nlp: Language,
    name: str,
    terms: str | Path | list[Any] | dict[str, str] | None,
    spans_key: str,
    lexicon: LexiconSetting,
) -> Any:
    """Make the component that finds a list's terms and sets them as entities.

    nlp: The pipeline.
    name: The component's name in it.
    terms: A file's path; a list of terms, of (term, label) pairs or of a table's rows; or a dict
        from each term to its label.
    spans_key: The span group that gets every match.
    lexicon: The user's own headings: a path, a dict of phrases by label, or a list of those.
    """
    from .pipeline.terms import ClinicalTerms

    return ClinicalTerms(name, terms=terms, spans_key=spans_key, lexicon=lexicon, language=nlp.lang)


@Language.factory(
    "negation_cues", default_config={"lexicon": None, "default_cues": True}, assigns=["doc.spans"]
)
def make_negation_cues(
    nlp: Language, name: str, lexicon: LexiconSetting, default_cues: bool
) -> Any:
    """Make the component that puts the negation cues in `doc.spans["negation_cues"]`.

    nlp: The pipeline.
    name: The component's name in it.
    lexicon: The user's own cues and headings: a path, a dict of phrases by label, or a list.
    default_cues: Whether the language's own cues are used too.
    """
    from .pipeline.cues import NegationCues

    return NegationCues(name, lexicon=lexicon, default_cues=default_cues, language=nlp.lang)


# spaCy checks a config against its factory's signature, so each factory spells its settings out.
@Language.factory(
    "negation_classifier",
    default_config={
        **_CLASSIFIER_SETTINGS,
        "scorer": {"@scorers": "spacy_negnap.negation_scorer.v1"},
    },
    assigns=_extensions_of(NEGATED),
    default_score_weights={"negation_f": 1.0, "negation_p": 0.0, "negation_r": 0.0},
)
def make_negation_classifier(
    nlp: Language,
    name: str,
    model: Model,
    span_keys: list[str],
    ent_types: list[str] | None,
    threshold: float,
    lexicon: LexiconSetting,
    default_cues: bool,
    gate: bool,
    extension_name: str,
    threads: int | None,
    scorer: Callable | None,
) -> Any:
    """Make the component that decides whether each mention is negated.

    nlp: The pipeline.
    name: The component's name in it.
    model: A model from one of the classifiers' architectures.
    span_keys: The span groups to assess, beside `doc.ents`.
    ent_types: The labels of the spans to assess. None or empty means all.
    threshold: The score from which a mention is negated.
    lexicon: The user's own cues and headings: a path, a dict of phrases by label, or a list.
    default_cues: Whether the language's own cues are used too.
    gate: Whether a mention that no cue could negate counts as not negated without the model.
    extension_name: The Span extension that gets the label.
    threads: The number of threads for every model in the process. None leaves it as it is.
    scorer: Scores the component on Examples. With None it has no scores.
    """
    from .pipeline.classifier import NegationClassifier

    return NegationClassifier(
        nlp,
        name,
        model,
        span_keys=span_keys,
        ent_types=ent_types,
        threshold=threshold,
        lexicon=lexicon,
        default_cues=default_cues,
        gate=gate,
        extension_name=extension_name,
        threads=threads,
        scorer=scorer,
    )


@Language.factory(
    "assertion_classifier",
    default_config={
        **_CLASSIFIER_SETTINGS,
        "extension_prefix": "",
        "scorer": {"@scorers": "spacy_negnap.assertion_scorer.v1"},
    },
    assigns=[*_extensions_of(*ATTRIBUTES), "span._.assertion", "span._.section_kind"],
    default_score_weights={
        "assertion_acc": 1.0,
        **{f"{extension_stem(attribute)}_f": 0.0 for attribute in ATTRIBUTES},
    },
)
def make_assertion_classifier(
    nlp: Language,
    name: str,
    model: Model,
    span_keys: list[str],
    ent_types: list[str] | None,
    threshold: float,
    lexicon: LexiconSetting,
    default_cues: bool,
    gate: bool,
    extension_name: str,
    extension_prefix: str,
    threads: int | None,
    scorer: Callable | None,
) -> Any:
    """Make the component that decides all five attributes of each mention.

    nlp: The pipeline.
    name: The component's name in it.
    model: A model from one of the classifiers' architectures.
    span_keys: The span groups to assess, beside `doc.ents`.
    ent_types: The labels of the spans to assess. None or empty means all.
    threshold: The score from which an attribute holds.
    lexicon: The user's own cues and headings: a path, a dict of phrases by label, or a list.
    default_cues: Whether the language's own cues are used too.
    gate: Whether a mention that no cue could negate counts as not negated, whatever the model says.
    extension_name: The Span extension that gets the label of negation.
    extension_prefix: Goes before the name of each attribute's extension, as in `is_negated`.
    threads: The number of threads for every model in the process. None leaves it as it is.
    scorer: Scores the component on Examples. With None it has no scores.
    """
    from .pipeline.classifier import AssertionClassifier

    return AssertionClassifier(
        nlp,
        name,
        model,
        span_keys=span_keys,
        ent_types=ent_types,
        threshold=threshold,
        lexicon=lexicon,
        default_cues=default_cues,
        gate=gate,
        extension_name=extension_name,
        extension_prefix=extension_prefix,
        threads=threads,
        scorer=scorer,
    )


@Language.factory(
    "negation_scope",
    assigns=["doc._.negations", "token._.in_negation_scope"],
    default_config={
        "model": {"@architectures": "spacy_negnap.BundledScope.v1"},
        "cues": "model",
        "use_sents": False,
        "convention": "notes",
        "lexicon": None,
        "default_cues": True,
        "scorer": {"@scorers": "spacy_negnap.negation_scope_scorer.v1"},
    },
    default_score_weights={
        "cue_f": 0.25,
        "scope_tokens_f": 0.25,
        "scope_match_f": 0.25,
        "scope_match_b_f": 0.0,
        "event_f": 0.25,
    },
)
def make_negation_scope(
    nlp: Language,
    name: str,
    model: Model,
    cues: str,
    use_sents: bool,
    convention: str,
    lexicon: LexiconSetting,
    default_cues: bool,
    scorer: Callable | None,
) -> Any:
    """Make the component that finds each negation cue's scope and event.

    nlp: The pipeline.
    name: The component's name in it.
    model: A model from one of the scope architectures.
    cues: "model" to find them, "given" to keep those in `doc._.negations`, or a span group's key.
    use_sents: Whether to use a Doc's own sentence boundaries, where it has any.
    convention: "notes", or "sem" for the guidelines of the *SEM 2012 task.
    lexicon: The user's own cues: a path, a dict of phrases by label, or a list of those.
    default_cues: Whether the language's own cues are used too.
    scorer: Scores the component on Examples. With None it has no scores.
    """
    from .pipeline.scope import NegationScope

    return NegationScope(
        nlp.vocab,
        model,
        name,
        cues=cues,
        use_sents=use_sents,
        convention=convention,
        lexicon=lexicon,
        default_cues=default_cues,
        nlp=nlp,
        scorer=scorer,
    )


@registry.architectures("spacy_negnap.OnePassClassifier.v1")
def one_pass_classifier(encoder: str = "bundled") -> Model[Any, Any]:
    """The default classifier, which encodes a sentence once for all its mentions.

    encoder: "bundled", a saved component's folder, or a Hugging Face name or folder.
    """
    from .ml.mention.architectures import build_one_pass_model

    return build_one_pass_model(encoder)


@registry.architectures("spacy_negnap.MarkerClassifier.v1")
def marker_classifier(encoder: str, max_length: int = 128) -> Model[Any, Any]:
    """A classifier of negation that encodes a sentence for each mention, with markers around it.

    encoder: A saved component's folder, or a Hugging Face name or folder. A checkpoint for
        sequence classification keeps its head, and any other gets a new one.
    max_length: The most wordpieces in one input.
    """
    from .ml.mention.architectures import build_marker_model

    return build_marker_model(encoder, max_length)


@registry.architectures("spacy_negnap.ListenerClassifier.v1")
def listener_classifier(tok2vec: Model, head_width: int = 128) -> Model[Any, Any]:
    """A classifier on the token vectors of another component, such as a shared `transformer`.

    tok2vec: The layer that gives the vectors, usually a listener.
    head_width: The size of the classifier's own layers.
    """
    from .ml.mention.listener import build_listener_model

    return build_listener_model(tok2vec, head_width)


@registry.architectures("spacy_negnap.BundledScope.v1")
def bundled_scope() -> Model[Any, Any]:
    """The trained scope model that comes with the package. Training it again fine-tunes it."""
    from .ml.scope.architectures import build_bundled_model

    return build_bundled_model()


@registry.architectures("spacy_negnap.ScopeTransformer.v1")
def scope_transformer(name: str, decoder: str = "crf") -> Model[Any, Any]:
    """An untrained scope model that finds cues in a pass of its own, and so needs no lexicon.

    name: A Hugging Face encoder's name or folder.
    decoder: "crf" to decode a scope as a whole, or "tokens" to decide each word alone.
    """
    from .ml.scope.architectures import build_transformer_model

    return build_transformer_model(name, decoder)


@registry.architectures("spacy_negnap.OnePassScope.v1")
def one_pass_scope(name: str, decoder: str = "crf") -> Model[Any, Any]:
    """An untrained scope model of the bundled kind, which reads only text that may have a cue.

    name: A Hugging Face encoder's name or folder.
    decoder: "crf" to decode a scope as a whole, or "tokens" to decide each word alone.
    """
    from .ml.scope.architectures import build_one_pass_model

    return build_one_pass_model(name, decoder)


@registry.architectures("spacy_negnap.ScopeBiLSTM.v1")
def scope_bilstm(
    features: str = "pos",
    width: int = 300,
    depth: int = 2,
    feature_width: int = 50,
    dropout: float = 0.5,
    cnn_init: bool = False,
) -> Model[Any, Any]:
    """Ghai's model. It resolves the scopes of given cues, and finds neither cues nor events.

    features: The tags that it reads: "pos", "upos" for universal tags, or "words" for none.
    width: The hidden size in each direction.
    depth: The number of stacked layers.
    feature_width: The size of the cue and tag embeddings.
    dropout: The dropout rate after each layer.
    cnn_init: Whether each LSTM starts from a CNN's summary of the sentence.
    """
    from .ml.scope.architectures import build_bilstm_model

    return build_bilstm_model(
        features=features,
        width=width,
        depth=depth,
        feature_width=feature_width,
        dropout=dropout,
        cnn_init=cnn_init,
    )


@registry.scorers("spacy_negnap.negation_scorer.v1")
def negation_scorer() -> Callable[..., dict[str, Any]]:
    """The scorer of `negation_classifier`: precision, recall and F1."""
    from .pipeline.gold import score_negation

    return score_negation


@registry.scorers("spacy_negnap.assertion_scorer.v1")
def assertion_scorer() -> Callable[..., dict[str, Any]]:
    """The scorer of `assertion_classifier`: each attribute's scores, and overall accuracy."""
    from .pipeline.gold import score_assertions

    return score_assertions


@registry.scorers("spacy_negnap.negation_scope_scorer.v1")
def scope_scorer() -> Callable[..., dict[str, Any]]:
    """The scorer of `negation_scope`: the measures of the *SEM 2012 task."""
    from .pipeline.scope import score_negations

    return score_negations


@registry.readers("spacy_negnap.Mentions.v1")
def mentions_reader(
    path: Path | None, gold_mentions: bool = True, shuffle: bool = False
) -> Callable[..., Any]:
    """The reader of a classifier's corpus.

    path: Labelled mentions, in any format that the package reads.
    gold_mentions: Whether the predicted Docs get the gold spans, without their labels. Switch it
        off to train or score an entity recognizer beside the classifier.
    shuffle: Whether to shuffle the examples.
    """
    from .training.mention_reader import create_mentions_reader

    return create_mentions_reader(path, gold_mentions, shuffle)


@registry.readers("spacy_negnap.ScopeCorpus.v1")
def scope_reader(
    path: Path | None, unnegated_share: float = 1.0, gold_tags: bool = True
) -> Callable[..., Any]:
    """The reader of a scope model's corpus.

    path: A DocBin (.spacy), BioScope (.xml) or *SEM columns, or a folder of such files.
    unnegated_share: The share of the Docs with no negation to keep, from 0 to 1.
    gold_tags: Whether the predicted Docs get the corpus's part-of-speech tags.
    """
    from .training.scope_reader import create_scope_corpus

    return create_scope_corpus(path, unnegated_share, gold_tags)


@registry.batchers("spacy_negnap.batch_by_length.v1")
def length_batcher(size: int, buffer: int = 4096) -> Callable[..., Any]:
    """A batcher that gives shuffled batches, each of examples of about one length.

    size: The number of examples in a batch.
    buffer: How many examples are read before they are cut into batches.
    """
    from .training.batcher import batch_by_length

    return partial(batch_by_length, size, buffer)


@registry.callbacks("spacy_negnap.fill_optimizer.v1")
def fill_optimizer() -> Callable[[Language], None]:
    """A callback for `initialize.before_init` that fills in the optimizer's variables.

    `spacy debug data` and `nlp.resume_training()` would otherwise read them as text.
    """

    def fill(nlp: Language) -> None:
        nlp.config["training"]["optimizer"] = nlp.config.interpolate()["training"]["optimizer"]

    return fill
