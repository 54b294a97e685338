"""Reading the sensor's database."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from flask import g

from lanwarden.store.schema import DATABASE
from lanwarden.web.site import site

LARGEST_INTEGER = (1 << 63) - 1


def rows(query: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
    """Empty if the database cannot be read, since status and blocks are still worth showing."""
    address = f"{(site().state_dir / DATABASE).absolute().as_uri()}?mode=ro"
    try:  # opened each time, because the sensor replaces a corrupt file
        with closing(sqlite3.connect(address, uri=True, timeout=2)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA cache_size = 64")  # pages; the kernel's cache serves as well
            return database.execute(query, values).fetchall()
    except sqlite3.DatabaseError:
        g.history_unreadable = True
        return []


def value(query: str, values: Sequence[Any] = ()) -> Any:
    return next((row[0] for row in rows(query, values)), None)


def history_unreadable() -> bool:
    return "history_unreadable" in g


def marks(values: Sequence[Any]) -> str:
    """Placeholders for `IN`."""
    return f"({', '.join('?' * len(values))})"
