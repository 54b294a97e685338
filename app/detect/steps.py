"""The feature extractor: from ticks of packets to the steps that the LSTM reads. Training and live use share it."""

from collections.abc import Iterable
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from lanwarden.capture.packets import halves
from lanwarden.config_values import Address
from lanwarden.detect import features
from lanwarden.detect.arrays import Array, Keys, Mask, Rows, mix, rows_of
from lanwarden.detect.cells import Cells, Followed, Selection, find_cells, follow
from lanwarden.detect.connections import Progress, count_connections, save_connections
from lanwarden.detect.cues.arp import ArpClaims
from lanwarden.detect.cues.payloads import Payloads
from lanwarden.detect.events import Counted, Events
from lanwarden.detect.evidence import has_hint, hide_others_floods
from lanwarden.detect.features import Count
from lanwarden.detect.novelty import Novelty
from lanwarden.detect.recent import Recent
from lanwarden.detect.sums import Summed, Sums
from lanwarden.detect.table import Table
from lanwarden.detect.ticks import Ticks
from lanwarden.detect.traffic import CONNECTION, CONNECTIONS, Traffic, host_keys, is_private, sort_traffic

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
_URGENT_FROM = np.array([1 if count.sum.urgent else _BUSY.get(count, np.inf) for count in Count], np.float32)


class _Keys(NamedTuple):
    """For each cell."""

    pair: Keys
    source: Keys
    target: Keys


class Steps(NamedTuple):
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
        self._connections = Table(CONNECTIONS, CONNECTION)
        self._novelty, self._payloads = Novelty(), Payloads()
        self.arp = ArpClaims()
        self._pair_sums = Sums([each for each in features.PAIR if each.counted < features.FIRST_CUE], PAIRS)
        self._cue_sums = Sums([each for each in features.PAIR if each.counted >= features.FIRST_CUE], PAIRS, rare=True)
        self._source_sums, self._target_sums = Sums(features.SOURCE, HOSTS), Sums(features.TARGET, PAIRS)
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
        cells = find_cells(traffic)
        initiator, target = traffic.initiator.take(cells.row), traffic.target.take(cells.row)
        source = mix(self._pardoned(initiator), traffic.mac.take(cells.row))
        keys = _Keys(mix(source, target), source, target)
        judged = ~(initiator == self._ignored[:, None]).any(axis=0)

        events, cues = Events(), Events()
        progress = count_connections(traffic, events)
        self._note_directions(progress.one_way)
        followed = follow(cells, source, target, judged, progress.confirmed)
        self._count_novelty(traffic, progress, cells, keys, followed.sources.covers, events)
        claim_rows = traffic.row_of_packet.take(claims)  # a mirror's copies have none
        cues.add_cues(claim_rows[claim_rows >= 0], list(compress(claim_cues, (claim_rows >= 0).tolist())))
        self._payloads.count(traffic, progress.messages, cells, keys.pair, followed.pairs.covers, cues)
        save_connections(traffic)

        clock = ticks.clock_ends.take(cells.tick)
        by_header, by_cue = (each.by_cell(cells.of_row, len(clock), _BUSY) for each in (events, cues))
        del events, cues, progress  # the sums need the room
        cell, vectors = self._sum(by_header, by_cue, keys, clock, followed)
        vectors[:, features.PRIVATE_TARGET] = is_private(*traffic.targets(cells.row.take(cell)))
        hide_others_floods(vectors)
        hinted = rows_of(has_hint(vectors))
        if not len(hinted):
            return None
        vectors, cell = vectors.take(hinted, axis=0), cell[hinted]
        time = ticks.time_ends[cells.tick[cell]]
        return Steps(vectors, source[cell], target[cell], keys.pair[cell], clock[cell], time, traffic, cells, cell)

    def _sum(
        self, headers: Counted, cues: Counted, keys: _Keys, clock: Array, followed: Followed
    ) -> tuple[Rows, Array]:
        """The cells that are due a step, and their vectors."""

        def add(sums: Sums, counted: Counted, key: Keys, groups: Selection) -> Summed:
            return sums.add(key.take(groups.cell), clock.take(groups.cell), counted, groups.of_cell)

        own = add(self._pair_sums, headers, keys.pair, followed.pairs)
        idle = own.gaps.take(own.row_of_cell)
        # A quiet pair steps once in each stretch of QUIET_STEP seconds.
        due = (idle > clock % QUIET_STEP + 0.01) | _is_urgent(headers, len(clock)) | _is_urgent(cues, len(clock))
        cell = rows_of(due & followed.pairs.covers)
        vectors = np.empty((len(cell), len(features.NAMES)), np.float32)
        vectors[:, features.IDLE] = np.minimum(idle.take(cell), LONGEST_IDLE)
        own.fill(vectors, cell)
        del own
        add(self._cue_sums, cues, keys.pair, followed.pairs).fill(vectors, cell)
        add(self._source_sums, headers, keys.source, followed.sources).fill(vectors, cell)
        add(self._target_sums, headers, keys.target, followed.targets).fill(vectors, cell)
        return cell, vectors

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
        return hosts + np.fromiter(map(self._pardons.get, hosts.tolist(), repeat(0)), np.uint64, len(hosts))

    def _count_novelty(
        self, traffic: Traffic, progress: Progress, cells: Cells, keys: _Keys, known: Mask, events: Events
    ) -> None:
        """Every probe of a followed source is compared with earlier ones. The rest of a crowd is taken as new."""
        compared = known[cells.of_row[progress.opens]]
        events.add(Count.NEW_HOSTS, progress.opens[~compared])
        opens = traffic.in_time_order(progress.opens[compared])
        cell = cells.of_row[opens]
        self._novelty.count_opens(traffic, opens, progress.probing[opens], keys.source[cell], keys.pair[cell], events)
        spoken = traffic.in_time_order(progress.first_words[known[cells.of_row[progress.first_words]]])
        self._novelty.count_first_words(traffic, spoken, keys.pair[cells.of_row[spoken]], events)


def _is_urgent(counted: Counted, cells: int) -> Mask:
    urgent = np.zeros(cells, np.bool_)
    urgent[counted.cell.compress(counted.amount >= _URGENT_FROM.take(counted.what))] = True
    return urgent
