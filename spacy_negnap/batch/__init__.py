"""Labelling many notes. Start at `annotate.py`, which goes from the input to the output."""
