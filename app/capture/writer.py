"""Evidence as a file that Wireshark, tcpdump and `lanwarden scan` open."""

import struct
from collections import Counter
from collections.abc import Iterable

from lanwarden.capture.links import ETHERNET
from lanwarden.capture.packets import Frame
from lanwarden.capture.pcap import FILE_HEADER, MICROSECOND_MAGIC

SNAP_LENGTH = 262_144  # the most that libpcap accepts
LAST_MICROSECOND = 2**32 * 10**6 - 1


def pcap_bytes(frames: Iterable[Frame]) -> bytes:
    """Classic pcap holds one link type, so of mixed frames those of the commonest type are written."""
    frames = list(frames)
    link = Counter(frame.link for frame in frames).most_common(1)[0][0] if frames else ETHERNET
    parts = [struct.pack(f"<{FILE_HEADER}", MICROSECOND_MAGIC, 2, 4, 0, 0, SNAP_LENGTH, link)]
    for frame in frames:
        if frame.link == link:
            seconds, microseconds = divmod(min(round(frame.time * 1e6), LAST_MICROSECOND), 10**6)
            held = frame.data[:SNAP_LENGTH]
            parts += struct.pack("<IIII", seconds, microseconds, len(held), frame.size), held
    return b"".join(parts)
