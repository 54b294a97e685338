"""Reading the sensor's database."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from flask import abort, g

from lanwarden.store.schema import DATABASE
from lanwarden.web.site import site

LARGEST_INTEGER = (1 << 63) - 1


def rows(query: str, values: Sequence[Any] = ()) -> list[sqlite3.Row]:
    """Empty if the database cannot be read, since status and blocks are still worth showing."""
    try:
        if "database" not in g:  # opened for each request, because the sensor replaces a corrupt file
            g.database = sqlite3.connect(f"{(site().state_dir / DATABASE).absolute().as_uri()}?mode=ro", uri=True)
            g.database.row_factory = sqlite3.Row
            g.database.execute("PRAGMA cache_size = 64")  # pages; the kernel's cache serves as well
        return g.database.execute(query, values).fetchall()
    except sqlite3.DatabaseError:
        g.history_unreadable = True
        return []


def value(query: str, values: Sequence[Any] = ()) -> Any:
    return next((row[0] for row in rows(query, values)), None)


def close_database(_: BaseException | None) -> None:
    if database := g.pop("database", None):
        database.close()


def history_unreadable() -> bool:
    return "history_unreadable" in g


def require_history() -> None:
    """For replies that have no way to say that their history is missing."""
    rows("SELECT 1 FROM incidents LIMIT 1")
    if history_unreadable():
        abort(503, "The database cannot be read. Run `lanwarden doctor`.")


def marks(values: Sequence[Any]) -> str:
    """Placeholders for `IN`."""
    return f"({', '.join('?' * len(values))})"
