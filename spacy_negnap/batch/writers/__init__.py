"""The third step: writing labelled batches.

A `Writer` knows where the results go: a file, standard output or, in `database/`, a table. For the
first two, a `Formatter` knows what is written: a table, the labelled rows, or a review page.
"""
