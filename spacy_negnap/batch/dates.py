"""Dates as people write them. Only a whole column can say whether 01/02 is in January."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

from ..errors import NegnapError

#: The orders in which day, month and year can be written.
DATE_ORDERS = ("dmy", "mdy", "ymd")

_LONGEST_DATE = 80
# De-identified notes are moved up to two centuries ahead. Other years mark a missing date.
_YEARS = range(1901, 2300)
_THREE_NUMBERS = re.compile(
    r"(?<![\d:/.-])(\d\d?)([/.-] ?| )(\d\d?)(?:[/.-] ?| )(\d{4}|\d\d(?!:))(?!\d)"
)
_NO_ORDER_NEEDED = re.compile(r"[A-Za-z]{3}|\A(\d{4}(?!\d)|\d{8}|\d\d?[/.-]\d{4}\Z)|\d{4}[/.-]\d")
# SAS and Oracle write 01FEB2024:10:30:00 and 01-FEB-24 10.30.00.
_COLON_AFTER_YEAR = re.compile(r"(?<=[A-Za-z]{3}\d{4}):")
_DOTTED_TIME = re.compile(r"(?<=[A-Za-z]{3}-\d\d )(\d\d)\.(\d\d)\.")


@lru_cache(maxsize=10_000)
def readings(text: str) -> Mapping[str, datetime]:
    """The moment that a cell stands for in each order that can read it. No date gives none."""
    text = " ".join(text.split())
    if len(text) > _LONGEST_DATE:
        return {}
    text = _DOTTED_TIME.sub(r"\1:\2:", _COLON_AFTER_YEAR.sub(" ", text))
    if numbers := _THREE_NUMBERS.search(text):
        time = f"{text[: numbers.start()]} {text[numbers.end() :]}"
        written = {order: f"{date} {time}" for order, date in _year_first(numbers).items()}
    else:
        written = dict.fromkeys(DATE_ORDERS, text) if _NO_ORDER_NEEDED.search(text) else {}
    moments = {version: _parsed(version) for version in set(written.values())}
    return {order: moment for order, version in written.items() if (moment := moments[version])}


def _year_first(numbers: re.Match[str]) -> dict[str, str]:
    """Each way to read three numbers, spelled so that dateutil has no order to guess."""
    first, separator, second, last = numbers.groups()
    year = _full_year(int(last))
    dates = {"dmy": f"{year}-{second}-{first}", "mdy": f"{year}-{first}-{second}"}
    if separator == "-" and len(first) == len(last) == 2:
        dates["ymd"] = f"{_full_year(int(first))}-{second}-{last}"
    return dates


def _full_year(year: int) -> int:
    """A note with a year of two digits was written in the past."""
    if year >= 100:
        return year
    next_year = datetime.now().year + 1
    return next_year - (next_year - year) % 100


@cache
def _parser() -> Any:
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
    """The order in which a column's dates are written. It refuses where that would be a guess."""
    fitting = set(DATE_ORDERS)
    disagreeing: set[tuple[str, str]] = set()
    for cell in cells:
        if found := readings(cell):
            fitting &= found.keys()
            disagreeing.update((a, b) for a, b in combinations(found, 2) if found[a] != found[b])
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
    return min(fitting or DATE_ORDERS)


def read_date(cell: str, order: str) -> datetime:
    """A cell that has `readings`. One that can be read in only one way needs no order."""
    found = readings(cell)
    return found[order] if order in found else next(iter(found.values()))
