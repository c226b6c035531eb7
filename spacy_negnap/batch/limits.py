"""Meeting an output format's limits as early as they can be known."""

from collections.abc import Iterable
from typing import Any

from ..formats import excel
from ..formats.limits import OutputLimitError

_OTHER_FORMATS = "write Parquet, CSV or JSONL"


def check_count(format: str, count: int, limit: int | None, unit: str) -> None:
    """Refuse `count` of some `unit` where the format holds only `limit`."""
    if limit and count > limit:
        fewer = "fewer labels" if unit == "columns" else "fewer notes, as with --sample N"
        raise OutputLimitError(
            f"{format} output is limited to {limit:,} {unit}. Give it {fewer}, or {_OTHER_FORMATS}."
        )


def check_sheet_cells(records: Iterable[list[Any]]) -> None:
    """Refuse rows that have a text which is too long for Excel."""
    for record in records:
        longest = max((excel.cell_length(cell) for cell in record if type(cell) is str), default=0)
        if longest > excel.MAX_CELL_LENGTH:
            raise OutputLimitError(
                f"A cell would have {longest:,} characters, and Excel holds "
                f"{excel.MAX_CELL_LENGTH:,}. Leave out the long column, or {_OTHER_FORMATS}."
            )
