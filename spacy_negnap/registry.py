"""Importing this registers every factory, architecture, reader and scorer with spaCy."""

# ruff: noqa: F401
from .pipeline.classifier import make_negation_classifier
from .pipeline.cues import make_negation_cues
from .pipeline.scope import make_negation_scope
from .scope import readers
from .training import batcher, reader
