"""A batch's rows joined to what a table remembers, so that results do not depend on where batches end."""

from collections.abc import Iterator

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Mask, Rows, changes, rows_of, run_ends, run_numbers, sort_keys
from lanwarden.detect.table import Table


class Runs:
    """Rows sorted by key and then by time, with a run for each key."""

    def __init__(self, table: Table, keys: Keys, times: Array) -> None:
        self._table, self.times = table, times
        self.begins = changes(keys)
        self.first = rows_of(self.begins)
        self.last = self._key_ends = run_ends(self.first, len(keys))
        self._found = table.find(keys.take(self.first))
        before = np.empty(len(keys))
        before[1:] = times[:-1]
        before[self.first] = table.seen(self._found.places)
        self.gaps = times - before

    def stored(self, runs: Rows | slice = slice(None)) -> Array:
        return self._table.rows(self._found.places[runs])

    def store(self, rows: Array, reprieve: Array | None = None) -> None:
        """A row for each key. `reprieve` holds seconds by which to put off its eviction."""
        seen = self.times.take(self._key_ends)
        self._table.store(self._found, seen, rows, seen if reprieve is None else seen + reprieve)


class Histories(Runs):
    """Here a run is one life of a key. `state` has a row for each, and the methods carry a field of it along."""

    def __init__(self, table: Table, keys: Keys, times: Array) -> None:
        super().__init__(table, keys, times)
        self.run, self.state = run_numbers(self.begins), self.stored()
        self._rows = np.arange(len(keys))

    def restart(self, reborn: Mask) -> None:
        """Begin a new life, with blank state, at these rows."""
        if np.count_nonzero(reborn & ~self.begins):
            self.begins = self.begins | reborn
            self.first = rows_of(self.begins)
            self.state = self.state.take(self.run.take(self.first), axis=0)
            self.run, self.last = run_numbers(self.begins), run_ends(self.first, len(reborn))
        self.state.view(np.uint8).reshape(len(self.first), -1)[rows_of(reborn.take(self.first))] = 0

    def earlier(self, rows: Rows, values: Array, field: str) -> Array:
        """For each of these rows, the value of the one before it in its run."""
        if not len(rows):
            return values
        first, runs = self._firsts(rows)
        state = self.state[field]
        before = np.empty(len(rows), state.dtype)
        before[1:] = values[:-1]
        before[first] = state[runs]
        state[runs] = values.take(run_ends(first, len(rows)))
        return before

    def once(self, rows: Rows, field: str) -> Rows:
        """Those of these rows that are the first of their kind in their run."""
        if not len(rows):
            return rows
        (first, runs), state = self._firsts(rows), self.state[field]
        fresh = rows_of(~state[runs])
        state[runs.take(fresh)] = True
        return rows.take(first.take(fresh))

    def since(self, rows: Rows, field: str) -> tuple[Mask, Rows]:
        """For every row of the batch, whether one of these rows has come in its run; and the first that did."""
        begun_at = ~self.state[field] * len(self.run)
        firsts = self.once(rows, field)
        begun_at[self.run.take(firsts)] = firsts
        return self._rows >= begun_at.take(self.run), firsts

    def count(self, rows: Rows, field: str) -> Array:
        """For each of these rows, how many came before it in its run."""
        (first, runs), state = self._firsts(rows), self.state[field]
        sizes, before = run_ends(first, len(rows)) - first + 1, state[runs]
        state[runs] = before + sizes
        return (before - first).repeat(sizes) + self._rows[: len(rows)]

    def latest(self, rows: Rows, values: Array, field: str) -> Array:
        """For every row of the batch, the value set by the last of these rows at or before it."""
        state = self.state[field]
        if not len(rows):
            return state.take(self.run)
        known, setters = np.empty(len(self.run), state.dtype), self.begins.copy()
        known[self.first] = state
        known[rows], setters[rows] = values, True
        setting = rows_of(setters)
        filled = known.take(setting).repeat(run_ends(setting, len(known)) - setting + 1)
        state[:] = filled.take(self.last)
        return filled

    def save(self, reprieve: Array | None = None) -> None:
        """Store each key's last life. `reprieve` has a value for each run."""
        if len(self.state) == len(self._key_ends):
            self.store(self.state, reprieve)
        else:
            runs = self.run.take(self._key_ends)
            self.store(self.state.take(runs, axis=0), None if reprieve is None else reprieve.take(runs))

    def _firsts(self, rows: Rows) -> tuple[Rows, Rows]:
        """Where among these rows each run begins, and which run it is."""
        runs = self.run.take(rows)
        first = rows_of(changes(runs))
        return first, runs.take(first)


class Rounds:
    """Rows reordered for a recurrence: every run's first row, then every second row, and so on.

    Runs are ranked longest first, so each round continues a prefix of the round before.
    """

    def __init__(self, runs: Runs) -> None:
        lengths = runs.last - runs.first + 1
        self.runs = (-lengths).argsort(kind="stable")
        rank = np.empty_like(self.runs)
        rank[self.runs] = np.arange(len(lengths))
        depth = np.arange(len(runs.times)) - runs.first.repeat(lengths)
        self._sizes = np.bincount(depth)
        starts = self._sizes.cumsum() - self._sizes
        self.place = starts.take(depth) + rank.repeat(lengths)  # where each sorted row lies in round order
        self.last = self.place.take(runs.last)  # where each run ends

    def __iter__(self) -> Iterator[slice]:
        start = 0
        for size in self._sizes.tolist():
            yield slice(start, start + size)
            start += size


def recall(table: Table, keys: Keys, times: Array, values: Array) -> tuple[Array, Array]:
    """For rows in time order: the seconds since each key last came, and the value that it came with."""
    gaps, before = np.empty(len(keys)), np.empty(len(keys))
    if len(keys):
        keys, order = sort_keys(keys)
        runs, values = Runs(table, keys, times.take(order)), values.take(order).astype(np.float64)
        gaps[order], before[order[1:]] = runs.gaps, values[:-1]
        before[order.take(runs.first)] = runs.stored()
        runs.store(values.take(runs.last))
    return gaps, before
