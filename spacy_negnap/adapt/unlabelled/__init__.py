"""Adapt a classifier of negation to notes that have no labels, after Sun et al. 2021.

There are five steps, each in its own module:

1. `pseudo_data` samples sentences from the notes, and labels their nouns by rule (`noun_rules`).
2. `pretraining` trains a copy of the source on those labels, on cues and on masked words.
3. `threshold_search` finds how sure the source must be for its own labels to be trained on.
4. `self_training` trains the pre-trained copy on the source's labels that pass those thresholds.
5. `stage_choice` scores the source and each trained copy, which are the *stages*, and keeps one.
"""
