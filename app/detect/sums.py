"""Sums that decay with time, kept for each key."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Mask, Rows, changes, run_numbers, sort_keys
from lanwarden.detect.events import Counted, Tally
from lanwarden.detect.features import ALWAYS, COLUMNS, Feature
from lanwarden.detect.histories import Rounds, Runs
from lanwarden.detect.table import BLANK, Table

FORGOTTEN = 40.0  # spans after which nothing is left
_SPANS = np.array(ALWAYS, np.float32)[:, None]


class Summed(NamedTuple):
    rows: Array  # the sums after each addition, and last a row of zeros
    row_of_cell: Rows
    gaps: Array  # for each row, the seconds since its key last came
    stretches: list[tuple[slice, slice]]  # of adjacent columns: here, and in a step's vector

    def fill(self, vectors: Array, cells: Rows) -> None:
        rows = self.rows.take(self.row_of_cell.take(cells), axis=0)
        for own, theirs in self.stretches:
            vectors[:, theirs] = rows[:, own]


class Sums:
    """`rare` is for counts that most keys never have. Those keys then take neither time nor room."""

    def __init__(self, features: list[Feature], slots: int, rare: bool = False) -> None:
        self._table, self._rare = Table(slots, (np.float32, len(features))), rare
        self._widths = np.array([sum(feature.span == span for feature in features) for span in ALWAYS])
        self._tally = Tally(feature.counted for feature in features)
        self._stretches = []
        for shift, adjacent in groupby(range(len(features)), lambda own: COLUMNS[features[own]] - own):
            start, stop = (columns := list(adjacent))[0], columns[-1] + 1
            self._stretches.append((slice(start, stop), slice(start + shift, stop + shift)))

    def add(self, keys: Keys, times: Array, counted: Counted, group_of_cell: Rows) -> Summed:
        """Add the counts of each group of cells to the sums of its key. Groups are in time order."""
        place = np.full(len(keys) + 1, -1)
        keys, order = sort_keys(keys)
        if self._rare:
            wanted = self._have_any(keys, order, group_of_cell.take(counted.cell))
            keys, order = keys.compress(wanted), order.compress(wanted)
            if not len(keys):
                nothing = np.zeros((1, self._tally.width), np.float32)
                return Summed(nothing, place.take(group_of_cell), nothing[:, 0], self._stretches)
        runs = Runs(self._table, keys, times.take(order))
        rounds, gaps = Rounds(runs), np.zeros(len(keys) + 1, np.float32)
        place[order], gaps[rounds.place] = rounds.place, runs.gaps
        row_of_cell = place.take(group_of_cell)
        sums = self._tally(counted, row_of_cell, len(keys))
        self._carry(sums, runs.stored(rounds.runs), gaps, rounds)
        runs.store(sums.take(rounds.last, axis=0))
        return Summed(sums, row_of_cell, gaps, self._stretches)

    def _have_any(self, keys: Keys, order: Rows, counting: Rows) -> Mask:
        """For each sorted key, whether it has sums already or gets some from the groups in `counting`."""
        begins, counts = changes(keys), np.zeros(len(keys) + 1, np.bool_)
        counts[counting] = True
        run, wanted = run_numbers(begins), self._table.find(keys.compress(begins)).places != BLANK
        wanted[run.compress(counts.take(order))] = True
        return wanted.take(run)

    def _carry(self, sums: Array, before: Array, gaps: Array, rounds: Rounds) -> None:
        """Add to each row what is left of its key's row before."""
        ages = gaps / _SPANS
        fading = (np.exp(-np.minimum(ages, FORGOTTEN)) * (ages < FORGOTTEN)).T
        for turn in rounds:
            left, now = fading[turn].repeat(self._widths, axis=1), sums[turn]
            left *= before[: len(left)]
            now += left
            before = now
