"""Sound inputs for each target to start from."""

import gzip
import itertools
import json
import struct

from lab.bench import frames, shapes
from lab.fuzz.targets import LINKS, MESSAGE, PORTS, SEPARATOR
from lanwarden.capture.packets import ACK, ICMP, SYN, TCP
from lanwarden.capture.pcapng import SIMPLE_PACKET
from lanwarden.capture.tunnels import GRE

_PACKET = frames.ip(TCP, frames.tcp(40_000, 80, payload=b"hello"))
_FRAME = frames.ethernet(_PACKET)
_EXTENSIONS = bytes([44, 0]) + bytes(6) + bytes([TCP]) + bytes(7)
_ETHERNET = [
    _FRAME,
    frames.arp(),
    frames.arp(2, mac=frames.SERVER_MAC),
    frames.ethernet(frames.ip(0, _EXTENSIONS + frames.tcp(1, 2), frames.CLIENT6, frames.SERVER6)),
    frames.ethernet(frames.ip(ICMP, b"\x03\x03" + bytes(6) + _PACKET, frames.SERVER, frames.CLIENT)),
    _FRAME[:12] + b"\x81\0\0\x07\x88\x64\x11\0\0\x01\0\0\0\x21" + _PACKET,
    frames.udp_frame(4789, b"\x08" + bytes(7) + _FRAME),
    frames.udp_frame(37_008, b"\x01\0\0\x01\x0a\x01\x01\x01" + _FRAME),
    frames.ethernet(frames.ip(GRE, b"\x10\0\x22\xeb" + bytes(16) + _FRAME)),
]
_LINK_HEADERS = {
    0: bytes(4),
    101: b"",
    113: bytes(14) + b"\x08\0",
    127: b"\0\0\x04\0\x88\x01" + bytes(24) + b"\xaa\xaa\x03\0\0\0\x08\0",
    239: bytes(4) + struct.pack("<HH4xHH", 8, 1, 99, 9),
}
_TALKS = {
    80: [
        b"POST /in?id=1%27+or+1=1--&q=<script>alert(1)</script> HTTP/1.1\r\nHost: 10.0.0.1\r\nUser-Agent: Linux 6.1\r\n"
        b"Authorization: Basic YTpi\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 20\r\n\r\n"
        b"user=ann&password=12",
        b"HTTP/1.1 401 No\r\n\r\n",
        b'POST / HTTP/1.1\r\nContent-Type: multipart/form-data\r\n\r\nname="a"\r\n\r\nunion select\r\n--',
    ],
    22: [b"SSH-2.0-a\r\n", b"SSH-2.0-b\r\n", *[b"\0\0\0\x0c\x0a\x15" + bytes(10)] * 2, *[bytes(52)] * 4],
    21: [b"USER ann\r\n", b"331 Go on\r\n", b"PASS 12\r\n", b"530 No\r\n"],
    23: [b"\xff\xfd\x01", b"login: ", b"ann\r\n", b"Password: ", b"12\r\n", b"Login incorrect\r\n", b"uname -a\n"],
    443: [
        shapes.TLS_HELLO[:40],
        b"\x16\x03\x02\0\x04\x0e\0\0\0",
        b"\x18\x03\x02\0\x03\x01\x40\0",
        b"\x18\x03\x02\x40\0\x02",
    ],
    1883: [b"\x10\x0c\0\x04MQTT\x04\x02\0\x3c\0\0", b"\x20\x02\0\x05", b"\x82\x06\0\x01\0\x01#\0"],
}
_REQUESTS: list[list[tuple[str, dict[str, object]]]] = [
    [("block", {"subject": "192.0.2.7", "seconds": 60}), ("unblock", {"subject": "address 192.0.2.7"})],
    [("block", {"subject": "fd00::7", "seconds": 1}), ("allow", {"subject": "fd00::/64"})],
    [("block", {"subject": "02:00:00:00:00:07", "seconds": 9}), ("disallow", {"subject": "10.0.0.1"})],
    [("expect", {"incident_id": 1}), ("unexpect", {"device": "10.0.0.1", "attack": "bot"})],
    [("pause", {"seconds": 60}), ("rename", {"mac": "02:00:00:00:00:07", "name": "TV"})],
    [("configure", {"changes": {"mode": "observe", "allow": ["10.0.0.0/8"], "block_base": "2m", "bot": "block"}})],
    [("configure", {"changes": {"ntfy_url": "https://a.example/b", "max_watts": "7.5"}})],
]


def _session(orders: list[tuple[str, dict[str, object]]]) -> bytes:
    requests = [{"command": command, "arguments": {"who": "me", **arguments}} for command, arguments in orders]
    requests += [{"command": "blocked", "arguments": {"limit": 5}}, {"command": "status", "arguments": {}}]
    return "\n".join(map(json.dumps, requests)).encode()


def _talk(port: int, turns: list[bytes], repeats: int) -> bytes:
    said = [(0, SYN, b""), (1, SYN | ACK, b""), *((turn % 2, ACK, text) for turn, text in enumerate(turns))]
    many_connections = 0x50
    return SEPARATOR.join(
        MESSAGE.pack(way | many_connections, PORTS.index(port), flags, 1, repeats, 0) + text
        for way, flags, text in said
    )


def _captures() -> list[bytes]:
    timed = list(zip(itertools.count(shapes.START, 0.1), _ETHERNET, strict=False))
    clock = frames.interface_block(101, struct.pack("<HHB3xHHq", 9, 1, 9, 14, 8, 1))
    extras = [clock, frames.packet_block(1, _PACKET, 1), frames.block(SIMPLE_PACKET, b"\x04\0\0\0four")]
    files = [frames.pcap(timed, order=">"), [*frames.pcapng(timed), *extras, *frames.pcapng(timed[:2], order=">")]]
    files += [frames.pcap(itertools.islice(shape(), 50)) for shape in (shapes.port_scan, shapes.sparse_week)]
    joined = [b"".join(parts) for parts in files]
    return [*joined, gzip.compress(joined[0])]


def seeds() -> dict[str, list[bytes]]:
    talks = [_talk(port, turns, repeats) for port, turns in _TALKS.items() for repeats in (0, 40)]
    talks.append(MESSAGE.pack(4, PORTS.index(53), 0, 1, 40, 0) + shapes.question(1, "a1b2c3d4.example"))
    linked = [*((1, frame) for frame in _ETHERNET), *((link, head + _PACKET) for link, head in _LINK_HEADERS.items())]
    return {
        "capture_file": _captures(),
        "frame": [bytes([LINKS.index(link)]) + frame for link, frame in linked],
        "scan": _captures(),
        "conversation": talks,
        "payloads": talks,
        "control": list(map(_session, _REQUESTS)),
        "config": [
            b"config lanwarden 'main' # note\n\toption mode \"observe\"; list allow 10.0.0.0/8\n"
            b"\toption block_base 2m\n\toption listen '[::1]:80'\n\toption webhook_url https://a.example/b\n"
            b"\toption max_watts 7.5\n\toption router 192.0.2.1\nconfig actions\n\toption bot block\n"
        ],
    }
