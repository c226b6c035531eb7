"""Thin spaCy components."""
