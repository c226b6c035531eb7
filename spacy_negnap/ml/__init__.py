"""Networks, their storage and their runtimes.

A component holds a Thinc model, as spaCy requires. The model holds a `NetworkShim`, and the shim
holds a `Network`. Training by spaCy goes down through all three, and prediction calls the network
directly. A network knows nothing of the shim, the model or the component.

piece      A wordpiece: a word, or part of one, in the encoder's vocabulary.
feature    A fact about a piece, such as being in a cue. Its embedding is added to the piece's.
encoder    The transformer that gives a vector, the hidden state, for each piece.
head       A few layers that turn hidden states into a decision.
student    A small copy of a network. It answers first, and the network checks its unsure answers.
"""
