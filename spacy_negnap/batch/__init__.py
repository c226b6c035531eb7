"""Labelling many notes. Start at `annotate.py`, which shows the whole way from input to output."""
