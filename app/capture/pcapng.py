"""The pcapng format: sections, each with its own byte order and interfaces."""

import struct
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from lanwarden.capture.gather import Frames, Integers, gather, layout
from lanwarden.capture.packets import Buffer
from lanwarden.capture.records import MIN_HEADER_SIZE, Chain, DamagedError, check_next_record, find_records

SECTION_MAGIC = b"\n\r\r\n"
SECTION, INTERFACE, OLD_PACKET, SIMPLE_PACKET, PACKET = int.from_bytes(SECTION_MAGIC), 1, 2, 3, 6
BYTE_ORDERS = {struct.pack(f"{order}I", 0x1A2B3C4D): order for order in "<>"}
BLOCK_SIZES = range(MIN_HEADER_SIZE, 16 << 20, 4)
FRAME_AT, SIMPLE_FRAME_AT, INTERFACE_OPTIONS_AT, TRAILER_SIZE = 28, 12, 16, 4
TIME_UNIT_OPTION, TIME_OFFSET_OPTION, BINARY_UNIT = 9, 14, 0x80
MAX_INTERFACES = 4096
LAST_TIME = 2.0**32  # the year 2106, where classic pcap ends too


class Interface(NamedTuple):
    link: int
    snap_length: int
    ticks_per_second: float
    time_offset: int


class PcapngParser:
    def __init__(self) -> None:
        self.packets = 0  # read so far
        self._interfaces: list[Interface] = []
        self._last_time = 0.0
        self._use_order("<")

    def parse(self, data: Buffer, end: int) -> Generator[Frames, None, int]:
        """Yield the packets in the whole blocks before `end`; return how many bytes those blocks took."""
        at = 0
        while at + MIN_HEADER_SIZE <= end:
            if data[at : at + len(SECTION_MAGIC)] == SECTION_MAGIC:
                self._use_order(_section_order(data, at))
            starts, after = find_records(data, at, end, self._chain)
            if not len(starts):
                check_next_record(data, at, end, self._chain)
                break
            sections = (gather(data, starts, self._header)["type"] == SECTION).nonzero()[0]
            for blocks in filter(len, np.split(starts, sections)):
                at = int(blocks[0])
                if data[at : at + len(SECTION_MAGIC)] == SECTION_MAGIC:
                    if _section_order(data, at) != self._chain.order:
                        break  # its blocks were measured in the wrong byte order
                    self._interfaces.clear()
                yield from self._read_blocks(data, blocks)
            else:
                at = after
        return at

    def _use_order(self, order: str) -> None:
        self._chain = Chain(order, length_at=4, uncounted=0, mark_at=14 if order == "<" else 12, sizes=BLOCK_SIZES)
        word = f"{order}u4"
        self._header = layout(
            type=(0, word),
            length=(4, word),
            interface=(8, word),
            old_interface=(8, f"{order}u2"),
            simple_size=(8, word),
            time_high=(12, word),
            time_low=(16, word),
            held=(20, word),
            size=(24, word),
        )

    def _read_blocks(self, data: Buffer, starts: Integers) -> Iterator[Frames]:
        types = gather(data, starts, self._header)["type"]
        for at in starts[types == INTERFACE].tolist():
            self._interfaces.append(_read_interface(data, at, self._chain))
            if len(self._interfaces) > MAX_INTERFACES:
                raise DamagedError(f"it lists over {MAX_INTERFACES:,} interfaces")
        starts = starts[(types == PACKET) | (types == SIMPLE_PACKET) | (types == OLD_PACKET)]
        if len(starts):
            yield from self._read_packets(data, starts)

    def _read_packets(self, data: Buffer, starts: Integers) -> Iterator[Frames]:
        header = gather(data, starts, self._header)
        simple = header["type"] == SIMPLE_PACKET
        interface = np.where(header["type"] == OLD_PACKET, header["old_interface"], header["interface"]) * ~simple
        if interface.max() >= len(self._interfaces):
            raise DamagedError("a packet comes from an interface that the file does not list")
        link, snap_length, ticks_per_second, time_offset = map(np.array, zip(*self._interfaces, strict=True))

        frame_at = np.where(simple, SIMPLE_FRAME_AT, FRAME_AT)
        room = header["length"] - frame_at - TRAILER_SIZE
        size = np.where(simple, header["simple_size"], header["size"])
        held = np.where(simple, np.minimum(size, np.minimum(room, snap_length[0] or room)), header["held"])
        if (room < np.maximum(held, 0)).any():
            raise DamagedError("a packet is longer than its block")

        time = (header["time_high"] * 2.0**32 + header["time_low"]) / ticks_per_second[interface]
        time = np.clip(time + time_offset[interface], 0, LAST_TIME)
        if simple.any():  # such packets have no time; they take that of the packet before
            timed = np.maximum.accumulate(np.arange(1, len(time) + 1) * ~simple)
            time = np.append(self._last_time, time)[timed]
        self._last_time = time[-1]
        self.packets += len(starts)
        yield Frames(data, time, link[interface], starts + frame_at, held, size)


def _section_order(data: Buffer, at: int) -> str:
    if order := BYTE_ORDERS.get(bytes(data[at + 8 : at + 12])):
        return order
    raise DamagedError("a section has no byte order mark")


def _read_interface(data: Buffer, at: int, chain: Chain) -> Interface:
    link, snap_length = struct.unpack_from(f"{chain.order}8xH2xI", data, at)
    ticks_per_second, time_offset = 1e6, 0
    end = at + chain.size(data, at) - TRAILER_SIZE
    at += INTERFACE_OPTIONS_AT
    while at < end:
        option, size = struct.unpack_from(f"{chain.order}HH", data, at)
        at += 4
        if option == TIME_UNIT_OPTION:
            ticks_per_second = 2.0 ** (data[at] - BINARY_UNIT) if data[at] & BINARY_UNIT else 10.0 ** data[at]
        elif option == TIME_OFFSET_OPTION:
            (time_offset,) = struct.unpack_from(f"{chain.order}q", data, at)
        at += size + -size % 4
    return Interface(link, snap_length, ticks_per_second, time_offset)
