"""Training examples for the scope models."""
