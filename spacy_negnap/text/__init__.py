"""Sentences, lines, and the context that a mention is read in."""
