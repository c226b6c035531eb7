"""Dates as people write them. Only a whole column can say whether 01/02 is in January."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from functools import cache, lru_cache
from itertools import combinations
from typing import TYPE_CHECKING

from ..errors import NegnapError

if TYPE_CHECKING:
    from dateutil.parser import parser as DateParser

#: The orders in which day, month and year can be written.
DATE_ORDERS = ("dmy", "mdy", "ymd")

_LONGEST_DATE = 80
# De-identified notes are moved up to two centuries ahead. Other years mark a missing date.
_YEARS = range(1901, 2300)
# Such as 01/02/2024 or 1.2.24. The groups: a number, its separator, a number, and a number.
_THREE_NUMBERS = re.compile(
    r"(?<![\d:/.-])(\d\d?)([/.-] ?| )(\d\d?)(?:[/.-] ?| )(\d{4}|\d\d(?!:))(?!\d)"
)
# A month's name, a year that comes first, or a month and a year alone.
_NO_ORDER_NEEDED = re.compile(r"[A-Za-z]{3}|\A(\d{4}(?!\d)|\d{8}|\d\d?[/.-]\d{4}\Z)|\d{4}[/.-]\d")
# SAS and Oracle write 01FEB2024:10:30:00 and 01-FEB-24 10.30.00.
_COLON_AFTER_YEAR = re.compile(r"(?<=[A-Za-z]{3}\d{4}):")
_DOTTED_TIME = re.compile(r"(?<=[A-Za-z]{3}-\d\d )(\d\d)\.(\d\d)\.")


@lru_cache(maxsize=10_000)
def date_readings(text: str) -> Mapping[str, datetime]:
    """The ways in which a cell can be read as a date.

    text: The cell as it was typed, with or without a time of day.
    RETURNS: The moment for each of `DATE_ORDERS` that fits. It is empty if the cell is no date.
    """
    text = " ".join(text.split())
    if len(text) > _LONGEST_DATE:
        return {}
    text = _COLON_AFTER_YEAR.sub(" ", text)
    text = _DOTTED_TIME.sub(r"\1:\2:", text)
    if numbers := _THREE_NUMBERS.search(text):
        time = f"{text[: numbers.start()]} {text[numbers.end() :]}"
        spellings = {order: f"{date} {time}" for order, date in _year_first(numbers).items()}
    elif _NO_ORDER_NEEDED.search(text):
        spellings = dict.fromkeys(DATE_ORDERS, text)
    else:
        return {}
    # Parsing is slow, so a spelling that several orders share is parsed once.
    moments = {spelling: _parsed(spelling) for spelling in set(spellings.values())}
    readings = {}
    for order, spelling in spellings.items():
        if moment := moments[spelling]:
            readings[order] = moment
    return readings


def _year_first(numbers: re.Match[str]) -> dict[str, str]:
    """Each way to read three numbers, spelled so that dateutil has no order to guess."""
    first, separator, second, last = numbers.groups()
    year = _full_year(int(last))
    dates = {"dmy": f"{year}-{second}-{first}", "mdy": f"{year}-{first}-{second}"}
    if separator == "-" and len(first) == len(last) == 2:
        dates["ymd"] = f"{_full_year(int(first))}-{second}-{last}"
    return dates


def _full_year(year: int) -> int:
    """Notes are from the past, so two digits mean the latest such year, up to next year."""
    if year >= 100:
        return year
    next_year = datetime.now().year + 1
    return next_year - (next_year - year) % 100


@cache
def _parser() -> "DateParser":
    from dateutil import parser

    class PastYears(parser.parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified else _full_year(year)

    return parser.parser(PastYears())


def _parsed(text: str) -> datetime | None:
    """A time with an offset is turned to UTC. A zone's name, which may mean several, is ignored."""
    with suppress(ValueError, ArithmeticError):
        moment = _parser().parse(text, default=datetime.min, tzinfos=lambda name, offset: offset)
        if moment.tzinfo:
            moment = moment.astimezone(timezone.utc).replace(tzinfo=None)
        if moment.year in _YEARS:
            return moment
    return None


def find_date_order(cells: Iterable[str], column: str) -> str:
    """Find the order in which a column's dates are written, or refuse if that would be a guess.

    cells: All the column's cells. Those that are no date are ignored.
    column: The column's name, for messages.
    RETURNS: One of `DATE_ORDERS`.
    """
    fitting = set(DATE_ORDERS)
    # Pairs of orders that give some cell two different moments.
    disagreeing: set[tuple[str, str]] = set()
    for cell in cells:
        readings = date_readings(cell)
        if not readings:
            continue
        fitting &= readings.keys()
        for one, other in combinations(readings, 2):
            if readings[one] != readings[other]:
                disagreeing.add((one, other))
    if disagreeing and not fitting:
        raise NegnapError(
            f"Column {column!r} has the day before the month in some dates and after it in others, "
            "so some cannot be told apart. Write them all one way, such as 2024-01-31."
        )
    if any(fitting.issuperset(pair) for pair in disagreeing):
        raise NegnapError(
            f"The day and the month in column {column!r} cannot be told apart. Give their order "
            f"with --date-order {' or '.join(sorted(fitting))}, or write dates as 2024-01-31."
        )
    # The orders that are left all give the same moments, so any of them will do.
    return min(fitting or DATE_ORDERS)


def read_date(cell: str, order: str) -> datetime:
    """The moment that a cell stands for.

    cell: A cell that has `date_readings`.
    order: The column's order. A cell that does not fit it is read in the order that it does fit.
    """
    readings = date_readings(cell)
    if order in readings:
        return readings[order]
    return next(iter(readings.values()))
