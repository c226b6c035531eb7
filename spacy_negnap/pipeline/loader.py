"""Load a classifier for the command line and for workers."""

import warnings
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from .. import registry  # noqa: F401 (a worker may have the code without its entry points)
from ..errors import InputError, NegnapWarning
from ..lang import DEFAULT_LANGUAGE
from ..ml.network_files import SETTINGS_FILE
from .classifier import MentionClassifier

FACTORY, ASSERTION_FACTORY = "negation_classifier", "assertion_classifier"


def load_pipeline(
    model: str | Path | None = None,
    *,
    assertion: bool = False,
    language: str | None = None,
    **settings: Any,
) -> Language:
    """The bundled model, a saved or installed pipeline, or a Hugging Face checkpoint.

    With `assertion` its classifier decides all five attributes. `settings` override its own.
    """
    if model is not None and str(model) != "bundled":
        folder, name = Path(model), str(model)
        if (folder / "config.cfg").is_file() or not folder.exists() and spacy.util.is_package(name):
            return _saved_pipeline(model, assertion, language, settings)
        settings = {"model": {"@architectures": _architecture(name), "encoder": name}, **settings}
    try:
        nlp = spacy.blank(language or DEFAULT_LANGUAGE)
    except ImportError:
        fix = "Give a code that spaCy knows, such as es."
        raise InputError(str(language), None, "there is no such language", fix) from None
    nlp.add_pipe(ASSERTION_FACTORY if assertion else FACTORY, config=settings)
    return nlp


def load_classifier(model: str | Path | None = None, **settings: Any) -> Any:
    return classifier_of(load_pipeline(model, **settings))


def classifier_of(nlp: Language) -> Any:
    pipes = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, MentionClassifier)]
    return max(pipes, key=lambda pipe: len(pipe.fixed_attributes))


def _architecture(model: str) -> str:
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


def _saved_pipeline(
    model: str | Path, assertion: bool, language: str | None, settings: dict[str, Any]
) -> Language:
    folder = Path(model)
    if not folder.exists():
        folder = next(spacy.util.get_package_path(str(model)).glob("*/config.cfg")).parent
    config = spacy.util.load_config(folder / "config.cfg")
    if language not in (None, config["nlp"]["lang"]):
        problem = f"it is a pipeline for the language {config['nlp']['lang']!r}, not {language!r}"
        raise InputError(model, None, problem, "Leave out the language, or give another model.")
    names = [
        name
        for factory in (ASSERTION_FACTORY, FACTORY)
        for name in config["nlp"]["pipeline"]
        if config["components"][name].get("factory") == factory
    ]
    if not names:
        fix = f'Add one with nlp.add_pipe("{FACTORY}") and save it again.'
        raise InputError(model, None, f"the pipeline has no {FACTORY}", fix)
    settings = settings | ({"factory": ASSERTION_FACTORY} if assertion else {})
    if isinstance(settings.get("lexicon"), dict):  # spaCy would take it for a config section.
        settings["lexicon"] = [settings["lexicon"]]
    return spacy.load(model, config={f"components.{names[0]}.{k}": v for k, v in settings.items()})
