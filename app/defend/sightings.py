"""Boils packets down to the few that say something new about which MAC uses which address."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from lanwarden.capture.packets import ARP, ICMPV6, IPV4_MAPPED, Packets, halves
from lanwarden.config_values import Network
from lanwarden.detect.arrays import Keys, Mask, Rows, rows_of

# How a MAC and an address met. ASKED is an announcement in a broadcast ARP request, as honest hosts make
# them. The last two are for addresses outside the home.
SENT, RECEIVED, ANNOUNCED, ASKED, SENT_FOREIGN, RECEIVED_FOREIGN = (1 << bit for bit in range(6))
FOREIGN_BUCKETS = 8  # foreign addresses are told apart only this far: enough to see that there are many

MINUTE = 60
ARP_REQUEST, NEIGHBOUR_SOLICITATION, NEIGHBOUR_ADVERT = 1, 135, 136
GROUP_BIT, BROADCAST = 1 << 40, (1 << 48) - 1
IPV4_MULTICAST, IPV6_MULTICAST = IPV4_MAPPED | 224 << 24, 0xFF << 56  # where they begin
HOW_BITS, SLOT_BITS = 8, 16
ALL_BITS = (1 << 64) - 1

Sighting = tuple[int, int, int, int, int]  # minute, how, MAC, and the address's two halves


class Unseen:
    """Remembers about the last 2 ** SLOT_BITS rows. It may pass a row again, but never holds back a new one."""

    def __init__(self) -> None:
        # Secret, so that nobody can shape a packet to look like one already seen.
        self._factors = np.frombuffer(os.urandom(32), np.uint64) | np.uint64(1)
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
        return rows[(first == place) | (keys.take(first.view(np.int64)) != keys)]


class Sieve:
    """Passes each sighting at least once a minute of packet time. Repeats are possible, and must be harmless."""

    def __init__(self) -> None:
        self.set_home(())

    def set_home(self, home: Iterable[Network]) -> None:
        self._home = [_as_masks(network) for network in home]
        self._coarse, self._fine = Unseen(), Unseen()  # before and after foreign addresses are lumped together

    def sightings(self, packets: Packets, part: slice) -> Iterator[Sighting]:
        """In packet order."""
        minute = (packets.time[part] * (1 / MINUTE)).astype(np.int64).view(np.uint64) << np.uint64(HOW_BITS)
        arp, message = packets.kind[part] == ARP, packets.flags[part]
        discovery = (message == NEIGHBOUR_SOLICITATION) | (message == NEIGHBOUR_ADVERT)
        announces = arp | (discovery & (packets.protocol[part] == ICMPV6))
        sending, receiving = minute | np.uint64(SENT), minute | np.uint64(RECEIVED)
        special = rows_of(announces)
        if len(special):
            asks = (message[special] == ARP_REQUEST) & (packets.target_mac[part][special] == BROADCAST)
            how = np.where(asks, ANNOUNCED | ASKED, ANNOUNCED).astype(np.uint64)
            sending[special], receiving[special] = minute[special] | how, minute[special]
        senders = sending, packets.source_mac[part], packets.source_high[part], packets.source_low[part]
        receivers = receiving, packets.target_mac[part], packets.target_high[part], packets.target_low[part]
        sent, received = self._coarse.new_rows(*senders), self._coarse.new_rows(*receivers)
        if not len(sent) and not len(received):
            return iter(())
        order = np.concatenate((sent, received)).argsort(kind="stable")
        pairs = zip(senders, receivers, strict=True)
        return self._refined(*(np.concatenate((one[sent], other[received]))[order] for one, other in pairs))

    def _refined(self, stamp: Keys, mac: Keys, high: Keys, low: Keys) -> Iterator[Sighting]:
        how = stamp & np.uint64((1 << HOW_BITS) - 1)
        one_host = np.where(high == 0, (low > IPV4_MAPPED) & (low < IPV4_MULTICAST), high < IPV6_MULTICAST)
        usable = (how != 0) & (mac != 0) & (mac & np.uint64(GROUP_BIT) == 0) & one_host
        foreign = ~self._is_home(high, low) & (how < ANNOUNCED)
        how = np.where(foreign, how * np.uint64(SENT_FOREIGN // SENT), how)
        bucket = (low ^ low >> np.uint64(8)) & np.uint64(FOREIGN_BUCKETS - 1)
        high, low = high * ~foreign, np.where(foreign, bucket * (how == SENT_FOREIGN), low)
        minute = stamp >> np.uint64(HOW_BITS)
        rows = self._fine.new_rows(minute << np.uint64(HOW_BITS) | how, mac, high, low)
        rows = rows[usable[rows]]
        return zip(*(column[rows].tolist() for column in (minute, how, mac, high, low)), strict=True)

    def _is_home(self, high: Keys, low: Keys) -> Mask:
        inside = np.zeros(len(high), np.bool_)
        for high_mask, low_mask, high_start, low_start in self._home:
            inside |= (high & high_mask == high_start) & (low & low_mask == low_start)
        return inside


def _as_masks(network: Network) -> Keys:
    mask = ~int(network.hostmask)
    return np.array([mask >> 64 & ALL_BITS, mask & ALL_BITS, *halves(network.network_address)], np.uint64)
