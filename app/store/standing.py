"""What must outlive a restart: blocks, strikes and the owner's exceptions. Reading it needs only sqlite3."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from lanwarden.defend.blocks import Block
from lanwarden.defend.dac import Strikes
from lanwarden.defend.exceptions import Allowed, Expected
from lanwarden.defend.measure import Measure
from lanwarden.errors import UserError
from lanwarden.store.clock import Anchor, Clock
from lanwarden.store.schema import SPARE

KEYS = {"blocks": ("id",), "strikes": ("id",), "allowlist": ("entry",), "expected": ("device", "attack")}


@dataclass
class Standing:
    """Each dictionary is the table of the same name."""

    blocks: dict[str, Block] = field(default_factory=dict)
    strikes: dict[str, Strikes] = field(default_factory=dict)
    allowlist: dict[str, Allowed] = field(default_factory=dict)
    expected: dict[tuple[str, str], Expected] = field(default_factory=dict)
    marks: dict[str, float] = field(default_factory=dict)
    anchor: Anchor | None = field(default=None, compare=False)


def read_standing(connection: sqlite3.Connection) -> Standing:
    def rows(table: str) -> list[dict[str, Any]]:
        cursor = connection.execute(f"SELECT * FROM {table} ORDER BY rowid")
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]

    try:
        marks = {row["name"]: json.loads(row["value"]) for row in rows("marks")}
        anchor = marks.pop("anchor", None)
        return Standing(
            blocks={row["id"]: _block(row) for row in rows("blocks")},
            strikes={row.pop("id"): Strikes(**row) for row in rows("strikes")},
            allowlist={row["entry"]: Allowed(**row) for row in rows("allowlist")},
            expected={(row["device"], row["attack"]): Expected(**row) for row in rows("expected")},
            marks=marks,
            anchor=anchor and Anchor(*anchor),
        )
    except (ValueError, TypeError, sqlite3.OperationalError) as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
            raise
        raise sqlite3.DatabaseError("holds rows that make no sense") from error


def as_row(table: str, key: object, record: Any) -> dict[str, Any]:
    row = {each.name: getattr(record, each.name) for each in fields(record)}
    if table == "blocks":
        row["measures"] = "\n".join(map(str, record.measures))
    return {**row, "id": key} if table == "strikes" else row


def describe(block: Block, clock: Clock, now: float) -> dict[str, Any]:
    """A row of `blocked`, without what only a running sensor knows."""
    return {
        "id": block.id,
        "kind": block.kind,
        "action": block.action,
        "source": block.source or (block.mac if block.kind != "flood" else None),
        "mac": block.device,
        "name": None,
        "target": block.target,
        "attack": block.attack,
        "incident_id": block.incident_id,
        "reason": block.reason,
        "strikes": block.strikes,
        "started": round(clock.wall(block.steady_start), 3),
        "expires": round(clock.wall(block.steady_end), 3),
        "seconds": max(1, round(block.steady_end - now)),
        "state": "unknown",
        "error": None,
        "dropped": 0,
        "still_answered": False,
    }


def newest_first(blocks: Iterable[Block], now: float) -> list[Block]:
    return sorted([each for each in blocks if each.steady_end > now], key=attrgetter("steady_start"), reverse=True)


def stored_standing(state_dir: Path) -> Standing:
    """For when no sensor runs."""
    path = state_dir / SPARE
    try:
        if not path.exists():
            return Standing()
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            return read_standing(connection)
    except (sqlite3.Error, OSError) as error:
        raise UserError(f"Cannot read {path} ({error}); use sudo, or start the sensor, which repairs it.") from None


def stored_blocks(state_dir: Path) -> list[dict[str, Any]]:
    standing = stored_standing(state_dir)
    clock = Clock(standing.anchor)
    now = clock.now()
    return [describe(block, clock, now) for block in newest_first(standing.blocks.values(), now)]


def _block(row: dict[str, Any]) -> Block:
    return Block(**{**row, "measures": tuple(map(Measure.parse, row["measures"].splitlines()))})
