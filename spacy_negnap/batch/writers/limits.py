"""Refusing results that exceed an output format's limits, as early as that can be known."""

from ...formats import excel
from ...formats.limits import OutputLimitError
from ..tables.base import TableRows

_OTHER_FORMATS = "write Parquet, CSV or JSONL"


def check_count(format: str, count: int, limit: int | None, unit: str) -> None:
    """Refuse more of something than a format can hold.

    format: The format's name.
    count: How many there are so far.
    limit: How many the format holds, or None if it has no limit.
    unit: What is counted, in the plural, such as "rows" or "columns".
    """
    if limit and count > limit:
        fewer = "fewer labels" if unit == "columns" else "fewer notes, as with --sample N"
        raise OutputLimitError(
            f"{format} output is limited to {limit:,} {unit}. Give it {fewer}, or {_OTHER_FORMATS}."
        )


def check_sheet_cells(rows: TableRows) -> None:
    """Refuse a text that is too long for one of Excel's cells.

    rows: Some rows of the table.
    """
    for cells in rows:
        longest = max((excel.cell_length(cell) for cell in cells if type(cell) is str), default=0)
        if longest > excel.MAX_CELL_LENGTH:
            raise OutputLimitError(
                f"A cell would have {longest:,} characters, and Excel holds "
                f"{excel.MAX_CELL_LENGTH:,}. Leave out the long column, or {_OTHER_FORMATS}."
            )
