"""Doctor's experiments: a short capture and a trial block."""

import select
import time
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from lanwarden.capture.packets import ACK, OTHER, RST, TCP, Packets
from lanwarden.capture.ring import Ring
from lanwarden.config import Config
from lanwarden.defend import ruleset
from lanwarden.defend.firewall import FirewallState
from lanwarden.defend.firewall_sync import warnings_for
from lanwarden.defend.firewall_tables import FirewallError, open_tables
from lanwarden.defend.measure import Measure
from lanwarden.system.checks import Traffic

TRIAL = Measure.address("192.0.2.254")  # reserved for documentation
TRIAL_SECONDS = 10
MOST_DIRECTIONS = 100_000

Direction = tuple[int, int, int, int]  # source, its port, target, its port


def listen(interface: str, seconds: float) -> Traffic:
    packets = undecoded = 0
    directions: set[Direction] = set()
    with closing(Ring(interface)) as ring:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            select.select([ring], [], [], left)
            if batch := ring.read():
                packets += len(batch)
                undecoded += int(np.count_nonzero(batch.kind == OTHER))
                if len(directions) < MOST_DIRECTIONS:
                    directions.update(_directions(batch))
    one_way = sum((*each[2:], *each[:2]) not in directions for each in directions)
    connections = (len(directions) + one_way) / 2
    return Traffic(seconds, packets, undecoded, one_way / connections if connections else None)


def trial_block(config: Config) -> FirewallState:
    """Add a block and remove it, in tables of its own, so that a running sensor's are left alone."""
    with closing(open_tables(config, "_trial")) as tables:
        try:
            tables.router()
            abilities = tables.load((), {})
            try:
                tables.change({TRIAL: TRIAL_SECONDS}, ())
                added = list(tables.counters())
                tables.change({}, [TRIAL])
                if added != [ruleset.element(TRIAL)] or tables.counters():
                    raise FirewallError("A trial block did not come and go; stop whatever else rewrites the firewall.")
            finally:
                tables.remove()
        except FirewallError as error:
            return FirewallState(error=str(error))
    return FirewallState(warnings=warnings_for(abilities))


def _directions(batch: Packets) -> Iterable[Direction]:
    """Of packets that acknowledge something, which proves that the other direction exists."""
    chosen = (batch.protocol == TCP) & (batch.flags & (ACK | RST) == ACK)
    columns = batch.source_low, batch.source_port, batch.target_low, batch.target_port
    source, source_port, target, target_port = (column[chosen].tolist() for column in columns)
    return zip(source, source_port, target, target_port, strict=True)
