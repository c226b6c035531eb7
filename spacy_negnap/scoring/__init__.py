"""Scores for mentions and for scopes. Nothing here imports model code."""
