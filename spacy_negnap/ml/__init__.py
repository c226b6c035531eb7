"""Networks, their storage and their runtimes.

A component holds a Thinc model, as spaCy requires. The model holds a `NetworkShim`, and the shim
holds a `Network`. Training by spaCy goes down through all three, and prediction calls the network
directly. A network knows nothing of the shim, the model or the component.
"""
