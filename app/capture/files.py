"""Capture files as a stream of batches, in memory that does not grow with the file."""

import gzip
import io
import select
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from lanwarden.capture.decode import decode
from lanwarden.capture.gather import Frames, Integers, keep_freed_memory
from lanwarden.capture.links import READERS
from lanwarden.capture.packets import SLACK, Packets
from lanwarden.capture.pcap import FILE_HEADER_SIZE, VARIANTS, PcapParser
from lanwarden.capture.pcapng import SECTION_MAGIC, PcapngParser
from lanwarden.capture.records import DamagedError
from lanwarden.capture.room import Room
from lanwarden.capture.tunnels import unwrap
from lanwarden.errors import UserError

# A batch is sized by the memory that judging it takes: its own bytes, and so many more for each packet.
BATCH_MEMORY, PACKET_MEMORY = 13 << 20, 700
BATCH_PACKETS = 20_000  # for when packets suddenly get smaller
FIRST_PACKET_SIZE = 200  # a guess
PIPE_PATIENCE = 0.25  # seconds that packets from a live pipe wait for their batch to fill
GZIP_FIRST_BYTE = b"\x1f"
ARCHIVES = {b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zX": "xz", b"BZh": "bzip2", b"\x04\x22\x4d\x18": "lz4", b"PK": "zip"}


def read_capture(
    path: str | Path,
    warn: Callable[[str], None] = lambda message: None,
    progress: Callable[[int], None] = lambda position: None,
) -> Iterator[Packets]:
    """Read pcap or pcapng, gzipped or not; "-" is standard input. No batch is empty.

    `progress` is told how many bytes of the file on disk have been read so far.
    """
    keep_freed_memory()
    piped = path == "-"
    name = "standard input" if piped else str(path)
    count = 0
    try:
        raw = io.FileIO(sys.stdin.fileno() if piped else path, closefd=not piped)
        # A larger buffer would hold back the first packets of a live pipe.
        with io.BufferedReader(raw, FILE_HEADER_SIZE) as file:
            unread: set[int] = set()
            for frames in _read_frames(file, name, warn):
                if not len(frames.time):
                    continue
                if unknown := _link_types(frames.link) - READERS.keys() - unread:
                    unread |= unknown
                    if not count and not _link_types(frames.link) & READERS.keys():
                        raise UserError(f"{name} holds {_link_names(unknown)}; capture on Ethernet or Wi-Fi instead.")
                    warn(f"{name} also holds {_link_names(unknown)}; those frames are counted but not judged.")
                yield from _decode_batches(frames)
                count += len(frames.time)
                del frames
                if file.seekable():
                    progress(file.tell())
    except (DamagedError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{name} is damaged after {count:,} packets ({error}); copy or record it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}. Give the path of a readable capture file.") from error


def _decode_batches(frames: Frames) -> Iterator[Packets]:
    columns = (frames.link, frames.at, frames.held, frames.size)
    for first in range(0, len(frames.time), BATCH_PACKETS):
        rows = slice(first, first + BATCH_PACKETS)
        yield unwrap(decode(frames.data, frames.time[rows], *(column[rows] for column in columns)))


def _read_frames(file: "io.BufferedReader[io.FileIO]", name: str, warn: Callable[[str], None]) -> Iterator[Frames]:
    if file.isatty():
        raise UserError(f"{name} is a terminal; pipe a capture into it or name a file.")
    stream = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(GZIP_FIRST_BYTE) else file
    try:
        parser, rest = _choose_parser(stream.read(FILE_HEADER_SIZE), name)
    except (EOFError, gzip.BadGzipFile):
        raise _not_a_capture(b"", name) from None
    ended = cut_off = False
    room, packet_size = Room(), FIRST_PACKET_SIZE
    while not ended:
        data = room.take(len(rest) + BATCH_MEMORY * packet_size // (packet_size + PACKET_MEMORY) + SLACK)
        data[: len(rest)] = rest
        end = len(rest)
        try:
            for size in _fill(stream, data[end:-SLACK]):
                end += size
                ended = not size
        except EOFError:
            ended = cut_off = True
        before = parser.packets
        used = yield from parser.parse(data, end)
        rest, packet_size = bytes(data[used:end]), (used or end) // max(1, parser.packets - before)
        del data  # so that the next batch can take its place
    if rest or cut_off:
        warn(f"{name} is cut off; the packets before the cut were read.")


def _fill(stream: io.BufferedIOBase, room: memoryview) -> Iterator[int]:
    """Read into `room`, yielding the size of each piece; 0 is the end of the file. A slow pipe leaves it part full."""
    poller = select.poll()
    poller.register(stream.fileno(), select.POLLIN)
    deadline = time.monotonic() + PIPE_PATIENCE
    while True:
        size = stream.readinto1(room)
        yield size
        room, wait = room[size:], deadline - time.monotonic()
        if not size or not room or wait <= 0 or not poller.poll(wait * 1000):
            return


def _choose_parser(start: bytes, name: str) -> tuple[PcapParser | PcapngParser, bytes]:
    """The parser for a file that starts so, and the bytes that it has yet to see."""
    if len(start) == FILE_HEADER_SIZE:
        if start[:4] in VARIANTS:
            return PcapParser(start), b""
        if start.startswith(SECTION_MAGIC):
            return PcapngParser(), start
    raise _not_a_capture(start, name)


def _not_a_capture(start: bytes, name: str) -> UserError:
    for magic, archive in ARCHIVES.items():
        if start.startswith(magic):
            return UserError(f"{name} is packed with {archive}; unpack it first.")
    return UserError(f"{name} is not a pcap or pcapng capture; record one with `tcpdump -w FILE` or Wireshark.")


def _link_types(link: Integers) -> set[int]:
    return {int(link[0])} if (link == link[0]).all() else set(np.unique(link).tolist())


def _link_names(links: set[int]) -> str:
    from dpkt import pcap  # slow to import, and needed only here

    names = {number: name.removeprefix("DLT_") for name, number in vars(pcap).items() if name.startswith("DLT_")}
    listed = ", ".join(f"{link} ({names.get(link, 'unknown')})" for link in sorted(links)[:8])
    return f"link type {listed}, which Lanwarden cannot decode"
