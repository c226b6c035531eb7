"""The comparisons behind the docs' tables."""
