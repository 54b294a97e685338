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
    starts = list(accumulate((len(batch.data) for batch in batches[:-1]), initial=0))
    return _joined(batches, b"".join(batch.data for batch in batches), starts)


def absorb(first: Packets, second: Packets) -> Packets:
    """Join without a second copy of the larger batch: the other's bytes go on the end of its own."""
    smaller, larger = sorted((first.data, second.data), key=len)
    if smaller is larger or not isinstance(larger, bytearray):
        return join([first, second])
    starts = [0 if batch.data is larger else len(larger) for batch in (first, second)]
    larger += smaller
    return _joined([first, second], larger, starts)


def take(packets: Packets, rows: Array | slice) -> Packets:
    return Packets(packets.data, **{name: getattr(packets, name)[rows] for name in _COLUMNS})


def detach_tail(packets: Packets, start: int) -> Packets:
    """A copy of the packets from `start` on, so that the rest of the batch can be freed."""
    columns = {name: getattr(packets, name)[start:].copy() for name in _COLUMNS}
    skipped, end = int(columns["frame_at"].min()), int((columns["frame_at"] + columns["frame_held"]).max())
    columns["frame_at"] -= skipped
    columns["payload_at"] = np.maximum(columns["payload_at"] - skipped, 0)
    return Packets(packets.data[skipped : end + SLACK], **columns)


def _joined(batches: list[Packets], data: Buffer, starts: list[int]) -> Packets:
    columns = {name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _COLUMNS}
    shifts = np.array(starts, np.int32).repeat([len(batch) for batch in batches])
    columns["frame_at"] += shifts
    columns["payload_at"] += shifts
    return Packets(data, **columns)
