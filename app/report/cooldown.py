"""How often the owner's phone may ring."""

from collections import deque
from collections.abc import Hashable

BURST = 10
BURST_SECONDS = 600


class Cooldown:
    """Lets each subject through once per cool-down, and BURST subjects in all per BURST_SECONDS."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._sent: dict[Hashable, float] = {}
        self._latest: deque[float] = deque(maxlen=BURST)
        self._held_back = 0

    def admit(self, subject: Hashable, now: float) -> int | None:
        """None to stay silent; otherwise how many were held back since the last one."""
        bursting = len(self._latest) == BURST and now - self._latest[0] < BURST_SECONDS
        if bursting or (subject in self._sent and now - self._sent[subject] < self._seconds):
            self._held_back += 1
            return None
        self._sent = {other: sent for other, sent in self._sent.items() if now - sent < self._seconds}
        self._sent[subject] = now
        self._latest.append(now)
        held_back, self._held_back = self._held_back, 0
        return held_back
