"""Runs labelled captures through the whole product and says what it got right."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lanwarden.capture.files import read_capture
from lanwarden.capture.packets import Packets
from lanwarden.config import Config
from lanwarden.config_values import Address, Network
from lanwarden.defend.incident import Incident
from lanwarden.detect.engine import Model
from lanwarden.detect.traffic import is_private
from lanwarden.durations import HOUR
from lanwarden.model.live.manifest import HTTP_FLOOD, Entry
from lanwarden.pipeline import scan_capture

LONGEST_SILENCE = HOUR  # a longer one is not counted as time watched
ACCEPTED_NAMES = {HTTP_FLOOD: ("dos_hulk", "dos_goldeneye", "ddos")}


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    hours: float
    devices: int
    alarms: int  # incidents of any kind
    called: str | None  # the right class if it was given, else the first one given; None if nothing was
    delay: float | None  # None if the attack was not detected
    stopped: bool
    wrong_block: bool  # of anyone but an attacker

    @property
    def named(self) -> bool:
        return self.delay is not None and self.called in _accepted(self.entry)

    @property
    def stoppable(self) -> bool:
        """A detected scan, password guesser or flood from one source."""
        label = self.entry.label
        kind = label in ("portscan", "ddos", HTTP_FLOOD) or label.startswith("dos_") or label.endswith("_bruteforce")
        return kind and self.delay is not None and not self.entry.from_many


@dataclass
class _Extent:
    seconds: float = 0.0
    devices: set[int] = field(default_factory=set)

    def measure(self, batches: Iterator[Packets]) -> Iterator[Packets]:
        last = None
        for packets in batches:
            gaps = np.diff(packets.time, prepend=packets.time[0] if last is None else last)
            self.seconds += float(gaps[np.abs(gaps) <= LONGEST_SILENCE].sum())
            at_home = is_private(packets.source_high, packets.source_low) & (packets.source_high == 0)
            self.devices.update(np.unique(packets.source_low[at_home]).tolist())
            last = packets.time[-1]
            yield packets


def score(entry: Entry, model: Model, config: Config) -> Outcome:
    extent = _Extent()
    incidents = list(scan_capture(extent.measure(read_capture(entry.path)), model, config))
    right = [incident for incident in incidents if _names_attacker(incident, entry)]
    timely = [incident for incident in right if incident.last_time >= entry.start]
    classes = [incident.attack for incident in (timely if entry.is_attack else incidents)]
    return Outcome(
        entry=entry,
        hours=max(extent.seconds, 0) / HOUR,
        devices=max(len(extent.devices), 1),
        alarms=len({incident.id for incident in incidents}),
        called=next((name for name in classes if name in _accepted(entry)), classes[0] if classes else None),
        delay=timely[0].last_time - entry.start if timely else None,
        stopped=any(incident.action != "alert" for incident in right),
        wrong_block=any(incident.action != "alert" and incident not in right for incident in incidents),
    )


def _accepted(entry: Entry) -> tuple[str, ...]:
    return ACCEPTED_NAMES.get(entry.label, (entry.label,))


def _within(address: Address | None, networks: tuple[Network, ...]) -> bool:
    return address is not None and any(address in network for network in networks)


def _names_attacker(incident: Incident, entry: Entry) -> bool:
    if entry.from_many:
        return _within(incident.target, entry.victims)
    if entry.label == "infiltration":
        return _within(incident.source, entry.attackers + entry.victims)
    return _within(incident.source, entry.attackers) or incident.mac in entry.attacker_macs
