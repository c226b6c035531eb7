"""Networks that find negation cues, their scopes and their events.

`network.py` has what they share. `one_pass.py` is the bundled model, and extends `transformer.py`.
`bilstm.py` is the model of Ghai (2019).
"""
