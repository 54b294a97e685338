"""Packet time, cut into ticks. Only whole ticks go on, so nothing depends on where a batch ends."""

from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import Packets
from lanwarden.detect.arrays import Array, Mask, Rows, changes, rows_of, run_ends, run_numbers
from lanwarden.detect.batches import detach_tail, join, take
from lanwarden.durations import DAY

TICK = 0.2
# A tick is held in memory, so one with more bytes is cut into several. Each packet counts as at least so many.
TICK_BYTES, LIGHTEST = 6 << 20, 384
CLOCK_JUMP = 5.0  # a longer step back in time is a corrected clock; a shorter one is packets out of order
LONGEST_SILENCE = DAY  # all state has expired by then, and the steady clock keeps its precision


class Ticks(NamedTuple):
    packets: Packets
    clock: Array  # each packet's time on a clock that starts near 0 and never goes back
    tick: Rows  # each packet's tick, numbered from 0 in this batch
    clock_ends: Array  # when each tick ended, on that clock
    time_ends: Array  # and in packet time


class Ticker:
    def __init__(self) -> None:
        self._held: list[tuple[Packets, Array]] = []  # with their times on the steady clock
        self._last_time: float | None = None
        self._offset = 0.0  # packet time minus clock
        self._clock = 0.0

    @property
    def holds_packets(self) -> bool:
        return bool(self._held)

    def feed(self, packets: Packets) -> Ticks | None:
        if not len(packets):
            return None
        self._held.append((packets, self._steady(packets.time)))
        in_one_tick = np.floor(self._held[0][1][0] / TICK) == np.floor(self._clock / TICK)
        if in_one_tick and sum(_loads(batch)[-1] for batch, _ in self._held) <= TICK_BYTES:
            return None
        return self._release(everything=False)

    def flush(self, now: float | None = None) -> Ticks | None:
        """Release the held tick if it ended by packet time `now`, or if the clock has been set back since."""
        if not self._held:
            return None
        if now is not None and self._clock - CLOCK_JUMP < now - self._offset < (int(self._clock / TICK) + 1) * TICK:
            return None
        return self._release(everything=True)

    def _steady(self, times: Array) -> Array:
        if self._last_time is None:
            self._last_time = self._offset = float(times[0]) // 1
        steps, offsets = times - np.concatenate(([self._last_time], times[:-1])), np.array([self._offset])
        if np.count_nonzero((steps < -CLOCK_JUMP) | (steps > LONGEST_SILENCE)):
            jumps = np.where(steps < -CLOCK_JUMP, steps, np.maximum(steps - LONGEST_SILENCE, 0))
            offsets = self._offset + jumps.cumsum()
        # Numbers that are not negative have the order of their bits, and integers are compared five times as fast.
        clock = np.maximum.accumulate(np.maximum(times - offsets, self._clock).view(np.int64)).view(np.float64)
        self._last_time, self._offset, self._clock = float(times[-1]), float(offsets[-1]), float(clock[-1])
        return clock

    def _release(self, everything: bool) -> Ticks:
        batches, clocks = zip(*self._held, strict=True)
        packets, clock = join([*batches]), np.concatenate(clocks)
        number = np.floor(clock / TICK)
        begins = changes(number)
        fills = _fills(rows_of(begins), _loads(packets))
        begins[1:] |= fills[:-1]
        first = rows_of(begins)
        last = run_ends(first, len(clock))
        self._held = []
        if not everything and len(first) > 1:
            cut, first, last = int(first[-1]), first[:-1], last[:-1]
            self._held = [(detach_tail(packets, cut), clock[cut:].copy())]
            packets, clock, begins = take(packets, slice(cut)), clock[:cut], begins[:cut]
        ends = np.where(fills[last], clock[last], (number[last] + 1) * TICK)
        return Ticks(packets, clock, run_numbers(begins), ends, packets.time[last] + ends - clock[last])


def _loads(packets: Packets) -> Array:
    return np.maximum(packets.frame_held, LIGHTEST).cumsum(dtype=np.int64)


def _fills(first: Rows, loads: Array) -> Mask:
    """The packets that fill a tick before its time is up. `first` are the rows at which ticks begin by time."""
    fills, last = np.zeros(len(loads), np.bool_), run_ends(first, len(loads))
    before = np.append(0, loads[last[:-1]])
    for tick in rows_of(loads[last] - before >= TICK_BYTES):
        load = before[tick]
        while (row := loads.searchsorted(load + TICK_BYTES)) <= last[tick]:
            fills[row], load = True, loads[row]
    return fills
