"""The state folder: the database, and a second copy of what protection rests on."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from lanwarden.store.database import DatabaseFile, StoreError, put
from lanwarden.store.folder import lock_folder
from lanwarden.store.records import Row
from lanwarden.store.schema import DATABASE, SPARE
from lanwarden.store.standing import KEYS, Standing, as_row, read_standing


class StandingCopy:
    """Writes only what has changed since this file was last written."""

    def __init__(self, file: DatabaseFile) -> None:
        self.file = file
        self._saved = Standing()
        self._generation: int | None = None

    def read(self) -> Standing:
        with suppress(StoreError):
            return self.file.use(lambda database: read_standing(database.conn))
        return Standing()

    def holds(self, standing: Standing) -> bool:
        return self._generation == self.file.generation and self._saved == standing

    def write(self, standing: Standing, more: Callable[[Database], None] | None = None) -> None:
        def work(database: Database) -> None:
            self._write_changes(database, standing)
            if more:
                more(database)

        try:
            self.file.use(work)
        except StoreError:
            self._generation = None
            raise
        self._saved, self._generation = standing, self.file.generation

    def _write_changes(self, database: Database, standing: Standing) -> None:
        known = self._generation == self.file.generation
        for table, columns in KEYS.items():
            wanted: dict[Any, object] = getattr(standing, table)
            saved = getattr(self._saved, table) if known else {}
            if not known:
                database.conn.execute(f"DELETE FROM {table}")
            gone = (key if isinstance(key, tuple) else (key,) for key in saved.keys() - wanted.keys())
            where = " AND ".join(f"{column} = ?" for column in columns)
            database.conn.executemany(f"DELETE FROM {table} WHERE {where}", gone)
            put(
                database,
                table,
                (as_row(table, key, each) for key, each in wanted.items() if saved.get(key) is not each),
            )
        marks = {**standing.marks, "anchor": standing.anchor}
        put(database, "marks", ({"name": name, "value": json.dumps(value)} for name, value in marks.items()))


class Store:
    """Only one process at a time has it open."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = lock_folder(state_dir)
        self._main = StandingCopy(DatabaseFile(state_dir / DATABASE, shared=True))
        self._spare = StandingCopy(DatabaseFile(state_dir / SPARE, shared=False))
        self.error: str | None = None  # why the last write failed, wholly or in part

    @property
    def corrupt_files(self) -> list[Path]:
        return [copy.file.path for copy in (self._main, self._spare) if copy.file.was_corrupt]

    def load(self) -> Standing:
        """The later of the two copies."""
        copies = self._main.read(), self._spare.read()
        return max(copies, key=lambda standing: standing.marks.get("revision", -1))

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with suppress(StoreError):
            return self._main.file.use(lambda database: list(database.query(sql, parameters)))
        return []

    def save(self, standing: Standing, records: Callable[[Database], None] | None) -> tuple[bool, bool]:
        """Whether the standing state is safe on disk, and whether the records are."""
        errors = {}
        for copy, more in ((self._spare, None), (self._main, records)):
            if more or not copy.holds(standing):
                try:
                    copy.write(standing, more)
                except StoreError as error:
                    errors[copy] = str(error)
        self.error = next(iter(errors.values()), None)
        return len(errors) < 2, self._main not in errors

    def close(self) -> None:
        self._main.file.close()
        self._spare.file.close()
        os.close(self._folder)
