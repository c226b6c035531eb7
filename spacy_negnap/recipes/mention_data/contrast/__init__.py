"""Seeded pairs of training rows that differ only in what decides a label.

`pairs` draws a frame from the files in grammar/. `templates` expands the frame to two texts,
`rendering` makes those into markup, and `noise` adds the same slips of typing to both.
"""

from .pairs import generate_pairs

__all__ = ["generate_pairs"]
