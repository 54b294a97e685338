"""Hashing, sorting and grouping of columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanwarden.capture.gather import gather, layout
from lanwarden.capture.packets import Buffer

Array = NDArray[Any]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

ROW_BITS = np.uint64((1 << 20) - 1)  # a key's low bits hold the row while sorting
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_WORD = layout(word=(0, ">u8"))


def mix(keys: Keys, more: Array) -> Keys:
    """Hash `more` into `keys`."""
    mixed = keys * _ODD
    mixed ^= mixed >> _HALF
    mixed += more.astype(np.uint64, copy=False)
    mixed *= _ODD
    mixed ^= mixed >> _HALF
    mixed *= _ODD
    return mixed


def sort_keys(keys: Keys) -> tuple[Keys, Rows]:
    """A stable sort on the keys' high bits, many times faster than argsort. Returns those bits and the order."""
    packed = keys & ~ROW_BITS
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return packed & ~ROW_BITS, (packed & ROW_BITS).view(np.intp)


def rows_of(mask: Mask) -> Rows:
    return mask.nonzero()[0]


def changes(values: Array) -> Mask:
    """Where a run of equal values begins."""
    begins = np.empty(len(values), np.bool_)
    begins[:1] = True
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


def run_numbers(begins: Mask) -> Rows:
    numbers = begins.astype(np.intp).cumsum()
    numbers -= 1
    return numbers


def run_ends(first: Rows, length: int) -> Rows:
    """The last row of each run, from the first rows."""
    last = np.empty_like(first)
    last[:-1] = first[1:] - 1
    last[-1:] = length - 1
    return last


def ranks(begins: Mask) -> Rows:
    """Each row's place in its run."""
    rows = np.arange(len(begins))
    return rows - np.maximum.accumulate(rows * begins)


def group(keys: Keys) -> tuple[Rows, Rows]:
    """Number equal keys alike. Returns each row's group and each group's first row."""
    ordered, order = sort_keys(keys)
    begins = changes(ordered)
    groups = np.empty(len(keys), np.intp)
    groups[order] = run_numbers(begins)
    return groups, order.compress(begins)


def ranks_within(groups: Rows) -> Rows:
    """How many earlier rows are in each row's group."""
    ordered, order = sort_keys(groups.view(np.uint64) << _HALF)
    result = np.empty(len(groups), np.intp)
    result[order] = ranks(changes(ordered))
    return result


def words(data: Buffer, offsets: Array) -> Keys:
    """The eight bytes at each offset, as big-endian numbers."""
    return gather(data, offsets, _WORD)["word"].astype(np.uint64)
