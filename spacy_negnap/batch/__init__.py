"""Labelling many notes: mentions, workers, output files and resumable runs."""
