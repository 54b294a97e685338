"""Which frames entered the router and which left it, from a capture on all of its interfaces."""

import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lab.scene import Label
from lab.tap import is_hostile, read

COOKED = struct.Struct("!2s2xI2xBx6s2x")  # Linux cooked header, version 2: EtherType, interface, direction, sender
OUTGOING = 4
IPV4, IPV6 = b"\x08\x00", b"\x86\xdd"
LONGEST_CROSSING = 0.5


def identity(ether_type: bytes, packet: bytes) -> bytes:
    """What stays the same when a packet is routed: neither its hop count nor the IPv4 checksum."""
    if ether_type == IPV4:
        return packet[:8] + packet[12:40]
    return packet[:7] + packet[8:60] if ether_type == IPV6 else packet[:28]


class Crossings:
    def __init__(self, capture: Path, ports: Iterable[int]) -> None:
        """`ports` are the interface numbers of the hosts' links."""
        self._entered: dict[int, list[tuple[float, bytes]]] = {port: [] for port in ports}
        self._left: dict[bytes, list[float]] = defaultdict(list)
        for time, record in read(capture):
            ether_type, port, direction, sender = COOKED.unpack_from(record)
            if port not in self._entered:
                continue
            if direction == OUTGOING:
                self._left[identity(ether_type, record[COOKED.size :])].append(time)
            else:
                self._entered[port].append((time, bytes(6) + sender + ether_type + record[COOKED.size :]))

    def first_hostile(self, label: Label, ports: Iterable[int]) -> float | None:
        return next((time for time, frame in self._since(label.time, ports) if is_hostile(frame, label)), None)

    def first_dropped(self, label: Label, ports: Iterable[int], since: float) -> float | None:
        """When a packet of the attack first entered the router and did not leave it."""
        lost = ((time, frame) for time, frame in self._since(since, ports) if not self._has_left(time, frame))
        return next((time for time, frame in lost if is_hostile(frame, label)), None)

    def _since(self, start: float, ports: Iterable[int]) -> Iterator[tuple[float, bytes]]:
        return iter(sorted(entry for port in ports for entry in self._entered[port] if entry[0] >= start))

    def _has_left(self, time: float, frame: bytes) -> bool:
        times = self._left.get(identity(frame[12:14], frame[14:]), [])
        after = bisect_left(times, time)
        return after < len(times) and times[after] - time < LONGEST_CROSSING
