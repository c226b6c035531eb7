"""Tables of figures for the terminal."""

from typing import Literal

# wasabi would cut a column's width, and so its alignment, at 30 characters.
_WIDEST_COLUMN = 1000


def aligned_table(header: list[str], rows: list[list[str]]) -> str:
    """A table with its first column aligned to the left, and the others to the right.

    header: The columns' titles.
    rows: The cells of each row. A short row is filled up with empty cells.
    """
    import wasabi

    full_rows = [row + [""] * (len(header) - len(row)) for row in rows]
    aligns: list[Literal["l", "r", "c"]] = ["r"] * len(header)
    aligns[0] = "l"
    return wasabi.table(full_rows, header, aligns=aligns, max_col=_WIDEST_COLUMN).strip("\n")
