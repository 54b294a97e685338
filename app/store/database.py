"""One SQLite file: opened, migrated, written in transactions, and set aside if it is corrupt."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlite_utils import Database

from lanwarden.errors import UserError
from lanwarden.store.folder import dashboard_user
from lanwarden.store.schema import MIGRATIONS

Result = TypeVar("Result")
CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
COMPANIONS = ("-wal", "-shm", "-journal")
LOG_BYTES = 1 << 20

log = logging.getLogger(__name__)


class StoreError(UserError):
    """The disk did not take or give what was asked. Trying again later may work."""


class DatabaseFile:
    """`shared` is for a file that the dashboard reads meanwhile. Any other needs no disk space to be read."""

    def __init__(self, path: Path, shared: bool) -> None:
        self.path = path
        self.generation = 0  # changes when earlier writes can no longer be counted on
        self.was_corrupt = False
        self._shared = shared
        self._database: Database | None = None
        self._inode = 0

    def use(self, work: Callable[[Database], Result]) -> Result:
        """Run `work` in one transaction; once more, on a new file, if this one turns out corrupt."""
        try:
            try:
                return self._transact(work)
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in CORRUPT:
                    raise
                self._set_aside()
                return self._transact(work)
        except (sqlite3.Error, OSError) as error:
            self.close()
            cause = error.strerror if isinstance(error, OSError) else error
            raise StoreError(f"Cannot write {self.path} ({cause}); free some space or make it writable.") from error

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _transact(self, work: Callable[[Database], Result]) -> Result:
        if self._database and not (self.path.exists() and self.path.stat().st_ino == self._inode):
            self.close()  # it was deleted or replaced under us
        database = self._database or self._open()
        with database.conn:
            database.conn.execute("BEGIN")
            return work(database)

    def _open(self) -> Database:
        if not self.path.exists():
            os.close(os.open(self.path, os.O_CREAT, 0o600))
        for suffix in ("", *COMPANIONS):  # SQLite gives new companions the main file's owner and mode
            with suppress(OSError):
                os.chown(f"{self.path}{suffix}", -1, dashboard_user().gid)
                os.chmod(f"{self.path}{suffix}", 0o640)
        self._inode = self.path.stat().st_ino
        self.generation += 1
        connection = sqlite3.connect(self.path, timeout=2, check_same_thread=False)
        database = self._database = Database(connection, execute_plugins=False)
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            self.close()
            raise UserError(f"{self.path} is from a newer release; upgrade Lanwarden or move that file away.")
        if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("failed its check")
        if not version:
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
        if self._shared:
            database.enable_wal()
            database.executescript(f"PRAGMA journal_size_limit = {LOG_BYTES}; PRAGMA wal_autocheckpoint = 256")
        database.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -512")
        for reached, script in enumerate(MIGRATIONS[version:], version + 1):
            connection.executescript(f"BEGIN; {script} PRAGMA user_version = {reached}; COMMIT")
        return database

    def _set_aside(self) -> None:
        self.close()
        for suffix in COMPANIONS:
            with suppress(FileNotFoundError):
                os.replace(f"{self.path}{suffix}", f"{self.path}.corrupt{suffix}")
        os.replace(self.path, f"{self.path}.corrupt")
        self.was_corrupt = True
        log.error("%s was corrupt. It is now %s.corrupt, and a new one was begun.", self.path, self.path.name)


def put(database: Database, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Insert or replace. Unlike the library's own inserts, it leaves the transaction open."""
    if rows := list(rows):
        names, values = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
        database.conn.executemany(f"INSERT OR REPLACE INTO {table} ({names}) VALUES ({values})", rows)
