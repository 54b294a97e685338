"""A month of a quiet home with one scan a day, on a simulated clock: python -m lab.bench_month"""

import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import psutil

from lab.bench import frames
from lanwarden.capture.decode import decode
from lanwarden.capture.links import ETHERNET
from lanwarden.capture.packets import ACK, RST, SLACK, SYN, TCP, UDP, Packets
from lanwarden.cli.terminal import table
from lanwarden.config import Config
from lanwarden.detect.engine import load_model
from lanwarden.durations import DAY
from lanwarden.service.no_firewall import NoFirewall
from lanwarden.service.sensor import ROUTINE_SECONDS, Sensor
from lanwarden.service.warden import Warden
from lanwarden.store.store import Store
from lanwarden.system.network import NetworkFacts

START = 20_000 * DAY
DEVICES = 20
MB = 1e6


class Day(NamedTuple):
    day: int
    memory_mb: float
    written_mb: float  # whole pages, as the kernel counts them for the disk
    stored_mb: float
    incidents: int
    hours: int


def simulate(folder: Path, days: int, retention_days: int) -> Iterator[Day]:
    """The real detector, defence and store. Time advances by one routine write, so that none is skipped."""
    now, process, scan = float(START), psutil.Process(), _batch(_scan())
    with (
        patch.object(time, "time", lambda: now),
        patch.object(time, "monotonic", lambda: now - START),
        closing(Store(folder)) as store,
    ):
        warden = Warden(Config(retention_days=retention_days), NetworkFacts(), store, NoFirewall())
        sensor = Sensor(warden, load_model())
        for day in range(1, days + 1):
            chatter, written = _batch(_chatter(day)), process.io_counters().write_bytes
            for step in range(round(DAY / ROUTINE_SECONDS)):
                packets = scan if step == 1 else chatter
                sensor.feed(replace(packets, time=packets.time + now))
                sensor.flush(None)
                now += ROUTINE_SECONDS
                sensor.do_chores()
            yield Day(
                day,
                round(process.memory_info().rss / MB, 1),
                round((process.io_counters().write_bytes - written) / MB, 1),
                round(sum(path.stat().st_size for path in folder.iterdir()) / MB, 1),
                *(len(warden.query(f"SELECT 1 FROM {name}")) for name in ("incidents", "resources")),
            )


def _chatter(day: int) -> Iterator[bytes]:
    """Each device has a new IPv6 privacy address every day."""
    for number in range(DEVICES):
        mac, ipv6 = frames.CLIENT_MAC + number, frames.CLIENT6[:12] + (day << 8 | number).to_bytes(4)
        for own, server in ((frames.CLIENT[:3] + bytes([10 + number]), frames.SERVER), (ipv6, frames.SERVER6)):
            yield frames.ethernet(frames.ip(UDP, frames.udp(40_000, 123, bytes(48)), own, server), mac)
            yield frames.ethernet(
                frames.ip(UDP, frames.udp(123, 40_000, bytes(48)), server, own), frames.SERVER_MAC, mac
            )


def _scan() -> Iterator[bytes]:
    for port in range(1, 500):
        yield frames.ethernet(frames.ip(TCP, frames.tcp(40_000, port, SYN), id=port))
        refusal = frames.ip(TCP, frames.tcp(port, 40_000, RST | ACK, acknowledged=2), frames.SERVER, frames.CLIENT)
        yield frames.ethernet(refusal, frames.SERVER_MAC, frames.CLIENT_MAC)


def _batch(made: Iterator[bytes]) -> Packets:
    listed = list(made)
    sizes = np.array([len(frame) for frame in listed], np.int32)
    links, starts = np.full(len(listed), ETHERNET, np.uint16), sizes.cumsum(dtype=np.int32) - sizes
    return decode(b"".join(listed) + bytes(SLACK), np.arange(len(listed)) / 1000, links, starts, sizes, sizes)


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:  # /tmp may be in memory, where writes do not count
        headings = ("Day", "Memory MB", "Written MB", "Stored MB", "Incidents", "Hours kept")
        print(table(headings, simulate(Path(scratch), days=30, retention_days=7)))
