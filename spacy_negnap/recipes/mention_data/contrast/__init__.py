"""Seeded pairs of training rows that differ only in what decides a label."""

from .pairs import generate_pairs

__all__ = ["generate_pairs"]
