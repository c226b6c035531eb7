"""Adapting a classifier to notes that have no labels, after Sun et al. 2021."""
