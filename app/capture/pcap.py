"""The classic pcap format."""

import struct
from collections.abc import Generator

import numpy as np

from lanwarden.capture.gather import Frames, gather, layout
from lanwarden.capture.packets import Buffer
from lanwarden.capture.records import Chain, check_next_record, find_records

MICROSECOND_MAGIC = 0xA1B2C3D4
FILE_HEADER = "IHHiIII"  # magic, major and minor version, time zone, accuracy, snap length, link type
FILE_HEADER_SIZE = struct.calcsize(FILE_HEADER)
MAX_FRAME = 1 << 20  # twice the largest segment that Linux's offloads make

# By a file's first four bytes: its byte order, its time unit and the size of a record's header.
VARIANTS = {
    struct.pack(f"{order}I", magic): (order, unit, header_size)
    for order in "<>"
    for magic, unit, header_size in (
        (MICROSECOND_MAGIC, 1e-6, 16),
        (0xA1B23C4D, 1e-9, 16),
        (0xA1B2CD34, 1e-6, 24),  # "modified" pcap, which FRITZ!Box routers write
    )
}


class PcapParser:
    def __init__(self, file_header: bytes) -> None:
        self.packets = 0  # read so far
        order, self._unit, size = VARIANTS[file_header[:4]]
        self._link = struct.unpack(order + FILE_HEADER, file_header)[-1] & 0xFFFF  # the rest describes checksums
        word = f"{order}u4"
        self._header = layout(seconds=(0, word), fraction=(4, word), held=(8, word), size=(12, word))
        mark_at = 2 if order == "<" else 0
        self._chain = Chain(order, length_at=8, uncounted=size, mark_at=mark_at, sizes=range(size, size + MAX_FRAME))

    def parse(self, data: Buffer, end: int) -> Generator[Frames, None, int]:
        """Yield the whole records before `end`; return how many bytes they took."""
        starts, used = find_records(data, 0, end, self._chain)
        header = gather(data, starts, self._header)
        written = header["held"] > 0  # a crash can leave a file padded with zeros
        if not written.all():
            starts, header = starts[written], header[written]
        self.packets += len(starts)
        time = header["seconds"] + header["fraction"] * self._unit
        link = np.full(len(starts), self._link, np.uint16)
        yield Frames(data, time, link, starts + self._chain.uncounted, header["held"], header["size"])
        check_next_record(data, used, end, self._chain)
        return used
