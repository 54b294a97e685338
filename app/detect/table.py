"""State that outlives a batch, in tables of fixed size."""

import mmap
from collections.abc import Iterator

import numpy as np

from lanwarden.detect.arrays import Array, Keys, Mask, Rows, changes, ranks, rows_of, run_ends, run_numbers, sort_keys

WAYS = 8
NEVER = -np.inf
UNKNOWN = -1


class Table:
    """A row of numbers for each key. A key can lie in one of eight slots; a new key evicts the stalest of them."""

    def __init__(self, slots: int, width: int, dtype: type = np.float64) -> None:
        buckets = slots // WAYS
        self._shift = np.uint64(65 - buckets.bit_length())
        self._keys = np.zeros((buckets, WAYS), np.uint64)
        self._worth = np.zeros((buckets, WAYS), np.float32)
        # Rows are handed out in order, so a quiet network touches little memory. Row 0 stays blank, and one more
        # slot, never written, leads unknown keys to it.
        self._row_of = np.zeros(slots + 1, np.int32)
        self._rows: Array = _untouched((slots + 1, width), dtype)
        self._seen = _untouched((slots + 1, 1), np.float64).ravel()
        self._seen[0] = NEVER
        self._used = 1

    def find(self, keys: Keys) -> tuple[Rows, Array]:
        """Each key's slot, and when it was last seen."""
        buckets = (keys >> self._shift).view(np.intp)
        matches = rows_of(self._keys.take(buckets, axis=0).ravel() == keys.repeat(WAYS))
        known = matches // WAYS
        slots = np.full(len(keys), UNKNOWN)
        slots[known] = (buckets[known] - known) * WAYS + matches
        return slots, self._seen.take(self._row_of.take(slots))

    def rows(self, slots: Rows) -> Array:
        return self._rows.take(self._row_of.take(slots), axis=0)

    def store(self, keys: Keys, slots: Rows, seen: Array, rows: Array, worth: Array) -> None:
        """Keys are distinct and sorted; slots are as `find` gave them."""
        known = slots != UNKNOWN
        self._worth.ravel()[slots[known]] = worth[known] + 1
        if len(new := rows_of(~known)):
            slots = slots.copy()
            slots[new] = self._evict(keys[new])
            # Where more keys want a bucket than it has ways, a later write wins the whole slot.
            winner, numbers = np.empty(len(self._seen), np.int32), np.arange(len(slots), dtype=np.int32)
            winner[slots] = numbers
            kept = winner.take(slots) == numbers
            if np.count_nonzero(kept) < len(kept):
                keys, slots, seen, rows, worth = keys[kept], slots[kept], seen[kept], rows[kept], worth[kept]
            self._keys.ravel()[slots], self._worth.ravel()[slots] = keys, worth + 1
            unused = slots[self._row_of.take(slots) == 0]
            self._row_of[unused] = np.arange(self._used, self._used + len(unused))
            self._used += len(unused)
        places = self._row_of.take(slots).astype(np.intp)
        self._seen[places], _whole_rows(self._rows)[places] = seen, _whole_rows(rows)

    def _evict(self, keys: Keys) -> Rows:
        buckets = (keys >> self._shift).view(np.intp)
        worth = self._worth.take(buckets, axis=0)
        way, first = worth.argmin(axis=1), changes(buckets)
        if len(later := rows_of(~first)):
            stalest_first = worth.take(later, axis=0).argsort(axis=1, kind="stable")
            way[later] = stalest_first[np.arange(len(later)), ranks(first)[later] % WAYS]
        return buckets * WAYS + way


def _untouched(shape: tuple[int, int], dtype: type) -> Array:
    """Zeros that take memory page by page as they are written. numpy's own come 2 MB at a time."""
    return np.ndarray(shape, dtype, mmap.mmap(-1, shape[0] * shape[1] * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE))


def _whole_rows(rows: Array) -> Array:
    """Each row as one opaque item, which numpy copies faster."""
    return rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()


