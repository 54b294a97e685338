"""State that outlives a batch, in tables of fixed size."""

import mmap
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lanwarden.detect.arrays import Array, Keys, Rows, changes, ranks, rows_of

WAYS = 8
TAG_AT = np.uint64(20)  # a key's top bits choose its bucket, and the 32 from here up tell it from its neighbours
# Two slots lie beyond the buckets: an unknown key reads the blank row, and a key without room writes the waste row.
UNKNOWN, NO_ROOM = -1, -2
BLANK, WASTE = 0, 1


class Found(NamedTuple):
    buckets: Rows
    tags: Array
    slots: Rows
    places: Rows  # among the table's rows


class Table:
    """A row of one type for each key. A key can lie in one of eight slots; a new key evicts the stalest of them."""

    def __init__(self, slots: int, row: DTypeLike = np.float64) -> None:
        self._shift = np.uint64(65 - (slots // WAYS).bit_length())
        self._tags, self._worth = np.zeros(slots + WAYS, np.uint32), np.zeros(slots + WAYS, np.float32)
        # Rows are handed out in order, so a quiet network touches little memory.
        self._place = np.zeros(slots + WAYS, np.int32)
        self._place[NO_ROOM], self._used = WASTE, WASTE + 1
        self._row = np.dtype(row)
        self._rows = _untouched(self._used + slots, f"V{self._row.itemsize}")  # opaque items are copied faster
        self._seen = _untouched(self._used + slots, np.float64)
        self._seen[BLANK] = -np.inf

    def find(self, keys: Keys) -> Found:
        """Keys are distinct and sorted."""
        buckets, tags = (keys >> self._shift).view(np.intp), (keys >> TAG_AT).astype(np.uint32)
        matches = rows_of(_ways(self._tags, buckets).ravel() == tags.repeat(WAYS))
        known = matches // WAYS
        slots = np.full(len(keys), UNKNOWN)
        slots[known] = (buckets.take(known) - known) * WAYS + matches
        return Found(buckets, tags, slots, self._place.take(slots).astype(np.intp))

    def seen(self, places: Rows) -> Array:
        return self._seen.take(places)

    def rows(self, places: Rows) -> Array:
        return np.ndarray(len(places), self._row, self._rows.take(places))

    def store(self, found: Found, seen: Array, rows: Array, worth: Array) -> None:
        buckets, tags, slots, places = found
        worth = worth.astype(np.float32) + 1  # an empty slot's is 0
        self._worth[slots] = worth
        if len(new := rows_of(places == BLANK)):
            slots[new] = taken = self._evict(buckets.take(new))
            self._tags[taken], self._worth[taken] = tags.take(new), worth.take(new)
            unused = taken.compress(self._place.take(taken) == BLANK)
            self._place[unused] = np.arange(self._used, self._used + len(unused), dtype=np.int32)
            self._used += len(unused)
            slots[self._tags.take(slots) != tags] = NO_ROOM
            places = self._place.take(slots).astype(np.intp)
        self._seen[places], self._rows[places] = seen, np.ndarray(len(places), self._rows.dtype, rows)

    def _evict(self, buckets: Rows) -> Rows:
        worth = _ways(self._worth, buckets)
        slots, first = buckets * WAYS + worth.argmin(axis=1), changes(buckets)
        if len(later := rows_of(~first)):
            stalest_first, rank = worth.take(later, axis=0).argsort(axis=1, kind="stable"), ranks(first).take(later)
            way = stalest_first.take(np.arange(0, stalest_first.size, WAYS) + rank, mode="clip")
            slots[later] = np.where(rank < WAYS, buckets.take(later) * WAYS + way, NO_ROOM)
        return slots


def _ways(column: Array, buckets: Rows) -> Array:
    return column.reshape(-1, WAYS).take(buckets, axis=0)


def _untouched(length: int, item: DTypeLike) -> Array:
    """Zeros that take memory page by page as they are written. numpy's own come 2 MB at a time."""
    return np.ndarray(length, item, mmap.mmap(-1, length * np.dtype(item).itemsize, mmap.MAP_PRIVATE))
