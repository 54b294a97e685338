"""Packet time, cut into ticks. Only whole ticks go on, so nothing depends on where a batch ends."""

from dataclasses import dataclass

import numpy as np

from lanwarden.capture.packets import Packets
from lanwarden.detect.arrays import Array, Rows, changes, ranks, rows_of, run_ends, run_numbers
from lanwarden.detect.batches import absorb, detach_tail, take

TICK = 0.2
TICK_PACKETS = 16_384  # a busier tick is cut into several
CLOCK_JUMP = 5.0  # a longer step back in time is a corrected clock; a shorter one is packets out of order
LONGEST_SILENCE = 86_400.0  # all state has expired by then, and the steady clock keeps its precision


@dataclass(frozen=True, slots=True)
class Ticks:
    packets: Packets
    clock: Array  # each packet's time on a clock that starts near 0 and never goes back
    tick: Rows  # each packet's tick, numbered from 0 in this batch
    clock_ends: Array  # when each tick ended, on that clock
    time_ends: Array  # and in packet time


class Ticker:
    def __init__(self) -> None:
        self._held: tuple[Packets, Array] | None = None  # with their times on the steady clock
        self._last_time: float | None = None
        self._offset = 0.0  # packet time minus clock
        self._clock = 0.0

    def feed(self, packets: Packets) -> Ticks | None:
        if not len(packets):
            return None
        clock = self._steady(packets.time)
        if self._held:
            packets, clock = absorb(self._held[0], packets), np.concatenate((self._held[1], clock))
        self._held = packets, clock
        if int(clock[0] / TICK) == int(self._clock / TICK) and len(packets) <= TICK_PACKETS:
            return None
        return self._release(packets, clock, everything=False)

    def flush(self, now: float | None = None) -> Ticks | None:
        """Release the held tick if it ended by packet time `now`, or if the clock has been set back since."""
        if not self._held:
            return None
        if now is not None and self._clock - CLOCK_JUMP < now - self._offset < (int(self._clock / TICK) + 1) * TICK:
            return None
        return self._release(*self._held, everything=True)

    def _steady(self, times: Array) -> Array:
        if self._last_time is None:
            self._last_time = self._offset = float(times[0]) // 1
        steps = times - np.concatenate(([self._last_time], times[:-1]))
        jumps = np.where(steps < -CLOCK_JUMP, steps, np.maximum(steps - LONGEST_SILENCE, 0))
        offsets = self._offset + jumps.cumsum() if jumps.any() else np.array([self._offset])
        clock = np.maximum(np.maximum.accumulate(times - offsets), self._clock)
        self._last_time, self._offset, self._clock = float(times[-1]), float(offsets[-1]), float(clock[-1])
        return clock

    def _release(self, packets: Packets, clock: Array, everything: bool) -> Ticks:
        number = np.floor(clock / TICK)
        begins = changes(number)
        if len(clock) > TICK_PACKETS and (np.diff(rows_of(begins), append=len(clock)) > TICK_PACKETS).any():
            begins = ranks(begins) % TICK_PACKETS == 0
        first = rows_of(begins)
        last = run_ends(first, len(clock))
        self._held = None
        if not everything and len(first) > 1:
            cut, first, last = int(first[-1]), first[:-1], last[:-1]
            self._held = detach_tail(packets, cut), clock[cut:]
            packets, clock, begins = take(packets, slice(cut)), clock[:cut], begins[:cut]
        ends = np.where(last - first + 1 == TICK_PACKETS, clock[last], (number[last] + 1) * TICK)
        return Ticks(packets, clock, run_numbers(begins), ends, packets.time[last] + ends - clock[last])
