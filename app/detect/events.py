"""What happened in a batch: counts pinned to rows of the traffic."""

from collections import defaultdict

import numpy as np

from lanwarden.detect.arrays import Array, Rows
from lanwarden.detect.features import Count

Cue = tuple[Count, float]
_ONE = np.float32(1)


class Events:
    def __init__(self) -> None:
        self._added: list[tuple[Count, Rows, Array | np.float32]] = []

    def add(self, count: Count, rows: Rows, amounts: Array | None = None) -> None:
        if len(rows):
            self._added.append((count, rows, _ONE if amounts is None else amounts.astype(np.float32)))

    def add_cues(self, rows: list[int], cues: list[list[Cue]]) -> None:
        """One list of cues for each row."""
        pinned: dict[Count, list[float]] = defaultdict(list)
        for row, found in zip(rows, cues, strict=True):
            for count, amount in found:
                pinned[count] += row, amount
        for count, flat in pinned.items():
            self.add(count, np.array(flat[::2]), np.array(flat[1::2]))

    def tally(self, group_of_row: Rows, groups: int, columns: dict[Count, list[int]], width: int) -> Array:
        """A row for each group, with each count in the given columns. Rows of group -1 are left out."""
        counts = np.zeros((groups + 1, width), np.float32)
        flat, row_starts = counts.ravel(), np.where(group_of_row < 0, groups, group_of_row) * width
        for count, rows, amounts in self._added:
            if count in columns:
                starts = row_starts.take(rows)
                for column in columns[count]:
                    np.add.at(flat[column:], starts, amounts)
        return counts[:-1]
