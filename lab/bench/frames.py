"""Made-up frames and capture files, for benchmarks, fuzzing and tests. Checksums are left 0."""

import struct
from collections.abc import Iterable, Iterator

from lanwarden.capture.links import ETHERNET, TYPE_ARP, TYPE_IPV4, TYPE_IPV6
from lanwarden.capture.packets import ACK, TCP, UDP
from lanwarden.capture.pcap import FILE_HEADER, MICROSECOND_MAGIC
from lanwarden.capture.pcapng import INTERFACE, PACKET, SECTION

Timed = tuple[float, bytes]
CLIENT_MAC, SERVER_MAC = 0x02_00_00_00_00_0A, 0x02_00_00_00_00_01
CLIENT, SERVER = bytes([192, 168, 1, 10]), bytes([192, 0, 2, 1])
CLIENT6, SERVER6 = bytes.fromhex("fd00" + "00" * 13 + "0a"), bytes.fromhex("20010db8" + "00" * 11 + "01")


def ethernet(body: bytes, source: int = CLIENT_MAC, target: int = SERVER_MAC, ethertype: int | None = None) -> bytes:
    ethertype = ethertype or (TYPE_IPV6 if body[0] >> 4 == 6 else TYPE_IPV4)
    return (target << 64 | source << 16 | ethertype).to_bytes(14) + body


def ip(
    protocol: int, body: bytes, source: bytes = CLIENT, target: bytes = SERVER, fragment: int = 0, id: int = 1
) -> bytes:
    """IPv4 or IPv6, by the size of the addresses; `fragment` and `id` are IPv4's."""
    if len(source) == 16:
        return struct.pack(">IHBB", 6 << 28, len(body), protocol, 64) + source + target + body
    return struct.pack(">BxHHHBB2x", 0x45, 20 + len(body), id, fragment, 64, protocol) + source + target + body


def tcp(
    source: int, target: int, flags: int = ACK, payload: bytes = b"", sequence: int = 1, acknowledged: int = 0
) -> bytes:
    numbers = (sequence & 0xFFFFFFFF, acknowledged & 0xFFFFFFFF)
    return struct.pack(">HHIIBBH4x", source, target, *numbers, 5 << 4, flags, 64240) + payload


def udp(source: int, target: int, payload: bytes = b"") -> bytes:
    return struct.pack(">HHH2x", source, target, 8 + len(payload)) + payload


def arp(operation: int = 1, sender: bytes = CLIENT, target: bytes = SERVER, mac: int = CLIENT_MAC) -> bytes:
    body = struct.pack(">HHBBH6s4s6x4s", 1, TYPE_IPV4, 6, 4, operation, mac.to_bytes(6), sender, target)
    return ethernet(body, mac, 0xFFFFFFFFFFFF, TYPE_ARP)


def tcp_frame(payload: bytes = b"hello") -> bytes:
    return ethernet(ip(TCP, tcp(40000, 80, payload=payload)))


def udp_frame(port: int, payload: bytes) -> bytes:
    return ethernet(ip(UDP, udp(40000, port, payload)))


def pcap(
    frames: Iterable[Timed], link: int = ETHERNET, order: str = "<", magic: int = MICROSECOND_MAGIC, ticks: int = 10**6
) -> Iterator[bytes]:
    yield struct.pack(order + FILE_HEADER, magic, 2, 4, 0, 0, 262_144, link)
    header = struct.Struct(f"{order}4I")
    for time, frame in frames:
        yield header.pack(*divmod(round(time * ticks), ticks), len(frame), len(frame)) + frame


def pcapng(frames: Iterable[Timed], link: int = ETHERNET, order: str = "<") -> Iterator[bytes]:
    yield block(SECTION, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)
    yield interface_block(link, order=order)
    for time, frame in frames:
        yield packet_block(round(time * 1e6), frame, order=order)


def block(kind: int, body: bytes, order: str = "<") -> bytes:
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def interface_block(link: int, options: bytes = b"", order: str = "<") -> bytes:
    return block(INTERFACE, struct.pack(f"{order}H2xI", link, 0) + options, order)


def packet_block(ticks: int, frame: bytes, interface: int = 0, order: str = "<") -> bytes:
    header = struct.pack(f"{order}5I", interface, *divmod(ticks, 1 << 32), len(frame), len(frame))
    return block(PACKET, header + frame, order)
