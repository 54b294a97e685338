"""The feature extractor: from ticks of packets to the steps that the LSTM reads. Training and live use share it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lanwarden.capture.packets import Address, halves
from lanwarden.detect import features
from lanwarden.detect.arrays import Array, Keys, Mask, Rows, mix, rows_of
from lanwarden.detect.cells import Cells, find_cells, follow
from lanwarden.detect.connections import Progress, count_connections, save_connections
from lanwarden.detect.cues.arp import ArpClaims
from lanwarden.detect.cues.payloads import Payloads
from lanwarden.detect.events import Events
from lanwarden.detect.evidence import has_hint, hide_others_floods
from lanwarden.detect.features import Count
from lanwarden.detect.novelty import Novelty
from lanwarden.detect.recent import Recent
from lanwarden.detect.sums import Sums
from lanwarden.detect.table import Table
from lanwarden.detect.ticks import Ticks
from lanwarden.detect.traffic import CONNECTIONS, Kept, Traffic, host_keys, is_private, sort_traffic

PAIRS, HOSTS = 16_384, 8192
QUIET_STEP = 5.0  # seconds between the steps of a pair to which nothing urgent happens
LONGEST_IDLE = 60.0
DIRECTION_MEMORY = 20  # connections

# A tick is urgent if it holds one urgent count, or this many of the others.
_BUSY = {
    Count.UNANSWERED_PACKETS: 30,
    Count.UNASKED_REPLIES: 30,
    Count.SYN_RETRIES: 30,
    Count.PINGS: 10,
    Count.REPEATED_DATAGRAMS: 30,
    Count.MQTT_PUBLISHES: 10,
}
_URGENCY_COLUMNS = {count: [0] for count in Count if count.sum.urgent} | {c: [1 + i] for i, c in enumerate(_BUSY)}
_URGENCY_LEVELS = np.array([1, *_BUSY.values()], np.float32)


@dataclass(frozen=True, slots=True)
class Steps:
    """In time order: a vector for each pair of hosts that did something worth judging in a tick."""

    features: Array
    source: Keys
    target: Keys
    pair: Keys
    clock: Array
    time: Array  # the tick's end, in packet time
    traffic: Traffic
    cells: Cells
    cell: Rows

    @property
    def row(self) -> Rows:
        """The traffic's row for each step's first packet."""
        return self.cells.row[self.cell]


class Extractor:
    def __init__(self, salt: int = 0) -> None:
        self._salt = salt
        self._connections = Table(CONNECTIONS, len(Kept))
        self._novelty, self._payloads = Novelty(), Payloads()
        self.arp = ArpClaims()
        self._pair_sums = Sums(features.PAIR, PAIRS)
        self._source_sums = Sums(features.SOURCE, HOSTS)
        self._target_sums = Sums(features.TARGET, PAIRS)
        self._pardons: Recent[int, int] = Recent(HOSTS)
        self._ignored = self._keys_of([])
        self.one_way_share = 0.0

    def ignore(self, addresses: Iterable[Address]) -> None:
        self._ignored = self._keys_of(addresses)

    def forget(self, address: Address) -> None:
        """Give the address new keys, which leaves all of its evidence behind."""
        key = int(self._keys_of([address])[0])
        self._pardons.put(key, self._pardons.get(key, 0) + 1)

    def extract(self, ticks: Ticks) -> Steps | None:
        claims, claim_cues = self.arp.read(ticks)
        traffic = sort_traffic(ticks, claims, self._connections, self._salt)
        if traffic is None:
            return None
        events = Events()
        progress = count_connections(traffic, events)
        self._note_directions(progress.one_way)
        row_of_packet = np.full(len(ticks.packets), -1)
        row_of_packet[traffic.packet] = np.arange(len(traffic.packet))
        claim_rows = row_of_packet[claims].tolist()
        events.add_cues(claim_rows, [cues * (row >= 0) for row, cues in zip(claim_rows, claim_cues, strict=True)])

        cells = find_cells(traffic, row_of_packet)
        initiator, target = traffic.initiator[cells.row], traffic.target[cells.row]
        source = mix(self._pardoned(initiator), traffic.mac[cells.row])
        pair = mix(source, target)
        judged = ~(initiator == self._ignored[:, None]).any(axis=0)
        pairs, sources, targets = follow(cells, source, target, judged, progress.confirmed)
        self._count_novelty(traffic, progress, cells, source, pair, sources.covers, events)
        self._payloads.count(traffic, progress.messages, cells, pair, pairs.covers, events)
        save_connections(traffic)
        if not len(pairs.cell):
            return None

        clock = ticks.clock_ends[cells.tick]
        followed_of_row = pairs.of_cell[cells.of_row]
        now = clock[pairs.cell]
        own, place, idle = self._pair_sums.add(pair[pairs.cell], now, events, followed_of_row)
        counted = events.tally(followed_of_row, len(now), _URGENCY_COLUMNS, len(_URGENCY_LEVELS))
        due = rows_of((counted >= _URGENCY_LEVELS).any(axis=1) | (idle > now % QUIET_STEP + 0.01))
        cell = pairs.cell[due]
        parts = [own.take(place[due], axis=0)]
        for sums, keys, hosts in (self._source_sums, source, sources), (self._target_sums, target, targets):
            shared, place, _ = sums.add(keys[hosts.cell], clock[hosts.cell], events, hosts.of_cell[cells.of_row])
            parts.append(shared.take(place[hosts.of_cell[cell]], axis=0))
        if not len(due):
            return None
        parts += [np.minimum(idle[due], LONGEST_IDLE)[:, None], is_private(*traffic.targets(cells.row[cell]))[:, None]]
        vectors = np.concatenate(parts, axis=1)
        hide_others_floods(vectors)
        hinted = has_hint(vectors)
        if not hinted.any():
            return None
        vectors, cell = vectors[hinted], cell[hinted]
        time = ticks.time_ends[cells.tick[cell]]
        return Steps(vectors, source[cell], target[cell], pair[cell], clock[cell], time, traffic, cells, cell)

    def _note_directions(self, one_way: Mask) -> None:
        if len(one_way):
            weight = 1 - (1 - 1 / DIRECTION_MEMORY) ** len(one_way)
            self.one_way_share += weight * (float(one_way.mean()) - self.one_way_share)

    def _keys_of(self, addresses: Iterable[Address]) -> Keys:
        high, low = np.array([halves(address) for address in addresses], np.uint64).reshape(-1, 2).T
        return host_keys(high, low, self._salt)

    def _pardoned(self, hosts: Keys) -> Keys:
        if not self._pardons:
            return hosts
        return hosts + np.array([self._pardons.get(host, 0) for host in hosts.tolist()], np.uint64)

    def _count_novelty(
        self, traffic: Traffic, progress: Progress, cells: Cells, source: Keys, pair: Keys, known: Mask, events: Events
    ) -> None:
        """Every probe of a followed source is compared with earlier ones. The rest of a crowd is taken as new."""
        compared = known[cells.of_row[progress.opens]]
        events.add(Count.NEW_HOSTS, progress.opens[~compared])
        opens = traffic.in_time_order(progress.opens[compared])
        cell = cells.of_row[opens]
        self._novelty.count_opens(traffic, opens, progress.probing[opens], source[cell], pair[cell], events)
        spoken = traffic.in_time_order(progress.first_words[known[cells.of_row[progress.first_words]]])
        self._novelty.count_first_words(traffic, spoken, pair[cells.of_row[spoken]], events)