class Histories:
    """A batch's rows, sorted by key and then by time, each run of them joined to what the table remembers.

    A run is one life of a key. `state` has a row for each run, and the methods carry one of its columns through the
    batch, so results do not depend on where batches end.
    """

    def __init__(self, table: Table, keys: Keys, times: Array) -> None:
        self._table, self.times = table, times
        self.begins = changes(keys)
        self._number_runs()
        self._keys, self._key_ends = keys[self.first], run_ends(self.first, len(keys))
        self._slots, seen = table.find(self._keys)
        self.state = table.rows(self._slots)
        self.gaps = np.empty(len(keys))
        np.subtract(times[1:], times[:-1], out=self.gaps[1:])
        self.gaps[self.first] = times[self.first] - seen

    def _number_runs(self) -> None:
        self.first, self.run = rows_of(self.begins), run_numbers(self.begins)

    def restart(self, reborn: Mask) -> None:
        """Begin a new life, with blank state, at these rows."""
        if (reborn & ~self.begins).any():
            self.begins = self.begins | reborn
            self.state = self.state.take(self.run[self.begins], axis=0)
            self._number_runs()
        self.state[reborn[self.first]] = 0

    def earlier(self, rows: Rows, values: Array, column: int) -> Array:
        """For each of these rows, the value of the one before it in its run."""
        if not len(rows):
            return values
        runs = self.run[rows]
        first = rows_of(changes(runs))
        before = np.empty(len(rows))
        before[1:] = values[:-1]
        state, runs = self.state[:, column], runs[first]
        before[first] = state[runs]
        state[runs] = values[run_ends(first, len(rows))]
        return before

    def once(self, rows: Rows, column: int) -> Rows:
        """Those of these rows that are the first of their kind in their run."""
        return rows[self.earlier(rows, np.ones(len(rows)), column) == 0]

    def since(self, rows: Rows, column: int) -> tuple[Mask, Rows]:
        """For every row of the batch, whether one of these rows has come in its run; and the first that did."""
        begun_at = np.where(self.state[:, column] > 0, 0, len(self.run))
        firsts = self.once(rows, column)
        begun_at[self.run[firsts]] = firsts
        return np.arange(len(self.run)) >= begun_at[self.run], firsts

    def count(self, rows: Rows, column: int) -> Array:
        """For each of these rows, how many came before it in its run."""
        runs = self.run[rows]
        counts = ranks(changes(runs)) + self.state[:, column][runs]
        self.state[:, column] += np.bincount(runs, minlength=len(self.state))
        return counts

    def latest(self, rows: Rows, values: Array | float, column: int) -> Array:
        """For every row of the batch, the value set by the last of these rows at or before it."""
        state = self.state[:, column]
        if not len(rows):
            return state[self.run]
        known, setters = np.empty(len(self.run)), self.begins.copy()
        known[self.first] = state
        known[rows], setters[rows] = values, True
        setting = rows_of(setters)
        filled = known[setting].repeat(run_ends(setting, len(known)) - setting + 1)
        state[:] = filled[run_ends(self.first, len(known))]
        return filled

    def save(self, reprieve: Array | None = None) -> None:
        """Store each key's last life. `reprieve` holds, for each run, seconds by which to put off its eviction."""
        runs, seen = self.run[self._key_ends], self.times[self._key_ends]
        state = self.state if len(runs) == len(self.state) else self.state.take(runs, axis=0)
        self._table.store(self._keys, self._slots, seen, state, seen if reprieve is None else seen + reprieve[runs])


class Rounds:
    """Rows reordered for a recurrence: every run's first row, then every second row, and so on.

    Runs are ranked longest first, so each round continues a prefix of the round before.
    """

    def __init__(self, histories: Histories) -> None:
        lengths = run_ends(histories.first, len(histories.run)) - histories.first + 1
        self.runs = (-lengths).argsort(kind="stable")
        run_place = np.empty_like(self.runs)
        run_place[self.runs] = np.arange(len(lengths))
        depth = ranks(histories.begins)
        self._sizes = np.bincount(depth)
        starts = self._sizes.cumsum() - self._sizes
        self.place = starts[depth] + run_place[histories.run]  # where each sorted row lies in round order
        self.last = self.place[histories.first + lengths - 1]  # where each run ends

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
        histories = Histories(table, keys, times[order])
        gaps[order], before[order] = histories.gaps, histories.earlier(np.arange(len(keys)), values[order], 0)
        histories.save()
    return gaps, before
