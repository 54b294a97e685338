"""Packet-level changes that make one capture look as if it came from another network."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lanwarden.capture.packets import ARP, IPV4, IPV4_MAPPED, Packets, halves
from lanwarden.config_values import Network
from lanwarden.detect.arrays import Array, Keys, Mask, changes, mix, run_numbers, sort_keys
from lanwarden.detect.batches import join, take
from lanwarden.model.live.manifest import Entry

Random = np.random.Generator

# How much faster or slower each kind of traffic may be played and still deserve its label.
STRETCH = {"benign": (0.4, 2.0), "portscan": (0.04, 40.0), "bot": (0.5, 5.0), "arp_spoof": (0.5, 5.0)}
USUAL_STRETCH = (0.3, 8.0)
FLOODS = ("ddos", "dos_hulk", "dos_goldeneye", "mqtt_abuse")
SLOWEST_FLOOD = 30  # new connections a second
ROUND_TRIP = (0.001, 0.25)
DELAYED_TURNS = 60  # later ones belong to a bulk transfer, which does not wait for each acknowledgement
LONGEST_OVERLAY = 20_000  # packets


@dataclass(frozen=True)
class Variant:
    packets: Packets
    start: float  # of the attack
    scattered: bool = False  # the victims' addresses were changed


def among(high: Keys, low: Keys, networks: tuple[Network, ...]) -> Mask:
    found = np.zeros(len(low), np.bool_)
    for network in networks:
        (first_high, first_low), (last_high, last_low) = halves(network[0]), halves(network[-1])
        found |= (high >= first_high) & (high <= last_high) & (low >= first_low) & (low <= last_low)
    return found


def augment(packets: Packets, entry: Entry, background: Callable[[], Packets], random: Random) -> Variant:
    origin = float(packets.time[0])
    factor = _log_uniform(random, _stretch(packets, entry))
    factor = factor if random.random() < 0.75 else 1.0
    shift = origin + random.random()  # moves the ticks' edges too
    packets = replace(packets, time=(packets.time - origin) * factor + shift)
    start = (entry.start - origin) * factor + shift
    if random.random() < 0.6:
        packets = _with_round_trip(packets, _log_uniform(random, ROUND_TRIP))

    keep = np.ones(len(packets), np.bool_)
    if random.random() < 0.25:
        keep &= random.random(len(packets)) > _log_uniform(random, (0.005, 0.1))
    if random.random() < 0.25:
        keep[: int(random.uniform(0, 0.6) * len(packets))] = False
    if random.random() < 0.3 and entry.attack != "arp_spoof":
        keep &= packets.kind != ARP
    if random.random() < 0.6 and entry.attack == "arp_spoof":
        keep &= _forged_claims(packets, entry, random)
    if random.random() < 0.25 and not entry.from_many:
        keep &= _one_direction(packets, entry, random)
    packets = take(packets, keep) if keep.any() else packets

    scattered = entry.attack == "portscan" and random.random() < 0.25
    if scattered:
        packets = _scatter(packets, entry.attackers, random)
    if random.random() < 0.3:
        packets = _overlay(packets, entry, background(), random)
    return Variant(packets, start, scattered)


def _stretch(packets: Packets, entry: Entry) -> tuple[float, float]:
    if entry.attack not in FLOODS:
        return STRETCH.get(entry.attack, USUAL_STRETCH)
    # A flood of connections is one at any rate above a busy client's; a slow stream of packets is no flood.
    attack = take(packets, packets.time >= entry.start)
    if len(attack) < 2:
        return 1, 1
    connections = len(np.unique(mix(attack.source_low, attack.source_port)))
    seconds = 2 * float(np.subtract(*np.percentile(attack.time, [75, 25]))) or 1
    return 0.15, float(np.clip(connections / seconds / SLOWEST_FLOOD, 2, 200))


def _log_uniform(random: Random, bounds: tuple[float, float]) -> float:
    return float(np.exp(random.uniform(*np.log(bounds))))


def _in_time_order(packets: Packets) -> Packets:
    return take(packets, packets.time.argsort(kind="stable"))


def _with_round_trip(packets: Packets, seconds: float) -> Packets:
    """Each change of speaker in a connection puts off the rest of it by half a round trip."""
    source, target = mix(packets.source_low, packets.source_port), mix(packets.target_low, packets.target_port)
    keys, order = sort_keys(source + target)
    begins = changes(keys)
    turns = (changes(source[order]) & ~begins).cumsum()
    delay = np.empty(len(packets))
    delay[order] = np.minimum(turns - turns[begins][run_numbers(begins)], DELAYED_TURNS) * seconds / 2
    return _in_time_order(replace(packets, time=packets.time + delay * (packets.kind != ARP)))


def _busiest(packets: Packets, rows: Mask) -> int:
    """The first packet of the host that begins most exchanges among these packets."""
    eager = rows & (packets.source_port > packets.target_port)
    candidates = np.flatnonzero(eager if eager.any() else rows if rows.any() else ~rows)
    _, first, counts = np.unique(packets.source_low[candidates], return_index=True, return_counts=True)
    return int(candidates[first[counts.argmax()]])


def _main_host(packets: Packets, entry: Entry) -> int:
    return _busiest(packets, among(packets.source_high, packets.source_low, entry.attackers))


def _one_direction(packets: Packets, entry: Entry, random: Random) -> Mask:
    host = packets.source_low[_main_host(packets, entry)]
    return (packets.target_low if random.random() < 0.6 else packets.source_low) != host


def _forged_claims(packets: Packets, entry: Entry, random: Random) -> Mask:
    """Of all ARP, only the spoofer's claims, or only those to one address, as its victim would see them."""
    forged = (packets.kind == ARP) & np.isin(packets.source_mac, entry.mac_numbers)
    forged &= ~among(packets.source_high, packets.source_low, entry.attackers)
    if random.random() < 0.5:
        forged &= packets.source_low == packets.source_low[_busiest(packets, forged)]
    return (packets.kind != ARP) | forged


