"""Negation for spaCy: cues, negated mentions and scopes.

spaCy imports this package whenever any pipeline is made, so it imports nothing until asked.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# The module that each public name is imported from, at its first use.
_MODULES = {
    "InputError": "errors",
    "Negation": "extensions.negations",
    "NegnapError": "errors",
    "NegnapWarning": "errors",
    "annotate": "batch.frames",
    "exact_span": "extensions.negations",
    "render": "visualize",
    "set_threads": "ml.threads",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
