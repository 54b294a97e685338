"""Live capture: an AF_PACKET ring (TPACKET_V3) that the kernel fills block by block."""

import errno
import mmap
import select
import socket
import struct
import time

import numpy as np

from lanwarden.capture import shedding
from lanwarden.capture.decode import decode
from lanwarden.capture.gather import gather, keep_freed_memory, layout
from lanwarden.capture.links import ETHERNET, RAW_IP
from lanwarden.capture.packets import SLACK, Packets
from lanwarden.errors import UserError

BLOCK_SIZE, BLOCKS = 256 << 10, 32
BLOCKS_PER_READ = BLOCKS // 2
BLOCK_TIMEOUT = 0.05  # seconds after which the kernel hands over a block that is not full
LATENCY = 2 * BLOCK_TIMEOUT  # the longest that a packet stays unreadable; some kernels skip one timeout
# Judging a batch costs about the same for one packet as for hundreds, so a trickle is left to collect.
TRICKLE, TRICKLE_SECONDS = 32, 0.4
CALM_SECONDS = 5  # without falling behind, before bulk traffic is read again

# From linux/if_packet.h and linux/if_arp.h.
SOL_PACKET, ADD_MEMBERSHIP, RX_RING, STATISTICS, VERSION = 263, 1, 5, 6, 10
TPACKET_V3, PROMISCUOUS, ALL_PROTOCOLS = 2, 1, 3
STATUS_AT, KERNEL_OWNS, USER_OWNS = 8, 0, 1
BLOCK_HEADER = struct.Struct("8xIIII")  # status, packets, offset of the first, bytes used
NEXT_OFFSET = struct.Struct("I")
FRAME_HEADER = layout(seconds=(4, "u4"), nanoseconds=(8, "u4"), held=(12, "u4"), size=(16, "u4"), frame=(24, "u2"))
LINKS = {
    **dict.fromkeys((1, 772), ETHERNET),  # Ethernet, loopback
    **dict.fromkeys((512, 519, 768, 776, 65534), RAW_IP),  # PPP, modems, IP-in-IP, 6in4, TUN and WireGuard
}


class InterfaceLostError(UserError):
    """The interface is missing or down. A new `Ring` works once it is back."""


