"""Boils packets down to the few that say something new about which MAC uses which address."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from lanwarden.capture.packets import ARP, ARP_REQUEST, GROUP_BIT, ICMPV6, IPV4_MAPPED, Packets, halves
from lanwarden.config_values import Network
from lanwarden.detect.arrays import Array, Keys, Rows, rows_of
from lanwarden.durations import MINUTE

# How a MAC and an address met. ASKED is an announcement in a broadcast ARP request, as honest hosts make
# them. The last two are for addresses outside the home.
SENT, RECEIVED, ANNOUNCED, ASKED, SENT_FOREIGN, RECEIVED_FOREIGN = (1 << bit for bit in range(6))
FOREIGN_BUCKETS = 8  # foreign addresses are told apart only this far: enough to see that there are many

NEIGHBOUR_SOLICITATION, NEIGHBOUR_ADVERT = 135, 136
BROADCAST = (1 << 48) - 1
IPV4_MULTICAST, IPV6_MULTICAST = IPV4_MAPPED | 224 << 24, 0xFF << 56  # where they begin
HOW_BITS, SLOT_BITS = 8, 15
ALL_BITS = (1 << 64) - 1

Sighting = tuple[float, int, int, int, int]  # time, how, MAC, and the address's two halves


class Unseen:
    """Remembers about the last 2 ** SLOT_BITS rows. It may pass a row again, but never holds back a new one."""

    def __init__(self, columns: int) -> None:
        # Secret, so that nobody can shape a packet to look like one already seen.
        self._factors = np.frombuffer(os.urandom(8 * columns), np.uint64) | np.uint64(1)
        self._seen = np.zeros(1 << SLOT_BITS, np.uint64)

    def new_rows(self, *columns: Keys) -> Rows:
        keys = columns[0] * self._factors[0]
        for column, factor in zip(columns[1:], self._factors[1:], strict=True):
            keys += column * factor
        slots = (keys >> np.uint64(64 - SLOT_BITS)).view(np.int64)
        rows = rows_of(self._seen.take(slots) != keys)
        keys, slots = keys.take(rows), slots.take(rows)
        # Writing backwards leaves each slot with its first row, so that most repeats go without a sort.
        place = np.arange(len(rows), dtype=np.uint64)
        self._seen[slots[::-1]] = place[::-1]
        first = self._seen.take(slots)
        self._seen[slots] = keys
        return rows.compress((first == place) | (keys.take(first.view(np.int64)) != keys))


class Sieve:
    """Passes each sighting at least once a minute of packet time. Repeats are possible, and must be harmless."""

    def __init__(self) -> None:
        self.set_home(())

    def set_home(self, home: Iterable[Network]) -> None:
        self._home = np.array([_as_masks(network) for network in home], np.uint64).reshape(-1, 4, 1).swapaxes(0, 1)
        self._exchanges, self._ends = Unseen(7), Unseen(4)

    def sightings(self, packets: Packets) -> Iterator[Sighting]:
        """In packet order."""
        stamp = (packets.time / MINUTE).astype(np.int64).view(np.uint64) << np.uint64(HOW_BITS) | _ways(packets)
        senders = packets.source_mac, packets.source_high, packets.source_low
        receivers = packets.target_mac, packets.target_high, packets.target_low
        rows = self._exchanges.new_rows(stamp, *senders, *receivers)
        if not len(rows):
            return iter(())
        # From here on, each packet has two rows: its sender's, then its receiver's.
        columns = zip((stamp, *senders), (stamp, *receivers), strict=True)
        ends = (np.array((sent.take(rows), received.take(rows))).ravel("F") for sent, received in columns)
        return self._of_ends(packets.time.take(rows).repeat(2), *ends)

    def _of_ends(self, time: Array, stamp: Keys, mac: Keys, high: Keys, low: Keys) -> Iterator[Sighting]:
        how = stamp.astype(np.uint8)
        how[1::2] = (how[1::2] == SENT) * RECEIVED
        one_host = np.where(high == 0, (low > IPV4_MAPPED) & (low < IPV4_MULTICAST), high < IPV6_MULTICAST)
        usable = (how != 0) & (mac != 0) & (mac & np.uint64(GROUP_BIT) == 0) & one_host
        high_mask, low_mask, high_start, low_start = self._home
        at_home = ((high & high_mask == high_start) & (low & low_mask == low_start)).any(axis=0)
        foreign = rows_of(~at_home & (how < ANNOUNCED))
        how[foreign] *= SENT_FOREIGN // SENT
        bucket = (low[foreign] ^ low[foreign] >> np.uint64(8)) & np.uint64(FOREIGN_BUCKETS - 1)
        high[foreign], low[foreign] = 0, bucket * (how[foreign] == SENT_FOREIGN)
        rows = self._ends.new_rows(stamp >> np.uint64(HOW_BITS) << np.uint64(HOW_BITS) | how, mac, high, low)
        rows = rows[usable[rows]]
        return zip(*(column[rows].tolist() for column in (time, how, mac, high, low)), strict=True)


def _ways(packets: Packets) -> Array:
    """How each packet's sender shows its address."""
    how = np.full(len(packets), SENT, np.uint8)
    arp, message = packets.kind == ARP, packets.flags
    discovery = (packets.protocol == ICMPV6) & ((message == NEIGHBOUR_SOLICITATION) | (message == NEIGHBOUR_ADVERT))
    rows = rows_of(arp | discovery)
    how[rows] = ANNOUNCED | ASKED * ((message[rows] == ARP_REQUEST) & (packets.target_mac[rows] == BROADCAST))
    return how


def _as_masks(network: Network) -> tuple[int, ...]:
    mask = ~int(network.hostmask)
    return mask >> 64 & ALL_BITS, mask & ALL_BITS, *halves(network.network_address)
