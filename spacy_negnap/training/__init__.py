"""Training data for the classifier, and the steps that make the bundled model."""
