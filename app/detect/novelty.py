"""Counts that compare a connection with earlier ones: new hosts, new ports, rhythm."""

import numpy as np

from lanwarden.capture.packets import ICMP, ICMPV6
from lanwarden.detect.arrays import Keys, Mask, Rows, mix
from lanwarden.detect.connections import PAUSE, is_regular
from lanwarden.detect.events import Events
from lanwarden.detect.features import Count
from lanwarden.detect.histories import recall
from lanwarden.detect.table import Table
from lanwarden.detect.traffic import ARP_QUESTION, WELL_KNOWN, Traffic, is_private

MEMORY = 120.0  # seconds after which a host or port is new again
LONGEST_PAUSE = 900.0
SUBNET, NEIGHBOURHOOD = 256, 4
EVERYDAY_PORTS = np.zeros(65_536, np.bool_)
EVERYDAY_PORTS[[53, 80, 123, 443, 853]] = True
# Where machines are run from afar: the other well-known ports, and remote desktops, databases and device management.
ADMIN_PORTS = (np.arange(65_536) < WELL_KNOWN) & ~EVERYDAY_PORTS
ADMIN_PORTS[[1433, 1521, 2222, 2323, 2375, 3306, 3389, 5432, 5555, 5900, 6379, 7547, 8291, 37215, 52869]] = True
ADMIN_PORTS[0] = False


class Novelty:
    def __init__(self) -> None:
        self._ports = Table(65_536)
        self._services = Table(32_768)
        self._pairs = Table(32_768)
        self._sweeps = Table(8192)
        self._pauses = Table(8192)
        self._openings = Table(32_768)

    def count_opens(
        self, traffic: Traffic, opens: Rows, probing: Mask, source: Keys, pair: Keys, events: Events
    ) -> None:
        """`opens` are in time order; the other columns have a value for each.

        A host that only replies tries no ports and sweeps no hosts, so a server is never taken for a scanner.
        """
        if not len(opens):
            return
        packets, times = traffic.packets, traffic.connections.times[opens]
        protocol = traffic.protocol[opens]
        port = traffic.oriented(opens, packets.target_port, packets.source_port)
        arp = protocol == ARP_QUESTION
        ported = probing & ~arp & (protocol != ICMP) & (protocol != ICMPV6)  # a rare protocol counts as a port
        service = protocol.astype(np.uint64) << 16 | port

        new_port = (recall(self._ports, mix(pair, service), times, port)[0] > MEMORY) & ported
        events.add(Count.NEW_PORTS, opens[new_port])
        events.add(Count.NEW_LOW_PORTS, opens[new_port & (port < WELL_KNOWN)])
        events.add(Count.EVERYDAY_OPENS, opens[EVERYDAY_PORTS[port]])
        events.add(Count.NEW_SERVICES, opens[recall(self._services, mix(source, service), times, port)[0] > MEMORY])

        pause, last_port = recall(self._pairs, mix(pair, arp), times, port)
        new_host = pause > MEMORY
        stride = np.abs(port - last_port) * (ported & ~new_host & (last_port > 0))
        events.add(Count.CHANGED_PORTS, opens[stride > 0])
        events.add(Count.NEXT_PORTS, opens[(stride > 0) & (stride <= 2)])

        paused = (pause > PAUSE) & (pause < LONGEST_PAUSE)
        _, last_pause = recall(self._pauses, pair[paused], times[paused], pause[paused])
        events.add(Count.PAUSED_OPENS, opens[paused])
        events.add(Count.REGULAR_OPENS, opens[paused][is_regular(pause[paused], last_pause)])

        events.add(Count.NEW_HOSTS, opens[new_host])
        new_host &= probing
        opens, port, arp = opens[new_host], port[new_host], arp[new_host]
        high, low = traffic.targets(opens)
        place = ((low ^ high << 24) & (1 << 48) - 1).astype(np.float64)
        since, last_place = recall(self._sweeps, mix(source[new_host], arp), times[new_host], place)
        distance = np.where(since > MEMORY, np.inf, np.abs(place - last_place))
        events.add(Count.NEAR_HOSTS, opens[(distance < SUBNET) & ~arp])
        events.add(Count.ARP_HOSTS, opens[arp])
        events.add(Count.NEXT_HOSTS, opens[distance <= NEIGHBOURHOOD])
        events.add(Count.PRIVATE_HOSTS, opens[is_private(high, low)])
        events.add(Count.WEB_HOSTS, opens[EVERYDAY_PORTS[port]])
        events.add(Count.ADMIN_HOSTS, opens[ADMIN_PORTS[port]])
        events.add(Count.PINGED_HOSTS, opens[(port == 0) & ~arp])
        events.add(Count.HIGH_PORT_HOSTS, opens[(port >= WELL_KNOWN) & ~ADMIN_PORTS[port]])

    def count_first_words(self, traffic: Traffic, rows: Rows, pair: Keys, events: Events) -> None:
        size = traffic.size[rows]
        since, last_size = recall(self._openings, pair, traffic.connections.times[rows], size)
        events.add(Count.SAME_OPENINGS, rows[(since < LONGEST_PAUSE) & (np.abs(size - last_size) <= 4)])
