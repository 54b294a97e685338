"""The bridge port behind each MAC. A forged MAC gives itself away by coming in on another port than its owner."""

from collections.abc import Collection

from lanwarden.detect.recent import Recent

MAX_MACS = 4096
DOUBT_SECONDS = 300.0
GAP_SECONDS = 10.0


class Ports:
    """Stays empty on a mirror and in files."""

    def __init__(self) -> None:
        self._ports: Recent[str, int] = Recent(MAX_MACS)
        self._moves: Recent[str, float] = Recent(MAX_MACS)
        self._missed: float | None = None

    def __len__(self) -> int:
        return len(self._ports)

    def note(self, mac: str, port: int, now: float) -> None:
        if self._ports.get(mac, port) != port:
            self._moves.put(mac, now)
        self._ports.put(mac, port)

    def keep_only(self, macs: Collection[str]) -> None:
        for mac in self._ports.keys() - macs:
            del self._ports[mac]

    def note_gap(self, now: float) -> None:
        """Some of the bridge's reports were lost, so any MAC may have moved."""
        self._missed = now

    def has_moved(self, mac: str, now: float) -> bool:
        return mac in self._moves and now - self._moves[mac] < DOUBT_SECONDS

    def has_gap(self, now: float) -> bool:
        return self._missed is not None and now - self._missed < GAP_SECONDS

    def are_apart(self, mac: str, other: str) -> bool:
        return mac in self._ports and other in self._ports and self._ports[mac] != self._ports[other]
