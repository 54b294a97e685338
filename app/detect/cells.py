"""Cells: what one pair of hosts did in one tick, and which cells are worth following."""

from typing import NamedTuple

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Mask, Rows, changes, group, mix, ranks_within, rows_of, run_numbers
from lanwarden.detect.traffic import Traffic

# In one tick, only this many pairs are followed for one host, and in all. The rest still count toward the sums of
# their hosts, so a flood of forged sources is seen whole at a bounded cost.
PAIRS_PER_HOST, PAIRS_PER_TICK = 32, 2048
HANDSHAKE_WEIGHT = 1000  # packets; a source that completed a handshake is followed before any that may be forged


class Cells(NamedTuple):
    """In the order of their first packets."""

    of_row: Rows
    row: Rows  # the first packet's
    tick: Rows


class Selection(NamedTuple):
    """Some of the cells, or groups of them, in time order."""

    of_cell: Rows  # -1 for the cells left out
    cell: Rows  # one cell of each

    @property
    def covers(self) -> Mask:
        return self.of_cell >= 0


class Followed(NamedTuple):
    """The pairs to follow, and all cells grouped by those pairs' sources and by their targets."""

    pairs: Selection
    sources: Selection
    targets: Selection


def find_cells(traffic: Traffic) -> Cells:
    # A connection's packets mostly share a cell with the one before, so only the others are looked up.
    begins = traffic.connections.begins | changes(traffic.tick) | changes(traffic.initiator) | changes(traffic.mac)
    rows = traffic.row_of_packet.take(np.sort(traffic.packet.compress(begins)))
    tick = traffic.tick.take(rows)
    keys = mix(mix(traffic.initiator.take(rows) + traffic.mac.take(rows), tick), traffic.target.take(rows))
    numbers, first = group(keys)
    leads = np.zeros(len(rows), np.bool_)
    leads[first] = True
    of_row = np.empty(len(begins), np.intp)
    of_row[rows] = run_numbers(leads).take(first).take(numbers)
    return Cells(of_row.compress(begins).take(run_numbers(begins)), rows.compress(leads), tick.compress(leads))


def follow(cells: Cells, source: Keys, target: Keys, judged: Mask, confirmed: Mask) -> Followed:
    by_host = [group(mix(host, cells.tick)) for host in (source, target)]
    chosen = rows_of(judged)
    limits = [(numbers, PAIRS_PER_HOST) for numbers, _ in by_host] + [(cells.tick, PAIRS_PER_TICK)]
    crowded = [(numbers, limit) for numbers, limit in limits if np.bincount(numbers).max() > limit]
    if crowded:
        weight: Array = np.bincount(cells.of_row)
        weight[cells.of_row.compress(confirmed)] += HANDSHAKE_WEIGHT
        chosen = chosen[(-weight[chosen]).argsort(kind="stable")]
        for numbers, limit in crowded:
            chosen = chosen[ranks_within(numbers[chosen]) < limit]
        chosen.sort()
    pairs = np.full(len(judged), -1)
    pairs[chosen] = np.arange(len(chosen))
    return Followed(Selection(pairs, chosen), *(_select(numbers, first, chosen) for numbers, first in by_host))


def _select(numbers: Rows, first_cells: Rows, chosen: Rows) -> Selection:
    """The groups that hold a chosen cell."""
    leads = np.zeros(len(numbers), np.bool_)
    leads[first_cells[numbers[chosen]]] = True
    cell = rows_of(leads)
    renumbered = np.full(len(first_cells), -1)
    renumbered[numbers[cell]] = np.arange(len(cell))
    return Selection(renumbered[numbers], cell)
