"""Load a classifier for the command line and for workers."""

import warnings
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Config

from .. import registry  # noqa: F401 (a worker may have the code without its entry points)
from ..errors import InputError, NegnapWarning
from ..lang import DEFAULT_LANGUAGE
from ..ml.network_files import SETTINGS_FILE
from .classifier import MentionClassifier

NEGATION_FACTORY = "negation_classifier"
ASSERTION_FACTORY = "assertion_classifier"


def load_pipeline(
    model: str | Path | None = None,
    *,
    assertion: bool = False,
    language: str | None = None,
    **settings: Any,
) -> Language:
    """Load a pipeline that has a classifier.

    model: A saved or installed pipeline, a saved network's folder, or a Hugging Face checkpoint.
        None or "bundled" means the bundled model.
    assertion: Whether the classifier is to decide all five attributes.
    language: The notes' language code. None means a saved pipeline's own, or else English.
    **settings: Settings of the classifier, which override any that were saved.
    """
    if model is not None and str(model) != "bundled":
        if _is_pipeline(model):
            return _load_saved_pipeline(model, assertion, language, settings)
        model_config = {"@architectures": _architecture_for(str(model)), "encoder": str(model)}
        settings = {"model": model_config, **settings}
    try:
        nlp = spacy.blank(language or DEFAULT_LANGUAGE)
    except ImportError:
        fix = "Give a code that spaCy knows, such as es."
        raise InputError(str(language), None, "there is no such language", fix) from None
    nlp.add_pipe(ASSERTION_FACTORY if assertion else NEGATION_FACTORY, config=settings)
    return nlp


def load_classifier(model: str | Path | None = None, **settings: Any) -> Any:
    """Load a pipeline, and give its classifier.

    model: As for `load_pipeline`.
    **settings: The other arguments of `load_pipeline`.
    """
    return classifier_of(load_pipeline(model, **settings))


def classifier_of(nlp: Language) -> Any:
    """A pipeline's classifier. Of several, the first of those that decide the most attributes.

    nlp: A pipeline that has at least one classifier.
    """
    classifiers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, MentionClassifier)]
    return max(classifiers, key=lambda classifier: len(classifier.fixed_attributes))


def _is_pipeline(model: str | Path) -> bool:
    if Path(model).exists():
        return Path(model, "config.cfg").is_file()
    return spacy.util.is_package(str(model))


def _architecture_for(model: str) -> str:
    """The architecture that loads a saved network, or the one that loads a checkpoint."""
    if Path(model, SETTINGS_FILE).is_file():
        return "spacy_negnap.OnePassClassifier.v1"
    if _is_hub_name(model):
        message = f"there is no folder {model}, so it is looked up on the Hugging Face hub."
        warnings.warn(message, NegnapWarning, stacklevel=3)
    elif not Path(model, "config.json").is_file():
        fix = "Give a saved pipeline's folder, an installed pipeline, or a Hugging Face checkpoint."
        raise InputError(model, None, "there is no such model", fix)
    return "spacy_negnap.MarkerClassifier.v1"


def _is_hub_name(name: str) -> bool:
    """Such as "tmills/roberta_sfda_sharpseed", and not a mistyped path below a folder."""
    owner, _, rest = name.partition("/")
    return bool(owner and rest) and "/" not in rest and not Path(owner).exists()


def _load_saved_pipeline(
    model: str | Path, assertion: bool, language: str | None, settings: dict[str, Any]
) -> Language:
    config = _saved_config(model)
    saved_language = config["nlp"]["lang"]
    if language not in (None, saved_language):
        problem = f"it is a pipeline for the language {saved_language!r}, not {language!r}"
        raise InputError(model, None, problem, "Leave out the language, or give another model.")
    name = _classifier_name(config)
    if name is None:
        fix = f'Add one with nlp.add_pipe("{NEGATION_FACTORY}") and save it again.'
        raise InputError(model, None, f"the pipeline has no {NEGATION_FACTORY}", fix)

    settings = dict(settings)
    if assertion:
        settings["factory"] = ASSERTION_FACTORY
    if isinstance(settings.get("lexicon"), dict):  # spaCy would take it for a config section.
        settings["lexicon"] = [settings["lexicon"]]
    overrides = {f"components.{name}.{setting}": value for setting, value in settings.items()}
    return spacy.load(model, config=overrides)


def _saved_config(model: str | Path) -> Config:
    if Path(model).exists():
        return spacy.util.load_config(Path(model, "config.cfg"))
    package = spacy.util.get_package_path(str(model))
    return spacy.util.load_config(next(package.glob("*/config.cfg")))


def _classifier_name(config: Config) -> str | None:
    """The name of the component that `classifier_of` will choose, or None if there is none."""
    for factory in (ASSERTION_FACTORY, NEGATION_FACTORY):
        for name in config["nlp"]["pipeline"]:
            if config["components"][name].get("factory") == factory:
                return name
    return None
