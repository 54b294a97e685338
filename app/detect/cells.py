"""Cells: what one pair of hosts did in one tick, and which cells are worth following."""

from dataclasses import dataclass

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Mask, Rows, group, mix, ranks_within, rows_of
from lanwarden.detect.traffic import Traffic

# In one tick, only this many pairs are followed for one host, and in all. The rest still count toward the sums of
# their hosts, so a flood of forged sources is seen whole at a bounded cost.
PAIRS_PER_HOST, PAIRS_PER_TICK = 32, 2048
HANDSHAKE_WEIGHT = 1000  # packets; a source that completed a handshake is followed before any that may be forged


@dataclass(frozen=True, slots=True)
class Cells:
    """In the order of their first packets."""

    of_row: Rows
    row: Rows  # the first packet's
    tick: Rows


@dataclass(frozen=True, slots=True)
class Selection:
    """Some of the cells, or groups of them, in time order."""

    of_cell: Rows  # -1 for the cells left out
    cell: Rows  # one cell of each

    @property
    def covers(self) -> Mask:
        return self.of_cell >= 0


def find_cells(traffic: Traffic, row_of_packet: Rows) -> Cells:
    numbers, rows = group(mix(mix(traffic.initiator + traffic.mac, traffic.tick), traffic.target))
    first_packet = np.full(len(rows), len(traffic.packets))
    np.minimum.at(first_packet, numbers, traffic.packet)
    order = first_packet.argsort()
    renumbered = np.empty_like(order)
    renumbered[order] = np.arange(len(order))
    row = row_of_packet[first_packet[order]]
    return Cells(renumbered[numbers], row, traffic.tick[row])


def follow(cells: Cells, source: Keys, target: Keys, judged: Mask, confirmed: Rows) -> tuple[Selection, ...]:
    """Choose the pairs to follow. Returns them, and all cells grouped by those pairs' sources and by their targets."""
    by_host = [group(mix(host, cells.tick)) for host in (source, target)]
    chosen = rows_of(judged)
    limits = [(numbers, PAIRS_PER_HOST) for numbers, _ in by_host] + [(cells.tick, PAIRS_PER_TICK)]
    crowded = [(numbers, limit) for numbers, limit in limits if np.bincount(numbers).max() > limit]
    if crowded:
        weight: Array = np.bincount(cells.of_row)
        weight[cells.of_row[confirmed]] += HANDSHAKE_WEIGHT
        chosen = chosen[(-weight[chosen]).argsort(kind="stable")]
        for numbers, limit in crowded:
            chosen = chosen[ranks_within(numbers[chosen]) < limit]
        chosen.sort()
    everyone = np.arange(len(judged))
    return tuple(_select(numbers, first, chosen) for numbers, first in [(everyone, everyone), *by_host])


def _select(numbers: Rows, first_cells: Rows, chosen: Rows) -> Selection:
    """The groups that hold a chosen cell."""
    leads = np.zeros(len(numbers), np.bool_)
    leads[first_cells[numbers[chosen]]] = True
    cell = rows_of(leads)
    renumbered = np.full(len(first_cells), -1)
    renumbered[numbers[cell]] = np.arange(len(cell))
    return Selection(renumbered[numbers], cell)
