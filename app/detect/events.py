"""What happened in a batch: counts pinned to rows of the traffic, and then to its cells."""

from collections.abc import Container, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from lanwarden.detect.arrays import Array, Rows, rows_of
from lanwarden.detect.features import Count

Cue = tuple[Count, float]


class Counted(NamedTuple):
    """Columns with a row for each amount. A cell may have several amounts of one count."""

    cell: Rows
    what: Rows
    amount: Array


class Events:
    def __init__(self) -> None:
        self._added: list[tuple[Count, Rows, Array | None]] = []
        self._cues: list[Cue] = []
        self._cue_rows = [np.empty(0, np.intp)]

    def add(self, count: Count, rows: Rows, amounts: Array | None = None) -> None:
        """Without amounts, each row counts once."""
        if len(rows):
            self._added.append((count, rows, amounts))

    def add_cues(self, rows: Rows, cues: list[list[Cue]]) -> None:
        """One list of cues for each row."""
        self._cue_rows.append(rows.repeat(np.fromiter(map(len, cues), np.intp, len(cues))))
        self._cues += chain.from_iterable(cues)

    def by_cell(self, cell_of_row: Rows, cells: int, whole: Container[Count]) -> Counted:
        """A cell's amounts of a count in `whole` come as one, if they were added at once."""
        cues = np.fromiter(chain.from_iterable(self._cues), np.float32, 2 * len(self._cues))
        singles, sums = [], []
        for count, rows, amounts in self._added:
            if amounts is None and len(rows) <= cells and count not in whole:
                singles.append((count.value, rows))
            else:  # what nearly every packet adds to is summed here, once for all scopes
                totals = np.bincount(cell_of_row.take(rows), amounts)
                sums.append((count.value, cell := rows_of(totals > 0), totals.take(cell)))
        rows = np.concatenate([*self._cue_rows, *(rows for _, rows in singles)])
        parts = singles + [(count, cell) for count, cell, _ in sums]
        what = np.array([count for count, _ in parts], np.intp).repeat([len(part) for _, part in parts])
        ones = np.ones(len(rows) - len(self._cues), np.float32)
        return Counted(
            np.concatenate([cell_of_row.take(rows), *(cell for _, cell, _ in sums)]),
            np.concatenate((cues[::2].astype(np.intp), what)),
            np.concatenate([cues[1::2], ones, *(totals for *_, totals in sums)], dtype=np.float32),
        )


class Tally:
    """Adds up counts in a table. `counts` has one for each column, and may name a count several times."""

    def __init__(self, counts: Iterable[Count]) -> None:
        listed = np.array(list(counts))
        self.width = len(listed)
        self._uses = np.bincount(listed, minlength=len(Count))
        self._columns = np.zeros((self._uses.max(), len(Count)), np.intp)
        for count in set(listed.tolist()):
            self._columns[: self._uses[count], count] = rows_of(listed == count)

    def __call__(self, counted: Counted, group_of_cell: Rows, groups: int) -> Array:
        """A row for each group, and last a row of zeros: that of group -1, whose cells are left out."""
        table = np.zeros((groups + 1, self.width), np.float32)
        start, what, amount = (group_of_cell * self.width).take(counted.cell), counted.what, counted.amount
        for use, columns in enumerate(self._columns):
            wanted = rows_of((self._uses > use).take(what))
            if len(wanted) < len(what):
                start, what, amount = start.take(wanted), what.take(wanted), amount.take(wanted)
            np.add.at(table.ravel(), start + columns.take(what), amount)
        table[-1] = 0
        return table
