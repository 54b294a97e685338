"""DNS messages, a mock resolver and its client."""

import contextlib
import socket
import struct
from collections.abc import Callable

from lab.host import Host
from lab.scene import Scene
from lab.standins.sockets import datagram_socket, serve_datagrams

A, CNAME, NULL, PTR, MX, TXT, AAAA, SRV, HTTPS, ANY = 1, 5, 10, 12, 15, 16, 28, 33, 65, 255
PORT = 53
HEADER = struct.Struct("!6H")
EDNS = b"\0" + struct.pack("!HHIH", 41, 1232, 0, 0)
HEX = "0123456789abcdef"

Records = list[tuple[int, bytes]] | None  # None: no such name


def wire_name(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def text_record(text: str) -> tuple[int, bytes]:
    pieces = (text[start : start + 255].encode() for start in range(0, len(text), 255))
    return TXT, b"".join(bytes([len(piece)]) + piece for piece in pieces)


def query(identity: int, name: str, kind: int, edns: bool = False) -> bytes:
    return HEADER.pack(identity, 0x0100, 1, 0, 0, edns) + wire_name(name) + struct.pack("!HH", kind, 1) + EDNS * edns


def reply(asked: bytes, answer: Callable[[int], Records]) -> bytes:
    end = asked.index(0, HEADER.size) + 5
    records = answer(int.from_bytes(asked[end - 4 : end - 2]))
    head = HEADER.pack(int.from_bytes(asked[:2]), 0x8183 if records is None else 0x8180, 1, len(records or ()), 0, 0)
    answers = (struct.pack("!HHHIH", 0xC00C, kind, 1, 60, len(data)) + data for kind, data in records or ())
    return head + asked[HEADER.size : end] + b"".join(answers)


def ordinary_records(scene: Scene, kind: int) -> Records:
    if scene.chance(0.07):
        return None
    alias = [(CNAME, wire_name(f"{scene.word(5, 24, HEX)}.{scene.word()}.edge.example"))] * scene.chance(0.5)
    if kind == A:
        return alias + [(A, bytes([203, 0, 113, scene.rng.randrange(250)])) for _ in range(scene.count(1, 6))]
    if kind == AAAA:
        return alias + [(AAAA, bytes.fromhex("20010db8") + scene.rng.randbytes(12))] * scene.chance(0.6)
    if kind == PTR:
        return [(PTR, wire_name(f"{scene.word()}.{scene.word()}.example"))] if scene.chance(0.6) else None
    if kind == TXT:
        return [
            text_record(scene.pick(f"v=spf1 include:{scene.word()}.example ~all", f"k=rsa; p={scene.word(200, 390)}"))
        ]
    return alias


def serve_names(scene: Scene, host: Host, answer: Callable[[int], Records] | None = None) -> None:
    records = answer or (lambda kind: ordinary_records(scene, kind))
    serve_datagrams(scene, host, PORT, lambda asked: reply(asked, records))


def ask(scene: Scene, udp: socket.socket, server: Host, name: str, *kinds: int, edns: bool = False) -> None:
    for kind in kinds:
        udp.sendto(query(scene.rng.getrandbits(16), name, kind, edns), (scene.at(server), PORT))
    with contextlib.suppress(TimeoutError):
        for _ in kinds:
            udp.recv(4096)


def look_up(scene: Scene, server: Host, name: str, *kinds: int, edns: bool = False) -> None:
    """Ask from a fresh port, as most stub resolvers do."""
    with datagram_socket(scene) as udp:
        ask(scene, udp, server, name, *kinds, edns=edns)
