"""Bringing the items of one key together, however many there are and in whatever order."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

_IN_GROUPS = "SELECT min(rowid) OVER (PARTITION BY key) AS head, item FROM items ORDER BY head"


class Groups:
    """Items as JSON. A database with no name spills to a private file, which bounds the memory."""

    def __init__(self, keyed_items: Iterable[tuple[Any, Any]]) -> None:
        self._database = sqlite3.connect("")
        self.close = self._database.close
        rows = ((json.dumps(key), json.dumps(item)) for key, item in keyed_items)
        try:
            with _full_disk_explained():
                self._database.execute("CREATE TABLE items (key TEXT, item TEXT)")
                self._database.executemany("INSERT INTO items VALUES (?, ?)", rows)
        except BaseException:
            self.close()
            raise

    def items(self) -> Iterator[Any]:
        return (json.loads(item) for (item,) in self._database.execute("SELECT item FROM items"))

    def __iter__(self) -> Iterator[Iterator[Any]]:
        """The items of each key, with the keys in the order in which they first came."""
        with _full_disk_explained():
            for _, rows in groupby(self._database.execute(_IN_GROUPS), itemgetter(0)):
                yield (json.loads(item) for _, item in rows)


@contextmanager
def _full_disk_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(f"the temporary folder cannot hold the statuses ({error})") from None
