"""The commands of `negnap` that rebuild the bundled models and the studies."""
