"""Every name that spaCy can ask for.

spaCy imports this module whenever any pipeline is made, so each function imports its own code.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from .types import ATTRIBUTES, NEGATED, LexiconSetting, stem_of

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
_SCOPE_SCORES = ("cue_f", "scope_tokens_f", "scope_match_f", "scope_match_b_f", "event_f")


def _assigned(*attributes: str) -> list[str]:
    names = ((a, f"{stem_of(a)}_score", f"{stem_of(a)}_cue") for a in attributes)
    return [f"span._.{name}" for group in names for name in group]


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
    from .pipeline.terms import ClinicalTerms

    return ClinicalTerms(name, terms=terms, spans_key=spans_key, lexicon=lexicon, language=nlp.lang)


@Language.factory(
    "negation_cues", default_config={"lexicon": None, "default_cues": True}, assigns=["doc.spans"]
)
def make_negation_cues(
    nlp: Language, name: str, lexicon: LexiconSetting, default_cues: bool
) -> Any:
    from .pipeline.cues import NegationCues

    return NegationCues(name, lexicon=lexicon, default_cues=default_cues, language=nlp.lang)


# spaCy checks a config against its factory's signature, so each factory spells its settings out.
@Language.factory(
    "negation_classifier",
    default_config=_CLASSIFIER_SETTINGS
    | {"scorer": {"@scorers": "spacy_negnap.negation_scorer.v1"}},
    assigns=_assigned(NEGATED),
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
    settings = dict(locals())
    from .pipeline.classifier import NegationClassifier

    return NegationClassifier(**settings)


@Language.factory(
    "assertion_classifier",
    default_config=_CLASSIFIER_SETTINGS
    | {"extension_prefix": "", "scorer": {"@scorers": "spacy_negnap.assertion_scorer.v1"}},
    assigns=[*_assigned(*ATTRIBUTES), "span._.assertion", "span._.section_kind"],
    default_score_weights={"assertion_acc": 1.0, **{f"{stem_of(a)}_f": 0.0 for a in ATTRIBUTES}},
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
    settings = dict(locals())
    from .pipeline.classifier import AssertionClassifier

    return AssertionClassifier(**settings)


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
    default_score_weights={name: 0.0 if "_b_" in name else 0.25 for name in _SCOPE_SCORES},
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
    settings = dict(locals())
    from .pipeline.scope import NegationScope

    return NegationScope(nlp.vocab, **settings)


@registry.architectures("spacy_negnap.OnePassClassifier.v1")
def one_pass_classifier(encoder: str = "bundled") -> Model[Any, Any]:
    """`encoder` is "bundled", a saved component's folder, or a Hugging Face name or folder."""
    from .ml.mention.architectures import build_one_pass_model

    return build_one_pass_model(encoder)


@registry.architectures("spacy_negnap.MarkerClassifier.v1")
def marker_classifier(encoder: str, max_length: int = 128) -> Model[Any, Any]:
    """A sequence-classification checkpoint keeps its head. Any other encoder gets a new one."""
    from .ml.mention.architectures import build_marker_model

    return build_marker_model(encoder, max_length)


@registry.architectures("spacy_negnap.ListenerClassifier.v1")
def listener_classifier(tok2vec: Model, head_width: int = 128) -> Model[Any, Any]:
    from .ml.mention.listener import build_listener_model

    return build_listener_model(tok2vec, head_width)


@registry.architectures("spacy_negnap.BundledScope.v1")
def bundled_scope() -> Model[Any, Any]:
    """The trained model that comes with the package. Training it again fine-tunes it."""
    from .ml.scope.architectures import build_bundled_model

    return build_bundled_model()


@registry.architectures("spacy_negnap.ScopeTransformer.v1")
def scope_transformer(name: str, decoder: str = "crf") -> Model[Any, Any]:
    """An untrained model on the Hugging Face encoder `name`, which may be a folder."""
    from .ml.scope.architectures import build_transformer_model

    return build_transformer_model(name, decoder)


@registry.architectures("spacy_negnap.OnePassScope.v1")
def one_pass_scope(name: str, decoder: str = "crf") -> Model[Any, Any]:
    """The bundled model's kind, which reads only what could be a cue, untrained on `name`."""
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
    """Ghai's model. It resolves the scopes of given cues, and finds neither cues nor events."""
    settings = dict(locals())
    from .ml.scope.architectures import build_bilstm_model

    return build_bilstm_model(**settings)


@registry.scorers("spacy_negnap.negation_scorer.v1")
def negation_scorer() -> Callable[..., dict[str, Any]]:
    from .pipeline.gold import score_negation

    return score_negation


@registry.scorers("spacy_negnap.assertion_scorer.v1")
def assertion_scorer() -> Callable[..., dict[str, Any]]:
    from .pipeline.gold import score_assertions

    return score_assertions


@registry.scorers("spacy_negnap.negation_scope_scorer.v1")
def scope_scorer() -> Callable[..., dict[str, Any]]:
    from .pipeline.scope import score_negations

    return score_negations


@registry.readers("spacy_negnap.Mentions.v1")
def mentions_reader(
    path: Path | None, gold_mentions: bool = True, shuffle: bool = False
) -> Callable[..., Any]:
    from .training.mention_reader import create_mentions_reader

    return create_mentions_reader(path, gold_mentions, shuffle)


@registry.readers("spacy_negnap.ScopeCorpus.v1")
def scope_reader(
    path: Path | None, unnegated_share: float = 1.0, gold_tags: bool = True
) -> Callable[..., Any]:
    from .training.scope_reader import create_scope_corpus

    return create_scope_corpus(path, unnegated_share, gold_tags)


@registry.batchers("spacy_negnap.batch_by_length.v1")
def length_batcher(size: int, buffer: int = 4096) -> Callable[..., Any]:
    from .training.batcher import batch_by_length

    return partial(batch_by_length, size, buffer)


@registry.callbacks("spacy_negnap.fill_optimizer.v1")
def fill_optimizer() -> Callable[[Language], None]:
    """`spacy debug data` and `resume_training` read the optimizer with its variables unfilled."""

    def fill(nlp: Language) -> None:
        nlp.config["training"]["optimizer"] = nlp.config.interpolate()["training"]["optimizer"]

    return fill
