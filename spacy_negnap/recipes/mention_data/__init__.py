"""Training examples for the mention models.

`sources` gives the English rows and `multilingual` those of the other languages. Both cut their
examples into contexts with `variation`, and make changed copies with `augmenter`. `mixture` joins
the results, and drops what repeats an evaluation text.

The same seed must give the same rows, so that a bundled model can be rebuilt. Adding, removing or
reordering a random draw in this package changes every row that is drawn after it.
"""