class Ring:
    """Every frame that an interface sends or receives. Call `wait()`, then `read()`."""

    def __init__(self, interface: str) -> None:
        keep_freed_memory()
        self.interface = interface
        self.drops = 0  # packets that the kernel had no room for
        self.shedding = False  # whether bulk traffic is being left out to catch up
        self._next_block = 0
        self._last_behind = self._last_busy = float("-inf")
        try:
            # Protocol 0 receives nothing until it is bound, so no other interface's packets get in.
            self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        except PermissionError:
            raise UserError(f"Capturing on {interface} needs root or CAP_NET_RAW; run this with sudo.") from None
        try:
            self._open()
        except BaseException:
            self._socket.close()
            raise

    def fileno(self) -> int:
        return self._socket.fileno()

    def wait(self, seconds: float) -> None:
        """Wait at most so long for a first packet, and on a quiet network a little longer for more."""
        if not select.select([self], [], [], seconds)[0]:
            return
        first = time.monotonic()
        while 0 < (waiting := self._waiting()) < TRICKLE:
            if first - self._last_busy < TRICKLE_SECONDS or time.monotonic() - first >= TRICKLE_SECONDS:
                return
            time.sleep(BLOCK_TIMEOUT)
        if waiting:
            self._last_busy = time.monotonic()

    def read(self) -> Packets | None:
        """The packets that are waiting, without blocking. Raises `InterfaceLostError` after the last of them."""
        data = bytearray()
        starts: list[int] = []
        for _ in range(BLOCKS_PER_READ):
            if not self._take_block(data, starts):
                break
        self._adjust_shedding(backlog=len(data))
        if not starts:
            self._check_interface()
            return None
        data += bytes(SLACK)
        at = np.array(starts, np.int32)
        header = gather(data, at, FRAME_HEADER)
        seconds = header["seconds"] + header["nanoseconds"] * 1e-9
        link = np.full(len(at), self._link, np.uint16)
        return decode(data, seconds, link, at + header["frame"], header["held"], header["size"])

    def close(self) -> None:
        self._ring.close()
        self._socket.close()

    def _open(self) -> None:
        try:
            index = socket.if_nametoindex(self.interface)
        except (OSError, ValueError):
            names = ", ".join(name for _, name in socket.if_nameindex())
            raise InterfaceLostError(f"There is no interface {self.interface!r}; choose one of: {names}.") from None
        frames = BLOCKS * BLOCK_SIZE // shedding.SNAP_LENGTH  # checked by the kernel, but unused in this version
        request = struct.pack("7I", BLOCK_SIZE, BLOCKS, shedding.SNAP_LENGTH, frames, int(BLOCK_TIMEOUT * 1000), 0, 0)
        try:
            shedding.attach(self._socket, shedding.EVERYTHING)
            self._socket.setsockopt(SOL_PACKET, VERSION, TPACKET_V3)
            self._socket.setsockopt(SOL_PACKET, RX_RING, request)
            self._socket.bind((self.interface, ALL_PROTOCOLS))
            self._socket.setsockopt(SOL_PACKET, ADD_MEMBERSHIP, struct.pack("iHH8x", index, PROMISCUOUS, 0))
            self._check_interface()
            hardware = self._socket.getsockname()[3]
            if hardware not in LINKS:
                raise UserError(f"{self.interface} carries neither Ethernet nor IP; choose the LAN bridge instead.")
            self._link = LINKS[hardware]
            self._ring = mmap.mmap(self.fileno(), BLOCKS * BLOCK_SIZE)
        except OSError as error:
            kind = InterfaceLostError if error.errno == errno.ENODEV else UserError
            raise kind(f"Cannot capture on {self.interface}: {error.strerror}. Check it and free memory.") from error

    def _check_interface(self) -> None:
        if self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise InterfaceLostError(f"{self.interface} is down; bring it up with `ip link set {self.interface} up`.")

    def _waiting(self) -> int:
        packets = 0
        for ahead in range(BLOCKS):
            status, count, *_ = BLOCK_HEADER.unpack_from(self._ring, (self._next_block + ahead) % BLOCKS * BLOCK_SIZE)
            if not status & USER_OWNS:
                break
            packets += count
        return packets

    def _take_block(self, data: bytearray, starts: list[int]) -> bool:
        """Append the next block and its packets' offsets, and give it back, unless the kernel still has it."""
        block = self._next_block * BLOCK_SIZE
        if not BLOCK_HEADER.unpack_from(self._ring, block)[0] & USER_OWNS:
            return False
        # Read again: the other fields are final only once the status says so.
        _, count, first, used = BLOCK_HEADER.unpack_from(self._ring, block)
        at = len(data) + first
        with memoryview(self._ring) as ring:
            data += ring[block : block + used]
            # One aligned store. struct.pack_into writes twice, and the second could undo the kernel's next hand-over.
            ring[block + STATUS_AT : block + STATUS_AT + 4].cast("I")[0] = KERNEL_OWNS
        self._next_block = (self._next_block + 1) % BLOCKS
        next_offset = NEXT_OFFSET.unpack_from
        for _ in range(count):
            starts.append(at)
            at += next_offset(data, at)[0]
        return True

    def _adjust_shedding(self, backlog: int) -> None:
        _, dropped, _ = struct.unpack("3I", self._socket.getsockopt(SOL_PACKET, STATISTICS, 12))
        self.drops += dropped
        now = time.monotonic()
        behind = dropped > 0 or backlog > (BLOCKS_PER_READ - 1) * BLOCK_SIZE
        if behind:
            self._last_behind = now
        wanted = behind or (self.shedding and now - self._last_behind < CALM_SECONDS)
        if wanted != self.shedding:
            shedding.attach(self._socket, shedding.WITHOUT_BULK if wanted else shedding.EVERYTHING)
            self.shedding = wanted
