"""Thin spaCy components. `classifier` shows the way from a Doc to `span._.negated`."""
