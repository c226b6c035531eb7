"""`negnap teach`: the loop of questions and answers, as a page that is served on loopback.

The `server` hands each request of the page's scripts to one of the `routes`. The `session` lists
mentions with the quick learner's labels, the `answer_book` saves answers, the `history` remembers
what was asked, and `training` runs the later steps and builds the wheel in other processes.
"""
