"""What happened: incidents, deeds, devices, traffic and resource use. Written in batches and kept within bounds."""

from dataclasses import dataclass, field, fields
from typing import Any

from sqlite_utils import Database

from lanwarden.capture.writer import pcap_bytes
from lanwarden.defend.defence import AUTOMATIC
from lanwarden.defend.incident import Incident
from lanwarden.durations import DAY, HOUR
from lanwarden.store.database import put
from lanwarden.store.schema import MAX_DEVICES, MAX_HISTORY, MAX_INCIDENTS, TRAFFIC_DAYS, TRAFFIC_SECONDS

OWNER_HISTORY = 1000  # rows that no run of automatic ones can push out
TRIM_ROWS = 25
UNSTORED = ("protocol", "port", "evidence")

Row = dict[str, Any]


@dataclass
class Records:
    """Rows that replace any with the same key."""

    incidents: list[Incident] = field(default_factory=list)
    history: list[Row] = field(default_factory=list)
    devices: list[Row] = field(default_factory=list)
    traffic: list[Row] = field(default_factory=list)
    resources: list[Row] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(getattr(self, table.name) for table in fields(self))


def write_records(database: Database, records: Records) -> None:
    put(database, "incidents", map(_incident_row, records.incidents))
    sampled = (each for each in records.incidents if each.evidence)
    put(database, "evidence", ({"incident_id": each.id, "pcap": pcap_bytes(each.evidence)} for each in sampled))
    for table in ("history", "devices", "traffic", "resources"):
        put(database, table, getattr(records, table))


def trim(database: Database, retention_days: int, max_bytes: int) -> None:
    """Age is counted in days on which the sensor ran, so that a wrong clock cannot wipe the history."""
    run = database.conn.execute
    days = "SELECT DISTINCT hour / ?1 * ?1 FROM resources ORDER BY hour DESC LIMIT 1 OFFSET ?2"
    if oldest := run(days, (DAY, retention_days)).fetchone():
        for table, column in (("incidents", "time"), ("history", "time"), ("resources", "hour")):
            run(f"DELETE FROM {table} WHERE {column} < ?", oldest)
        run("DELETE FROM devices WHERE last_seen < ? AND owner_name IS NULL", oldest)
    run("DELETE FROM incidents WHERE id <= (SELECT max(id) FROM incidents) - ?", (MAX_INCIDENTS,))
    _keep_first(database, "history", f"who = '{AUTOMATIC}'", "id DESC", MAX_HISTORY - OWNER_HISTORY)
    _keep_first(database, "history", f"who != '{AUTOMATIC}'", "id DESC", OWNER_HISTORY)
    _keep_first(database, "traffic", "1", "time DESC", min(TRAFFIC_DAYS, retention_days) * DAY // TRAFFIC_SECONDS)
    _keep_first(database, "devices", "1", "owner_name IS NULL, last_seen DESC", MAX_DEVICES)
    run("DELETE FROM evidence WHERE incident_id < coalesce((SELECT min(id) FROM incidents), incident_id + 1)")

    max_pages = max_bytes // _pragma(database, "page_size")
    for table in ("evidence", "incidents", "history", "traffic", "resources"):
        oldest_rows = f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} ORDER BY rowid LIMIT ?)"
        while _used_pages(database) > max_pages and run(oldest_rows, (TRIM_ROWS,)).rowcount:
            pass
    for _ in range(min(_pragma(database, "freelist_count"), _pragma(database, "page_count") - max_pages)):
        run("PRAGMA incremental_vacuum(1)").fetchall()


def shift_times(database: Database, start: float, end: float, seconds: float) -> None:
    """Move what was recorded between two times, after the clock was corrected by `seconds`."""
    run = database.conn.execute
    for table, column in (
        ("incidents", "time"),
        ("incidents", "last_time"),
        ("history", "time"),
        ("devices", "first_seen"),
        ("devices", "last_seen"),
    ):
        run(f"UPDATE {table} SET {column} = {column} + ? WHERE {column} BETWEEN ? AND ?", (seconds, start, end))
    for table, column, step in (("traffic", "time", TRAFFIC_SECONDS), ("resources", "hour", HOUR)):
        span = f"FROM {table} WHERE {column} BETWEEN ? AND ?", (start // step * step, end)
        rows = list(database.query(f"SELECT * {span[0]}", span[1]))
        run(f"DELETE {span[0]}", span[1])
        put(database, table, ({**row, column: row[column] + round(seconds / step) * step} for row in rows))


def _incident_row(incident: Incident) -> Row:
    row = {each.name: getattr(incident, each.name) for each in fields(incident) if each.name not in UNSTORED}
    return row | {end: str(row[end]) for end in ("source", "target") if row[end] is not None}


def _keep_first(database: Database, table: str, where: str, order: str, count: int) -> None:
    surplus = f"SELECT rowid FROM {table} WHERE {where} ORDER BY {order} LIMIT -1 OFFSET ?"
    database.conn.execute(f"DELETE FROM {table} WHERE rowid IN ({surplus})", (count,))


def _used_pages(database: Database) -> int:
    return _pragma(database, "page_count") - _pragma(database, "freelist_count")


def _pragma(database: Database, name: str) -> int:
    return database.conn.execute(f"PRAGMA {name}").fetchone()[0]
