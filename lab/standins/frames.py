"""Hand-built packets, for what a socket will not send."""

import socket
import struct
from collections.abc import Sequence
from ipaddress import ip_address

from lab.scene import Scene
from lab.standins.sockets import family
from lanwarden.capture.packets import ACK, ARP_REQUEST, ICMP, ICMPV6, TCP, UDP

BROADCAST = "ff:ff:ff:ff:ff:ff"
CHECKSUM_AT = {ICMP: 2, ICMPV6: 2, TCP: 16, UDP: 6}
FRAGMENT = 1448
SYN_OPTIONS = bytes.fromhex("020405b4 0402 080a0001e24000000000 01 030307")


def tcp(scene: Scene, source_port: int, port: int, flags: int, options: bytes = b"", payload: bytes = b"") -> bytes:
    numbers = scene.rng.getrandbits(32), scene.rng.getrandbits(32) if flags & ACK else 0
    offset = (20 + len(options)) << 2
    return struct.pack("!HHIIBBHI", source_port, port, *numbers, offset, flags, 29200, 0) + options + payload


def udp(source_port: int, port: int, payload: bytes) -> bytes:
    return struct.pack("!4H", source_port, port, 8 + len(payload), 0) + payload


def echo(scene: Scene, sequence: int, payload: bytes, is_reply: bool = False) -> bytes:
    kind = (8, 0)[is_reply] if scene.version == 4 else (128, 129)[is_reply]
    return struct.pack("!BBHHH", kind, 0, 0, 1, sequence & 0xFFFF) + payload


def ip(scene: Scene, source: str, target: str, protocol: int, segment: bytes) -> list[bytes]:
    """The segment with its checksum, in one packet or in fragments."""
    ends = ip_address(source).packed + ip_address(target).packed
    protocol = ICMPV6 if protocol == ICMP and scene.version == 6 else protocol
    covered = segment if protocol == ICMP else ends + struct.pack("!HH", protocol, len(segment)) + segment
    checksum = 0xFFFF - int.from_bytes(covered + bytes(len(covered) % 2)) % 0xFFFF
    at = CHECKSUM_AT[protocol]
    segment = segment[:at] + checksum.to_bytes(2) + segment[at + 2 :]
    identity = scene.rng.randrange(1, 65536)
    packets = []
    for start in range(0, len(segment), FRAGMENT):
        piece, more = segment[start : start + FRAGMENT], start + FRAGMENT < len(segment)
        if scene.version == 4:
            header = struct.pack(
                "!BBHHHBBH", 0x45, 0, 20 + len(piece), identity, more << 13 | start // 8, 64, protocol, 0
            )
        elif len(segment) > FRAGMENT:
            piece = struct.pack("!BBHI", protocol, 0, start | more, identity) + piece
            header = struct.pack("!IHBB", 6 << 28, len(piece), socket.IPPROTO_FRAGMENT, 64)
        else:
            header = struct.pack("!IHBB", 6 << 28, len(piece), protocol, 64)
        packets.append(header + ends + piece)
    return packets


def send_paced(scene: Scene, packets: Sequence[bytes], rate: float) -> None:
    """Send IP packets at about `rate` a second."""
    burst = max(1, round(rate / 500))
    target = slice(16, 20) if scene.version == 4 else slice(24, 40)
    with socket.socket(family(scene), socket.SOCK_RAW, socket.IPPROTO_RAW) as raw:
        for turn in scene.every(burst / rate, 0.3, -(-len(packets) // burst)):
            for packet in packets[turn * burst : (turn + 1) * burst]:
                raw.sendto(packet, (socket.inet_ntop(raw.family, packet[target]), 0))


def send_arp(operation: int, mac: str, claimed: str, target: str, target_mac: str = BROADCAST) -> None:
    own, other = (bytes.fromhex(text.replace(":", "")) for text in (mac, target_mac))
    asked = bytes(6) if operation == ARP_REQUEST else other
    body = struct.pack("!HHBBH", 1, 0x0800, 6, 4, operation) + own + socket.inet_aton(claimed)
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
        raw.sendto(other + own + b"\x08\x06" + body + asked + socket.inet_aton(target), ("eth0", 0))
