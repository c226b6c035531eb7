"""Adapting a classifier to unlabelled notes, after Sun et al. 2021."""
