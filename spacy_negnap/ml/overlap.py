"""The old names of `pausable`, until `batch` imports that module."""

from .pausable import Pausable, finish
from .pausable import interleave as overlapped

__all__ = ["Pausable", "finish", "overlapped"]
