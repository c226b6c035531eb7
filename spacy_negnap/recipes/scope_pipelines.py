"""A scope network inside a spaCy pipeline: loading it, saving it, and reading as it does there."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language

from ..errors import InputError
from ..lang import DEFAULT_LANGUAGE
from ..ml.scope.one_pass import OnePassScope
from ..ml.scope.transformer import ScopeTransformer
from ..pipeline.scope import GIVEN_CUES, NegationScope
from .scope_data.examples import ScopeExample, convention_of, example_to_doc


def load_network(pipeline: str, *, one_pass: bool = False) -> ScopeTransformer:
    """Load the first scope transformer of a saved pipeline.

    pipeline: The pipeline's folder or package name.
    one_pass: Whether a network that finds cues in a pass of its own is made into a `OnePassScope`.
    """
    for _, pipe in spacy.load(pipeline).pipeline:
        if isinstance(pipe, NegationScope) and isinstance(pipe.network, ScopeTransformer):
            if one_pass and not isinstance(pipe.network, OnePassScope):
                return OnePassScope.from_tagger(pipe.network)
            return pipe.network
    fix = "Name a pipeline from `negnap scope train`."
    raise InputError(pipeline, None, "the pipeline has no scope transformer", fix)


def save_pipeline(network: ScopeTransformer, output: Path, *, compress: bool) -> None:
    """Save a network as a pipeline that has only `negation_scope`.

    network: A trained network. Its settings are given the default language.
    output: The pipeline's folder, which is made if it is missing.
    compress: Whether to store large matrices in int8, at a quarter of the size.
    """
    network.settings["language"] = DEFAULT_LANGUAGE
    output.mkdir(parents=True, exist_ok=True)
    nlp, _ = _pipeline_with(network.clone(compress=compress))
    nlp.to_disk(output)


def as_network_input(network: ScopeTransformer, examples: Iterable[ScopeExample]) -> list[Any]:
    """Cut examples up as the component would for a network, with their negations.

    network: The network that is to read them.
    examples: Sentences or rows. One row may give several sentences.
    RETURNS: `Passage`s for a `OnePassScope`, and otherwise `Sentence`s.
    """
    nlp, component = _pipeline_with(network)
    sentences: list[Any] = []
    for example in examples:
        doc = example_to_doc(nlp, example)
        component.convention = convention_of(example)
        sentences += component.view(doc, doc._.negations, use_sents=True).sentences()
    return sentences


def _pipeline_with(network: ScopeTransformer) -> tuple[Language, NegationScope]:
    nlp = spacy.blank(DEFAULT_LANGUAGE)
    config = {} if network.finds_cues else {"cues": GIVEN_CUES}
    component = cast(NegationScope, nlp.add_pipe("negation_scope", config=config))
    component.network = network
    return nlp, component
