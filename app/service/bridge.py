"""Listens to the kernel's reports of the port on which the LAN bridge learns each MAC."""

import errno
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress

from lanwarden.capture import shedding
from lanwarden.defend.ports import MAX_MACS
from lanwarden.defend.suspects import Suspects

# From linux/netlink.h, linux/rtnetlink.h and linux/neighbour.h.
HEADER = struct.Struct("IHHII")  # length, type, flags, sequence, sender
NEIGHBOUR = struct.Struct("B3xiH2x")  # family, device, state
ATTRIBUTE = struct.Struct("HH")  # length, type
NEIGHBOUR_GROUP, NEW_NEIGHBOUR, GET_NEIGHBOURS, DUMP_REQUEST = 4, 28, 30, 0x301
LINK_ADDRESS, MASTER, PERMANENT, AF_BRIDGE, SO_RCVBUFFORCE = 2, 9, 0x80, 7, 33
MAC_TAIL_AT = HEADER.size + NEIGHBOUR.size + ATTRIBUTE.size + 2  # the MAC is a report's first attribute

BUFFER_BYTES = 4 << 20
REPORTS_PER_READ = 512
NARROW_SECONDS = 600.0
WATCHED_MACS = 500  # what a socket filter has room for
KEEP_ALL = ("", shedding.KEEP, -1, "", "")


class BridgeWatch:
    """Hears nothing if the interface is no bridge."""

    def __init__(self, interface: str, suspects: Suspects) -> None:
        self._suspects = suspects
        self._bridge = b""
        with suppress(OSError):
            self._bridge = struct.pack("I", socket.if_nametoindex(interface.partition(".")[0]))
        self._narrow_until: float | None = None
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK, socket.NETLINK_ROUTE)
        with suppress(PermissionError):
            self._socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
        self._socket.bind((0, NEIGHBOUR_GROUP))
        self._ask_for_all()

    def read(self, now: float) -> None:
        ports = self._suspects.ports
        for _ in range(REPORTS_PER_READ):
            try:
                for mac, port in self._reports(self._socket.recv(1 << 15)):
                    ports.note(mac, port, now)
            except BlockingIOError:
                break
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                ports.note_gap(now)
                self._narrow(now)
        else:
            self._narrow(now)
        if len(ports) > MAX_MACS // 2:
            ports.keep_only(self._suspects.bindings.macs()[: MAX_MACS // 4])
        if self._narrow_until is not None and now > self._narrow_until:
            self._narrow_until = None
            shedding.attach(self._socket, [KEEP_ALL])
            self._ask_for_all()

    def close(self) -> None:
        self._socket.close()

    def _narrow(self, now: float) -> None:
        """Under a flood of forged MACs, have the kernel report only on the devices that were there first."""
        if self._narrow_until is None:
            self._narrow_until = now + NARROW_SECONDS
            program: shedding.Program = [("", shedding.LOAD_WORD, MAC_TAIL_AT, "", "")]
            macs = self._suspects.bindings.macs()[:WATCHED_MACS]
            for index, mac in enumerate(macs):
                tail = int.from_bytes(bytes.fromhex(mac.replace(":", ""))[2:], signed=True)
                program += (f"{index}", shedding.IF_EQUAL, tail, "", f"{index + 1}"), KEEP_ALL
            shedding.attach(self._socket, [*program, (f"{len(macs)}", shedding.KEEP, 0, "", "")])

    def _ask_for_all(self) -> None:
        header = HEADER.pack(HEADER.size + NEIGHBOUR.size, GET_NEIGHBOURS, DUMP_REQUEST, 0, 0)
        self._socket.send(header + NEIGHBOUR.pack(AF_BRIDGE, 0, 0))

    def _reports(self, data: bytes) -> Iterator[tuple[str, int]]:
        at = 0
        while at < len(data):
            length, kind, *_ = HEADER.unpack_from(data, at)
            if kind == NEW_NEIGHBOUR:
                family, port, state = NEIGHBOUR.unpack_from(data, at + HEADER.size)
                found = _attributes(data[at + HEADER.size + NEIGHBOUR.size : at + length])
                if family == AF_BRIDGE and not state & PERMANENT and found.get(MASTER) == self._bridge:
                    yield found[LINK_ADDRESS].hex(":"), port
            at += _aligned(length)


def _attributes(data: bytes) -> dict[int, bytes]:
    found, at = {}, 0
    while at < len(data):
        length, kind = ATTRIBUTE.unpack_from(data, at)
        found[kind] = data[at + ATTRIBUTE.size : at + length]
        at += _aligned(length)
    return found


def _aligned(length: int) -> int:
    return (length + 3) & ~3
