"""Training examples for the mention models."""
