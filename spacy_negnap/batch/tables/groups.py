"""Bringing the items of one key together, however many there are and in whatever order."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

# `head` is the position of the first item that has the same key.
_IN_GROUPS = "SELECT min(rowid) OVER (PARTITION BY key) AS head, item FROM items ORDER BY head"


class ItemGroups:
    """Items in a temporary database, which spills to a private file and so bounds the memory.

    keyed_items: Pairs of a key and an item, both of which JSON can hold. All are read at once.
    """

    def __init__(self, keyed_items: Iterable[tuple[Any, Any]]) -> None:
        self._database = sqlite3.connect("")
        rows = ((json.dumps(key), json.dumps(item)) for key, item in keyed_items)
        try:
            with _full_disk_explained():
                self._database.execute("CREATE TABLE items (key TEXT, item TEXT)")
                self._database.executemany("INSERT INTO items VALUES (?, ?)", rows)
        except BaseException:
            self.close()
            raise

    def all_items(self) -> Iterator[Any]:
        """Every item, whatever its key."""
        return (json.loads(item) for (item,) in self._database.execute("SELECT item FROM items"))

    def __iter__(self) -> Iterator[Iterator[Any]]:
        """The items of each key, with the keys in the order in which they first came."""
        with _full_disk_explained():
            for _, rows in groupby(self._database.execute(_IN_GROUPS), itemgetter(0)):
                yield (json.loads(item) for _, item in rows)

    def close(self) -> None:
        """Delete the temporary database."""
        self._database.close()


@contextmanager
def _full_disk_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(f"the temporary folder cannot hold the statuses ({error})") from None
