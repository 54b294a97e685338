"""Small batches and files for the capture tests."""

import numpy as np

from lanwarden.capture.decode import decode
from lanwarden.capture.files import read_capture
from lanwarden.capture.links import ETHERNET
from lanwarden.capture.packets import SLACK, Packets

COLUMNS = [name for name in Packets.__slots__ if name != "data"]


def batch(frames, link=ETHERNET, sizes=None, slack=b"\xff"):
    held = np.array([len(frame) for frame in frames], np.int32)
    data = b"".join(frames) + slack * SLACK
    links = np.broadcast_to(link, len(frames))
    return decode(data, np.zeros(len(frames)), links, held.cumsum() - held, held, np.array(sizes or held))


def row(packets, index=0):
    """A packet's fields, with its payload in place of offsets."""
    fields = {name: getattr(packets, name)[index].item() for name in COLUMNS if not name.endswith("_at")}
    at = packets.payload_at[index]
    return fields | {"payload": bytes(packets.data[at : at + packets.payload_held[index]])}


def network_fields(packets, index=0):
    link_fields = ("time", "link", "frame_held", "frame_size", "source_mac", "target_mac")
    return {name: value for name, value in row(packets, index).items() if name not in link_fields}


def saved(tmp_path, parts):
    path = tmp_path / "capture"
    path.write_bytes(b"".join(parts))
    return path


def timed_frames(path, **options):
    return [
        (round(time, 6), bytes(packets.data[at : at + held]))
        for packets in read_capture(path, **options)
        for time, at, held in zip(packets.time.tolist(), packets.frame_at, packets.frame_held, strict=True)
    ]
