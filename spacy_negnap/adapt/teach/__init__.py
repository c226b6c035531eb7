"""`negnap teach`: the loop of questions and answers, as a page that is served on loopback."""
