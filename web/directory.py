"""The names of devices."""

import re
import time

from lanwarden.report.explain import EXPLANATIONS, title
from lanwarden.web import sensor
from lanwarden.web.site import once_a_request

MAX_NAME = 64
ACTIVE_SECONDS = 600


class Directory:
    def __init__(self, devices: list[sensor.Record]) -> None:
        self.devices = sorted(devices, key=lambda device: device["last_seen"], reverse=True)
        self._by_key: dict[str | None, sensor.Record] = {}
        for device in reversed(self.devices):  # an address belongs to the device that was seen last
            device["name"] = _plain(device["owner_name"] or device["dhcp_name"] or "") or None
            device["addresses"] = device["addresses"].split()
            device["label"] = device["name"] or next(iter(device["addresses"]), device["mac"])
            device["active"] = time.time() - device["last_seen"] < ACTIVE_SECONDS
            self._by_key.update(dict.fromkeys([device["mac"], *device["addresses"]], device))

    def find(self, mac_or_address: str | None) -> sensor.Record | None:
        return self._by_key.get(mac_or_address)

    def name(self, mac_or_address: str | None) -> str | None:
        device = self.find(mac_or_address)
        return device["name"] if device else None

    def label(self, mac_or_address: str) -> str:
        """The name, or else an address, which says more than a MAC."""
        device = self.find(mac_or_address)
        return device["label"] if device and (device["name"] or device["mac"] == mac_or_address) else mac_or_address

    def matching(self, words: str) -> list[sensor.Record]:
        wanted = words.casefold()
        return [
            device
            for device in self.devices
            if wanted in " ".join([device["name"] or "", device["mac"], *device["addresses"]]).casefold()
        ]


@once_a_request
def directory() -> Directory:
    return Directory(sensor.devices())


def in_plain_words(sentence: str) -> str:
    """One of the sensor's sentences, with names for its classes, addresses and MACs."""

    def name(match: re.Match[str]) -> str:
        word = match[0]
        return title(word) if word in EXPLANATIONS else directory().label(word)

    return re.sub(r"[\w:.]*\w", name, sentence)


def _plain(name: str) -> str:
    """Without control characters, or those that turn the text around them back to front."""
    return (name if name.isprintable() else "".join(filter(str.isprintable, name)))[:MAX_NAME].strip()