def _scatter(packets: Packets, attackers: tuple[Network, ...], random: Random) -> Packets:
    """Move every host but the attackers to some public address, as if a worm were sweeping the internet."""
    salt = random.integers(1 << 62, size=1, dtype=np.uint64)

    def moved(high: Keys, low: Keys) -> Array:
        public = mix(low, salt) % np.uint64(100 << 24) + np.uint64(IPV4_MAPPED + (11 << 24))
        return np.where((packets.kind == IPV4) & ~among(high, low, attackers), public, low)

    source, target = moved(packets.source_high, packets.source_low), moved(packets.target_high, packets.target_low)
    packets = replace(packets, source_low=source, target_low=target)
    return take(packets, packets.kind != ARP) if (packets.kind != ARP).any() else packets


def _overlay(packets: Packets, entry: Entry, other: Packets, random: Random) -> Packets:
    """Let the capture's main host also do what the main host of a benign capture does."""
    other = take(other, np.flatnonzero(other.kind == IPV4)[:LONGEST_OVERLAY])
    if not len(other):
        return packets
    ours, theirs = _main_host(packets, entry), _busiest(other, np.ones(len(other), np.bool_))
    columns = {
        "time": other.time - other.time[random.integers(len(other))] + packets.time[random.integers(len(packets))]
    }
    for end in "source", "target":
        is_host = getattr(other, f"{end}_low") == other.source_low[theirs]
        elsewhere = getattr(other, f"{end}_low") ^ np.uint64(0x5500)  # no clash with the capture's own hosts
        columns[f"{end}_low"] = np.where(is_host, packets.source_low[ours], elsewhere)
        columns[f"{end}_high"] = np.where(is_host, packets.source_high[ours], np.uint64(0))
        columns[f"{end}_mac"] = np.where(is_host, packets.source_mac[ours], getattr(other, f"{end}_mac"))
    other = replace(other, **columns)
    near = (other.time > packets.time[0] - 60) & (other.time < packets.time[-1] + 5)
    return _in_time_order(join([packets, take(other, near)]))
