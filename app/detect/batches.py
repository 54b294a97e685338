"""Joining and cutting batches of packets."""

from dataclasses import fields
from itertools import accumulate

import numpy as np

from lanwarden.capture.packets import SLACK, Packets
from lanwarden.capture.room import append
from lanwarden.detect.arrays import Array

_COLUMNS = [field.name for field in fields(Packets) if field.name != "data"]


def join(batches: list[Packets]) -> Packets:
    """The bytes of the last batch, mostly the largest, come first and stay where they are."""
    *earlier, last = batches
    if not earlier:
        return last
    data, start = append(last.data, [batch.data for batch in earlier])
    starts = [*accumulate((len(batch.data) for batch in earlier[:-1]), initial=start), 0]
    columns = {name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _COLUMNS}
    shifts = np.array(starts, np.int32).repeat([len(batch) for batch in batches])
    columns["frame_at"] += shifts
    columns["payload_at"] += shifts
    return Packets(data, **columns)


def take(packets: Packets, rows: Array | slice) -> Packets:
    return Packets(packets.data, **{name: getattr(packets, name)[rows] for name in _COLUMNS})


def detach_tail(packets: Packets, start: int) -> Packets:
    """A copy of the packets from `start` on, so that the rest of the batch can be freed."""
    columns = {name: getattr(packets, name)[start:].copy() for name in _COLUMNS}
    skipped, end = int(columns["frame_at"].min()), int((columns["frame_at"] + columns["frame_held"]).max())
    columns["frame_at"] -= skipped
    columns["payload_at"] = np.maximum(columns["payload_at"] - skipped, 0)
    return Packets(bytes(packets.data[skipped : end + SLACK]), **columns)
