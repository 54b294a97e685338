"""Counts that compare a connection with earlier ones: new hosts, new ports, rhythm."""

import numpy as np

from lanwarden.capture.packets import TCP, UDP
from lanwarden.detect.arrays import Keys, Rows, mix
from lanwarden.detect.events import Events
from lanwarden.detect.features import Count
from lanwarden.detect.table import Table, recall
from lanwarden.detect.traffic import WELL_KNOWN, Traffic, is_private

MEMORY = 120.0  # seconds after which a host or port is new again
PAUSE, LONGEST_PAUSE = 0.5, 900.0
JITTER = 0.2
SUBNET, NEIGHBOURHOOD = 256, 4
EVERYDAY_PORTS = np.zeros(65_536, np.bool_)
EVERYDAY_PORTS[[53, 80, 123, 443, 853]] = True


class Novelty:
    def __init__(self) -> None:
        self._ports = Table(65_536, 1)
        self._services = Table(32_768, 1)
        self._pairs = Table(32_768, 1)
        self._sweeps = Table(8192, 1)
        self._pauses = Table(8192, 1)
        self._openings = Table(32_768, 1)

    def count_opens(self, traffic: Traffic, opens: Rows, source: Keys, pair: Keys, events: Events) -> None:
        """`opens` are in time order; `source` and `pair` have a key for each."""
        if not len(opens):
            return
        packets, times = traffic.packets, traffic.connections.times[opens]
        protocol = traffic.protocol[opens]
        port = traffic.oriented(opens, packets.target_port, packets.source_port)
        ported = (protocol == TCP) | (protocol == UDP)
        service = protocol.astype(np.uint64) << 16 | port

        new_port = (recall(self._ports, mix(pair, service), times, port)[0] > MEMORY) & ported
        events.add(Count.NEW_PORTS, opens[new_port])
        events.add(Count.NEW_LOW_PORTS, opens[new_port & (port < WELL_KNOWN)])
        events.add(Count.EVERYDAY_OPENS, opens[EVERYDAY_PORTS[port]])
        events.add(Count.NEW_SERVICES, opens[recall(self._services, mix(source, service), times, port)[0] > MEMORY])

        pause, last_port = recall(self._pairs, pair, times, port)
        new_host = pause > MEMORY
        stride = np.abs(port - last_port) * (ported & ~new_host & (last_port > 0))
        events.add(Count.CHANGED_PORTS, opens[stride > 0])
        events.add(Count.NEXT_PORTS, opens[(stride > 0) & (stride <= 2)])

        paused = (pause > PAUSE) & (pause < LONGEST_PAUSE)
        _, last_pause = recall(self._pauses, pair[paused], times[paused], pause[paused])
        events.add(Count.PAUSED_OPENS, opens[paused])
        events.add(Count.REGULAR_OPENS, opens[paused][np.abs(pause[paused] - last_pause) < JITTER * last_pause])

        opens, port = opens[new_host], port[new_host]
        high, low = traffic.targets(opens)
        place = ((low ^ high << 24) & (1 << 48) - 1).astype(np.float64)
        since, last_place = recall(self._sweeps, source[new_host], times[new_host], place)
        distance = np.where(since > MEMORY, np.inf, np.abs(place - last_place))
        events.add(Count.NEW_HOSTS, opens)
        events.add(Count.NEAR_HOSTS, opens[distance < SUBNET])
        events.add(Count.NEXT_HOSTS, opens[distance <= NEIGHBOURHOOD])
        events.add(Count.PRIVATE_HOSTS, opens[is_private(high, low)])
        events.add(Count.WEB_HOSTS, opens[EVERYDAY_PORTS[port]])
        events.add(Count.HIGH_PORT_HOSTS, opens[port >= WELL_KNOWN])

    def count_first_words(self, traffic: Traffic, rows: Rows, pair: Keys, events: Events) -> None:
        size = traffic.size[rows]
        since, last_size = recall(self._openings, pair, traffic.connections.times[rows], size)
        events.add(Count.SAME_OPENINGS, rows[(since < LONGEST_PAUSE) & (np.abs(size - last_size) <= 4)])
