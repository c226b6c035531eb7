"""Negation for spaCy: cues, negated mentions and scopes.

spaCy imports this package whenever any pipeline is made, so it imports nothing until asked.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "InputError": "errors",
    "Negation": "extensions.negations",
    "NegnapError": "errors",
    "NegnapWarning": "errors",
    "annotate": "batch.frames",
    "exact_span": "extensions.negations",
    "render": "visualize",
    "set_threads": "ml.threads",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
