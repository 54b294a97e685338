"""A limit on password attempts that a guesser cannot turn against the owner."""

import threading
import time
from collections.abc import Callable
from ipaddress import IPv6Network, ip_address
from typing import NamedTuple

from lanwarden.durations import DAY

FREE_ATTEMPTS = 5
FREE_ATTEMPTS_PER_PREFIX = 50
FIRST_WAIT = 15
LONGEST_WAIT = 900
FORGET_AFTER = DAY
MAX_CLIENTS = 2048

Budgets = dict[str, int]  # who is charged for an attempt, and how many each gets without waiting


class Record(NamedTuple):
    attempts: int
    last: float


def budgets(address: str, known_browser: str | None) -> Budgets:
    """A browser that has signed in before answers only for itself, whatever is done from its address."""
    if known_browser:
        return {known_browser: FREE_ATTEMPTS}
    if ip_address(address).version == 4:
        return {address: FREE_ATTEMPTS}
    prefix = IPv6Network((int(ip_address(address)), 64), strict=False)  # where a guesser has addresses without end
    return {address: FREE_ATTEMPTS, str(prefix): FREE_ATTEMPTS_PER_PREFIX}


class Attempts:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._records: dict[str, Record] = {}
        self._lock = threading.Lock()

    def charge(self, clients: Budgets) -> float:
        """Count an attempt and return 0, or return the seconds until one is allowed."""
        with self._lock:
            now = self._clock()
            wait = max(self._wait(client, free, now) for client, free in clients.items())
            if wait:
                return wait
            for client in clients:
                attempts, last = self._records.pop(client, Record(0, now))
                self._records[client] = Record(attempts + 1 if now - last < FORGET_AFTER else 1, now)
            while len(self._records) > MAX_CLIENTS:
                del self._records[next(iter(self._records))]
            return 0

    def forgive(self, clients: Budgets) -> None:
        with self._lock:
            for client in clients:
                self._records.pop(client, None)

    def _wait(self, client: str, free: int, now: float) -> float:
        attempts, last = self._records.get(client, Record(0, now))
        if attempts < free:
            return 0
        return max(0, last + min(LONGEST_WAIT, FIRST_WAIT * 2 ** (attempts - free)) - now)
