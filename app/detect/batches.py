"""Joining and cutting batches of packets."""

from dataclasses import fields
from itertools import accumulate

import numpy as np

from lanwarden.capture.gather import Buffer
from lanwarden.capture.packets import SLACK, Packets
from lanwarden.detect.arrays import Array

_COLUMNS = [field.name for field in fields(Packets) if field.name != "data"]


def join(batches: list[Packets]) -> Packets:
    if len(batches) == 1:
        return batches[0]
    return _joined(batches, b"".join(batch.data for batch in batches), _starts(batches, 0))


def absorb(batches: list[Packets]) -> Packets:
    """Join without a second copy of the last batch, usually the largest: the others' bytes go on the end of its own."""
    *earlier, last = batches
    if not earlier or not isinstance(last.data, bytearray):
        return join(batches)
    starts = [*_starts(earlier, len(last.data)), 0]
    last.data.extend(b"".join(batch.data for batch in earlier))
    return _joined(batches, last.data, starts)


def take(packets: Packets, rows: Array | slice) -> Packets:
    return Packets(packets.data, **{name: getattr(packets, name)[rows] for name in _COLUMNS})


def detach_tail(packets: Packets, start: int) -> Packets:
    """A copy of the packets from `start` on, so that the rest of the batch can be freed."""
    columns = {name: getattr(packets, name)[start:].copy() for name in _COLUMNS}
    skipped, end = int(columns["frame_at"].min()), int((columns["frame_at"] + columns["frame_held"]).max())
    columns["frame_at"] -= skipped
    columns["payload_at"] = np.maximum(columns["payload_at"] - skipped, 0)
    return Packets(packets.data[skipped : end + SLACK], **columns)


def _starts(batches: list[Packets], first: int) -> list[int]:
    return list(accumulate((len(batch.data) for batch in batches[:-1]), initial=first))


def _joined(batches: list[Packets], data: Buffer, starts: list[int]) -> Packets:
    columns = {name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _COLUMNS}
    shifts = np.array(starts, np.int32).repeat([len(batch) for batch in batches])
    columns["frame_at"] += shifts
    columns["payload_at"] += shifts
    return Packets(data, **columns)
