"""The HTTP service: a thin layer over the labeller that `negnap annotate` uses.

A request reaches a route (`routes.py`), is admitted and read (`admission.py`), and becomes rows
(`bodies.py`, `cnlp.py`). `dispatcher.py` then hands the rows to a process that runs `worker.py`.
"""
