"""What training needs, for users' models and the bundled ones alike.

For `spacy train`: `mention_reader`, `scope_reader` and `batcher`.
For training outside spaCy: `loop`, with `checkpoints`, `mention_items` and `hard_examples`.
For a trained network: `blending`, `calibration`, and a student by `distillation` and `bands`.
For comparing a classifier with the lexicon's rule: `negation_labellers`.
For preparing rows: `written`, `context_rows` and `repeats`.
"""
