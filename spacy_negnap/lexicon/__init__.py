"""Cue entries, matching, importers and the English lexicon."""

from .entries import LABELS, NEGATING_LABELS, Entry
from .matching import Cue, Lexicon

__all__ = ["LABELS", "NEGATING_LABELS", "Cue", "Entry", "Lexicon"]
