"""Readers of the public corpora that `negnap fetch` downloads."""
