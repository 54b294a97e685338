"""Finding the records of a capture file, each of which gives only the distance to the next.

Following that chain in Python costs more than all the decoding. So numpy guesses the starts, from the top bytes
of the timestamp, which neighbours share, and every run of guesses that the chain confirms is taken whole.
"""

import struct
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from lanwarden.capture.gather import Integers, gather, layout
from lanwarden.capture.packets import Buffer

STEPS_BETWEEN_GUESSES = 32
PIECE_PAIRS = 1 << 17  # of bytes, searched at once; they stay in the cache between passes
MIN_HEADER_SIZE = 12
_FIRST_BIT = np.array([8 - byte.bit_length() for byte in range(256)])


class DamagedError(Exception):
    """A record that no capture program writes. The message says what is wrong with it."""


class Chain(NamedTuple):
    """How a format links its records."""

    order: str  # "<" or ">"
    length_at: int  # offset of a 32-bit length
    uncounted: int  # bytes of the record that its length leaves out
    mark_at: int  # offset of the timestamp's two most significant bytes
    sizes: range  # of a sound record; the step is a power of two

    def size(self, data: Buffer, at: int) -> int:
        return struct.unpack_from(f"{self.order}I", data, at + self.length_at)[0] + self.uncounted


def find_records(data: Buffer, at: int, end: int, chain: Chain) -> tuple[Integers, int]:
    """The offsets of the sound, whole records from `at` on, and the offset after the last."""
    found, at, stopped = _follow(data, at, end, chain)
    parts = [found]
    if not stopped:
        starts, ends = _guess(data, int(found[-1]), end, chain)
        run_ends = [*(ends[:-1] != starts[1:]).nonzero()[0].tolist(), len(starts) - 1]
    while not stopped:
        first = int(starts.searchsorted(at))
        if first < len(starts) and starts[first] == at:
            last = run_ends[bisect_left(run_ends, first)]
            found, at = starts[first : last + 1], int(ends[last])
        else:
            found, at, stopped = _follow(data, at, end, chain)
        parts.append(found)
    return np.concatenate(parts), at


def check_next_record(data: Buffer, at: int, end: int, chain: Chain) -> None:
    """Tell a record that is impossible from one that has not been read to its end yet."""
    if at + MIN_HEADER_SIZE <= end and (size := chain.size(data, at)) not in chain.sizes:
        raise DamagedError(f"a record claims to be {size:,} bytes long")


def _follow(data: Buffer, at: int, end: int, chain: Chain) -> tuple[Integers, int, bool]:
    """A few records one by one, the offset after them, and whether the chain stops there."""
    read_length = struct.Struct(f"{chain.order}{chain.length_at}xI").unpack_from
    found = []
    for _ in range(STEPS_BETWEEN_GUESSES):
        size = read_length(data, at)[0] + chain.uncounted
        if at + size > end or size not in chain.sizes:
            break
        found.append(at)
        at += size
    return np.array(found, np.int64), at, len(found) < STEPS_BETWEEN_GUESSES


def _guess(data: Buffer, example: int, end: int, chain: Chain) -> tuple[Integers, Integers]:
    """Start and end of everything that looks like the record at `example`."""
    header = layout(length=(chain.length_at, f"{chain.order}u4"))
    mark = np.frombuffer(data, np.uint16, 1, example + chain.mark_at)[0]
    starts = example + _find_marks(data, example + chain.mark_at, end - example, mark)
    sizes = gather(data, starts, header)["length"].astype(np.int64) + chain.uncounted
    ends = starts + sizes
    sound = (sizes >= chain.sizes.start) & (sizes < chain.sizes.stop) & (ends <= end)
    sound &= sizes & (chain.sizes.step - 1) == 0
    return starts.compress(sound), ends.compress(sound)


def _find_marks(data: Buffer, at: int, size: int, mark: np.uint16) -> Integers:
    """How far from `at` the two bytes of `mark` occur: at most one place in every 16 bytes, which bounds the work."""
    even, odd = (np.frombuffer(data, np.uint16, (size + 1) // 2, at + shift) for shift in (0, 1))
    pieces = (slice(start, start + PIECE_PAIRS) for start in range(0, len(even), PIECE_PAIRS))
    bits = np.concatenate([np.packbits((even[piece] == mark) | (odd[piece] == mark)) for piece in pieces])
    hit = (bits != 0).nonzero()[0]
    pair = hit * 8 + _FIRST_BIT.take(bits.take(hit))
    return pair * 2 + (even[pair] != mark)
