"""`negnap teach`: the loop of questions and answers, as a page that is served on loopback.

The `server` hands each request of the page's scripts to one of the `routes`:

1. A click makes scripts/saving.js post the answer to /save, and the `answer_book` writes it to
   answers.jsonl.
2. Once a round is answered, scripts/main.js posts to /questions. The `session` gives the saved
   answers to its quick learner, which chooses the next round. The `history` remembers the round.
3. "Train the model" posts to /training/start, and `training` runs the steps and builds the wheel
   in other processes.
"""
