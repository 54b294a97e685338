"""Joining and cutting batches of packets."""

from dataclasses import fields

import numpy as np

from lanwarden.capture.packets import Packets
from lanwarden.detect.arrays import Array

_COLUMNS = [field.name for field in fields(Packets) if field.name != "data"]


def join(batches: list[Packets]) -> Packets:
    if len(batches) == 1:
        return batches[0]
    columns = {name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _COLUMNS}
    starts = np.cumsum([0] + [len(batch.data) for batch in batches[:-1]]).repeat([len(batch) for batch in batches])
    columns["frame_at"] += starts
    columns["payload_at"] += starts
    return Packets(b"".join(batch.data for batch in batches), **columns)


def take(packets: Packets, rows: Array | slice) -> Packets:
    return Packets(packets.data, **{name: getattr(packets, name)[rows] for name in _COLUMNS})


def detach_tail(packets: Packets, start: int) -> Packets:
    """A copy of the packets from `start` on, so that the rest of the batch can be freed."""
    skipped = int(packets.frame_at[start:].min())
    columns = {name: getattr(packets, name)[start:].copy() for name in _COLUMNS}
    columns["frame_at"] -= skipped
    columns["payload_at"] = np.maximum(columns["payload_at"] - skipped, 0)
    return Packets(packets.data[skipped:], **columns)
