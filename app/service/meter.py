"""Counts traffic and resource use, by the period in which the dashboard shows them."""

from collections import deque
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import OTHER, Packets
from lanwarden.durations import HOUR
from lanwarden.store.records import Row
from lanwarden.store.schema import TRAFFIC_SECONDS
from lanwarden.system.resources import Usage, merge

READINGS = 31  # taken ten seconds apart, they span the five minutes that the health checks look at


class Reading(NamedTuple):
    steady_time: float
    packets: int
    bytes: int
    undecoded: int
    drops: int


class Meter:
    """`traffic` and `resources` are the latest stored rows, which a restart within their period adds to."""

    def __init__(self, now: float, traffic: list[Row], resources: list[Row]) -> None:
        self.packets = self.bytes = self.undecoded = self.drops = 0
        self.usage: Usage | None = None
        self._readings = deque([self._reading(now)], maxlen=READINGS)
        self._traffic = {row["time"]: (row["packets"], row["bytes"]) for row in traffic}
        self._hours = {row.pop("hour"): Usage(**row) for row in resources}

    def count(self, packets: Packets) -> None:
        self.packets += len(packets)
        self.bytes += int(packets.frame_size.sum())
        self.undecoded += int(np.count_nonzero(packets.kind == OTHER))

    def read(self, now: float, wall: float) -> Reading:
        """Close a period of counting, and return what it held."""
        period = _between(self._readings[-1], self._reading(now))
        self._readings.append(self._reading(now))
        bucket = int(wall // TRAFFIC_SECONDS * TRAFFIC_SECONDS)
        packets, size = self._traffic.pop(bucket, (0, 0))
        self._traffic[bucket] = packets + period.packets, size + period.bytes
        return period

    def note_usage(self, usage: Usage, wall: float) -> None:
        hour = int(wall // HOUR * HOUR)
        self.usage, self._hours[hour] = usage, merge(self._hours.pop(hour, None), usage)

    def lately(self, now: float, readings: int = READINGS) -> Reading:
        """The counts since so many readings ago; its time is their span."""
        return _between(self._readings[-min(readings, len(self._readings))], self._reading(now))

    def traffic_rows(self) -> list[Row]:
        return [{"time": time, "packets": packets, "bytes": size} for time, (packets, size) in self._traffic.items()]

    def take_rows(self) -> tuple[list[Row], list[Row]]:
        """For the traffic and resources tables. The running periods are kept, to be written again."""
        rows = self.traffic_rows(), [{"hour": hour, **asdict(usage)} for hour, usage in self._hours.items()]
        self._traffic, self._hours = dict([*self._traffic.items()][-1:]), dict([*self._hours.items()][-1:])
        return rows

    def shift(self, seconds: float) -> None:
        """Follow a correction of the clock."""
        buckets, hours = round(seconds / TRAFFIC_SECONDS) * TRAFFIC_SECONDS, round(seconds / HOUR) * HOUR
        self._traffic = {time + buckets: counts for time, counts in self._traffic.items()}
        self._hours = {hour + hours: usage for hour, usage in self._hours.items()}

    def _reading(self, now: float) -> Reading:
        return Reading(now, self.packets, self.bytes, self.undecoded, self.drops)


def _between(earlier: Reading, later: Reading) -> Reading:
    return Reading._make(new - old for new, old in zip(later, earlier, strict=True))
