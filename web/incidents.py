"""Finding incidents."""

import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from typing import Any

from flask import abort

from lanwarden.durations import DAY, HOUR
from lanwarden.report.explain import EXPLANATIONS
from lanwarden.report.record import incident_record
from lanwarden.web.directory import directory
from lanwarden.web.queries import LARGEST_INTEGER, marks, rows, value

AGES = {
    "1h": ("Last hour", HOUR),
    "24h": ("Last 24 hours", DAY),
    "7d": ("Last 7 days", 7 * DAY),
    "30d": ("Last 30 days", 30 * DAY),
}
OUTSIDE = "outside"
MAX_SEARCH = 100
MAX_WORDS = 4
BATCH = 500


class Selection:
    """The incidents that a query string asks for, the latest first whatever the clock did."""

    def __init__(self, wanted: Mapping[str, str]) -> None:
        self._conditions: list[str] = []
        self._values: list[Any] = []
        for parameter, column in (("class", "attack"), ("action", "action")):
            if wanted.get(parameter):
                self._require(f"{column} = ?", wanted[parameter])
        if age := wanted.get("since"):
            if age not in AGES:
                abort(400, f"`since` must be one of {', '.join(AGES)}.")
            self._require("time >= ?", time.time() - AGES[age][1])
        if device := wanted.get("device"):
            self._involve(device.lower())
        for word in wanted.get("q", "")[:MAX_SEARCH].replace("\0", "?").split()[:MAX_WORDS]:
            self._search(word)

    @property
    def is_narrowed(self) -> bool:
        return bool(self._conditions)

    def count(self) -> int:
        return value(f"SELECT count(*) FROM incidents WHERE {self._where}", self._values) or 0

    def take(self, limit: int, offset: int = 0, before: int = LARGEST_INTEGER) -> list[sqlite3.Row]:
        ids = f"SELECT id FROM incidents WHERE {self._where} AND id < ? ORDER BY id DESC LIMIT ? OFFSET ?"
        query = f"SELECT * FROM incidents WHERE id IN ({ids}) ORDER BY id DESC"
        return rows(query, [*self._values, before, limit, offset])

    def batches(self) -> Iterator[list[sqlite3.Row]]:
        before = LARGEST_INTEGER
        while batch := self.take(BATCH, before=before):
            yield batch
            before = batch[-1]["id"]

    @property
    def _where(self) -> str:
        return " AND ".join(self._conditions) or "1"

    def _require(self, condition: str, *values: Any) -> None:
        self._conditions.append(f"({condition})")
        self._values += values

    def _involve(self, device: str) -> None:
        if device == OUTSIDE:
            self._require("mac IS NULL")
            return
        known = directory().find(device)
        mac, addresses = (known["mac"], known["addresses"]) if known else (device, [device])
        self._require(f"mac = ? OR source = ? OR target IN {marks(addresses)}", mac, device, *addresses)

    def _search(self, word: str) -> None:
        folded = word.casefold()
        attacks = [name for name, words in EXPLANATIONS.items() if folded in f"{name} {words.title.casefold()}"]
        named = [device for device in directory().devices if folded in (device["name"] or "").casefold()]
        exact = {
            "attack": attacks,
            "mac": [device["mac"] for device in named],
            "target": [address for device in named for address in device["addresses"]],
        }
        columns = ("source", "target", "mac", "reason") if re.fullmatch(r"[0-9a-f.:]+", folded) else ("reason",)
        pattern = "%" + re.sub(r"[%_!]", r"!\g<0>", word) + "%"
        tests = [f"{column} IN {marks(among)}" for column, among in exact.items() if among]
        tests += [f"{column} LIKE ? ESCAPE '!'" for column in columns]
        self._require(
            " OR ".join(tests), *(one for among in exact.values() for one in among), *[pattern] * len(columns)
        )


def record(incident: sqlite3.Row) -> dict[str, Any]:
    return incident_record(incident.__getitem__, directory().name(incident["mac"]))


def counts_by_class(periods: range) -> dict[str, list[int]]:
    """Of the classes that occur. Counting ranges of the index spares the sort that GROUP BY needs."""
    count = "(SELECT count(*) FROM incidents WHERE attack = ?1 AND time >= {} AND time < {})"
    query = "SELECT " + ", ".join(count.format(start, start + periods.step) for start in periods)
    found = {attack: [number for row in rows(query, [attack]) for number in row] for attack in EXPLANATIONS}
    return {attack: counts for attack, counts in found.items() if any(counts)}


def last_day_by_class() -> dict[str, int]:
    end = int(time.time()) + 1
    return {attack: counts[0] for attack, counts in counts_by_class(range(end - DAY, end, DAY)).items()}
