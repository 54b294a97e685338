"""Steady time: seconds that run on across restarts and ignore corrections of the wall clock."""

import time
from pathlib import Path
from typing import NamedTuple

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
JUMP_SECONDS = 30.0


class Anchor(NamedTuple):
    """One moment, on every clock."""

    boot: str
    monotonic: float
    steady: float
    wall: float


class Clock:
    def __init__(self, anchor: Anchor | None = None) -> None:
        self._boot = BOOT_ID.read_text().strip()
        if anchor is None:
            self._offset = -time.monotonic()
        elif anchor.boot == self._boot:
            self._offset = anchor.steady - anchor.monotonic
        else:  # only the wall clock spans a reboot, and a router's may come back behind
            self._offset = anchor.steady + max(0.0, time.time() - anchor.wall) - time.monotonic()
        self._skew = time.time() - self.now()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def anchor(self) -> Anchor:
        monotonic = time.monotonic()
        return Anchor(self._boot, monotonic, monotonic + self._offset, time.time())

    def monotonic(self, steady: float) -> float:
        return steady - self._offset

    def wall(self, steady: float) -> float:
        return steady + self._skew

    def follow_wall(self) -> float:
        """By how much the wall clock has jumped since the last call; 0 for mere drift."""
        last, self._skew = self._skew, time.time() - self.now()
        return self._skew - last if abs(self._skew - last) > JUMP_SECONDS else 0.0
