"""The devices at home, for the dashboard: names, addresses, when they were seen and how much they move."""

from dataclasses import dataclass

import numpy as np

from lanwarden.capture.packets import Packets, mac_number
from lanwarden.defend.suspects import Suspects
from lanwarden.durations import DAY
from lanwarden.errors import UserError
from lanwarden.store.records import Row
from lanwarden.store.schema import MAX_DEVICES

MAX_NAME = 64
NO_MAC = 1 << 48  # sorts after every real one


@dataclass
class Device:
    mac: str
    dhcp_name: str | None
    owner_name: str | None
    addresses: str
    first_seen: float
    last_seen: float


class Devices:
    def __init__(self, stored: list[Row]) -> None:
        self._devices = {row["mac"]: Device(**row) for row in stored}
        self._rates: dict[str, float] = {}
        self._changed: set[str] = set()
        self._begin_counting()

    def count(self, packets: Packets) -> None:
        for macs, totals in ((packets.source_mac, self._sent), (packets.target_mac, self._received)):
            rows = self._numbers.searchsorted(macs)
            totals += np.bincount(rows, packets.frame_size * (self._numbers[rows] == macs), len(totals))

    def refresh(self, suspects: Suspects, wall: float, seconds: float) -> None:
        """Take stock after counting for `seconds`."""
        self._rates = dict(zip(self._macs, ((self._sent + self._received) / seconds).tolist(), strict=False))
        active = {mac for mac, sent in zip(self._macs, self._sent.tolist(), strict=False) if sent}
        new = [
            mac for mac in suspects.bindings.macs() if mac not in self._devices and not suspects.roles.is_router(mac)
        ]
        self._make_room(len(new), wall)
        for mac in new[: MAX_DEVICES - len(self._devices)]:
            self._devices[mac] = Device(mac, None, None, "", wall, wall)
            active.add(mac)
        names = {lease.mac: lease.name[:MAX_NAME] for lease in suspects.roles.facts.leases if lease.name}
        for mac in active & self._devices.keys():
            device = self._devices[mac]
            addresses = sorted(suspects.addresses(mac), key=lambda each: (each.version, each.is_link_local))
            device.addresses = " ".join(map(str, addresses)) or device.addresses
            device.dhcp_name = names.get(mac, device.dhcp_name)
            device.last_seen = wall
            self._changed.add(mac)
        self._begin_counting()

    def name(self, mac: str | None) -> str | None:
        device = self._devices.get(mac or "")
        return device.owner_name or device.dhcp_name if device else None

    def rename(self, mac: str, name: str) -> None:
        if mac not in self._devices:
            raise UserError("No device with that MAC has been seen; pick one from the list of devices.")
        if len(name) > MAX_NAME or not name.isprintable():
            raise UserError(f"That name is too long or has unprintable characters; use up to {MAX_NAME} plain ones.")
        self._devices[mac].owner_name = name or None
        self._changed.add(mac)

    def listing(self) -> list[Row]:
        return [{**vars(each), "bytes_per_second": self._rates.get(mac, 0.0)} for mac, each in self._devices.items()]

    def take_changes(self) -> list[Row]:
        changed, self._changed = self._changed, set()
        return [dict(vars(self._devices[mac])) for mac in changed & self._devices.keys()]

    def shift(self, seconds: float, since: float) -> None:
        """Follow a correction of the clock."""
        for device in self._devices.values():
            device.first_seen += seconds * (device.first_seen >= since)
            device.last_seen += seconds * (device.last_seen >= since)

    def _make_room(self, wanted: int, wall: float) -> None:
        if (surplus := len(self._devices) + wanted - MAX_DEVICES) > 0:
            gone = [each for each in self._devices.values() if not each.owner_name and wall - each.last_seen > DAY]
            for device in sorted(gone, key=lambda each: each.last_seen - each.first_seen)[:surplus]:
                del self._devices[device.mac]

    def _begin_counting(self) -> None:
        self._macs = sorted(self._devices)
        self._numbers = np.array([*map(mac_number, self._macs), NO_MAC], np.uint64)
        self._sent, self._received = np.zeros((2, len(self._numbers)))
