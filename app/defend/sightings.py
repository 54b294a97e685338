"""Boils packets down to the few that say something new about which MAC uses which address."""

import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lanwarden.capture.packets import ARP, ICMPV6, IPV4_MAPPED, Packets, halves
from lanwarden.config_values import Network
from lanwarden.detect.arrays import Array, Keys, Mask, Rows, rows_of

# How a MAC and an address met. The last two are for addresses outside the home.
SENT, RECEIVED, ANNOUNCED, SENT_FOREIGN, RECEIVED_FOREIGN = (1 << bit for bit in range(5))
FOREIGN_BUCKETS = 8  # foreign addresses are told apart only this far: enough to see that there are many

MINUTE = 60
NEIGHBOUR_SOLICITATION, NEIGHBOUR_ADVERT = 135, 136
GROUP_BIT = 1 << 40
SLOT_BITS = 16
ALL_BITS = (1 << 64) - 1

Sighting = tuple[int, int, int, int, int]  # minute, how, MAC, and the address's two halves


class Sieve:
    """Passes each sighting at least once a minute of packet time. Repeats are possible, and must be harmless."""

    def __init__(self) -> None:
        # Secret, so that nobody can shape a packet to look like one already seen.
        self._factors = np.frombuffer(os.urandom(40), np.uint64) | np.uint64(1)
        self.set_home(())

    def set_home(self, home: Iterable[Network]) -> None:
        self._home = [_as_masks(network) for network in home]
        self._seen = np.zeros(1 << SLOT_BITS, np.uint64)

    def sightings(self, packets: Packets, part: slice) -> Iterator[Sighting]:
        """In packet order."""
        minute = (packets.time[part] * (1 / MINUTE)).astype(np.int64)
        arp, icmp_type = packets.kind[part] == ARP, packets.flags[part]
        discovery = (icmp_type == NEIGHBOUR_SOLICITATION) | (icmp_type == NEIGHBOUR_ADVERT)
        announces = arp | (discovery & (packets.protocol[part] == ICMPV6))
        senders = packets.source_mac[part], packets.source_high[part], packets.source_low[part]
        receivers = packets.target_mac[part], packets.target_high[part], packets.target_low[part]
        stamp = minute.view(np.uint64) * self._factors[3]
        stamp[rows_of(announces)] += self._factors[4]

        sent = self._unseen(senders, stamp)
        stamp += np.uint64(1)
        received = self._unseen(receivers, stamp)
        received = received[~announces[received]]
        if not len(sent) and not len(received):
            return iter(())
        rows = np.concatenate((sent, received))
        how = np.concatenate((np.where(announces[sent], ANNOUNCED, SENT), np.full(len(received), RECEIVED)))
        mac, high, low = (
            np.concatenate((source[sent], target[received])) for source, target in zip(senders, receivers, strict=True)
        )
        return self._distinct(rows, minute[rows], how, mac, high, low)

    def _unseen(self, columns: Sequence[Keys], stamp: Keys) -> Rows:
        keys = self._keys(columns, stamp)
        slots = (keys >> np.uint64(64 - SLOT_BITS)).view(np.int64)
        rows = rows_of(self._seen.take(slots) != keys)
        keys, slots = keys[rows], slots[rows]
        # Writing backwards leaves each slot with its first row, so that most repeats go without a sort.
        place = np.arange(len(rows), dtype=np.uint64)
        self._seen[slots[::-1]] = place[::-1]
        first = self._seen.take(slots)
        self._seen[slots] = keys
        return rows[(first == place) | (keys.take(first.view(np.int64)) != keys)]

    def _keys(self, columns: Sequence[Keys], stamp: Keys) -> Keys:
        keys = columns[0] * self._factors[0]
        keys += columns[1] * self._factors[1]
        keys += columns[2] * self._factors[2]
        keys += stamp
        return keys

    def _distinct(self, rows: Rows, minute: Array, how: Array, mac: Keys, high: Keys, low: Keys) -> Iterator[Sighting]:
        usable = (mac != 0) & (mac & np.uint64(GROUP_BIT) == 0) & ((high != 0) | (low > IPV4_MAPPED))
        foreign = ~self._is_home(high, low) & (how != ANNOUNCED)
        how = np.where(foreign, np.where(how == SENT, SENT_FOREIGN, RECEIVED_FOREIGN), how)
        bucket = (low ^ low >> np.uint64(8)) & np.uint64(FOREIGN_BUCKETS - 1)
        high, low = high * ~foreign, np.where(foreign, bucket * (how == SENT_FOREIGN), low)
        order = rows_of(usable)
        order = order[rows[order].argsort(kind="stable")]
        keys = self._keys((mac, high, low), (minute << 8 | how).view(np.uint64) * self._factors[3])
        order = order[np.sort(np.unique(keys[order], return_index=True)[1])]
        return zip(*(column[order].tolist() for column in (minute, how, mac, high, low)), strict=True)

    def _is_home(self, high: Keys, low: Keys) -> Mask:
        inside = np.zeros(len(high), np.bool_)
        for high_mask, low_mask, high_start, low_start in self._home:
            inside |= (high & high_mask == high_start) & (low & low_mask == low_start)
        return inside


def _as_masks(network: Network) -> Keys:
    mask = ~int(network.hostmask)
    return np.array([mask >> 64 & ALL_BITS, mask & ALL_BITS, *halves(network.network_address)], np.uint64)
