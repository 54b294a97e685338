"""Traffic of one shape each, for files only. Each is endless and keeps its rate, so 10x lasts ten times as long."""

import heapq
import itertools
import random
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from lab.bench.frames import SERVER, SERVER_MAC, Timed, arp, ethernet, ip, tcp, udp
from lanwarden.capture.packets import ACK, FIN, PSH, RST, SYN, TCP, UDP
from lanwarden.durations import DAY

START = 1_700_000_000.0
WEEK = 7 * DAY
PACKETS = 100_000  # at 1x
FLOOD_RATE = 50_000
SEGMENT = random.Random(0).randbytes(1448)
TLS_HELLO, TLS_DATA = b"\x16\x03\x01\x02\x00\x01" + SEGMENT[:511], b"\x17\x03\x03\x05\xa3" + SEGMENT[5:]
REQUEST = "GET /items/{0}?page={1} HTTP/1.1\r\nHost: {2}\r\nUser-Agent: bench/1.0\r\nAccept: */*\r\n\r\n"
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 200\r\n\r\n" + b"text " * 40


class End(NamedTuple):
    mac: int
    address: bytes


def device(number: int, version: int = 4) -> End:
    prefix = b"\x0a" if version == 4 else b"\xfd" + bytes(12)
    return End(0x02_00_01_00_00_00 + number, prefix + (number + 2).to_bytes(3))


def server(number: int, version: int = 4) -> End:
    prefix = bytes([198, 18]) if version == 4 else b"\x20\x01\x0d\xb8" + bytes(10)
    return End(SERVER_MAC, prefix + (number + 1).to_bytes(2))


def _frame(source: End, target: End, protocol: int, segment: bytes) -> bytes:
    return ethernet(ip(protocol, segment, source.address, target.address), source.mac, target.mac)


def _paced(frames: Iterable[bytes], rate: float, start: float = START) -> Iterator[Timed]:
    return ((start + index / rate, frame) for index, frame in enumerate(frames))


def _connection(client: End, host: End, number: int, port: int, said: Iterable[tuple[bool, bytes]]) -> Iterator[bytes]:
    """A handshake, each (from the client?, payload), and a close."""
    sequence = {True: number * 7919, False: number * 104_729}
    ends, ports = (host, client), (port, 32_768 + number % 28_000)
    opening = [(True, SYN, b""), (False, SYN | ACK, b""), (True, ACK, b"")]
    closing = [(True, FIN | ACK, b""), (False, FIN | ACK, b""), (True, ACK, b"")]
    talk = ((outward, ACK | PSH * bool(payload), payload) for outward, payload in said)
    for outward, flags, payload in itertools.chain(opening, talk, closing):
        segment = tcp(ports[outward], ports[not outward], flags, payload, sequence[outward], sequence[not outward])
        yield _frame(ends[outward], ends[not outward], TCP, segment)
        sequence[outward] += len(payload) + bool(flags & (SYN | FIN))


def question(number: int, name: str, answered: bool = False) -> bytes:
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    header = struct.pack(">6H", number & 0xFFFF, 0x8180 if answered else 0x0100, 1, answered, 0, 0)
    return header + labels + b"\0\0\x01\0\x01" + answered * (b"\xc0\x0c\0\x01\0\x01\0\0\0\x3c\0\x04" + SERVER)


def _lookup(client: End, number: int, name: str) -> Iterator[bytes]:
    port = 32_768 + number % 28_000
    yield _frame(client, server(0), UDP, udp(port, 53, question(number, name)))
    yield _frame(server(0), client, UDP, udp(53, port, question(number, name, answered=True)))


def _fetch(client: End, host: End, number: int, name: str) -> Iterator[bytes]:
    request = REQUEST.format(number, number % 7, name).encode()
    return _connection(client, host, number, 80, [(True, request), (False, RESPONSE)])


def _each(make: Callable[[int], Iterable[bytes]]) -> Iterator[bytes]:
    return itertools.chain.from_iterable(map(make, itertools.count()))


def _forged(number: int) -> bytes:
    """Each number below 2**24 gives another address, in no order."""
    return b"\x2d" + (number * 2_654_435_761 % 2**24).to_bytes(3)


def bulk_transfer() -> Iterator[Timed]:
    said = itertools.cycle([(False, SEGMENT), (False, SEGMENT), (True, b"")])
    return _paced(_connection(device(0), server(0), 1, 443, said), 100_000)


def port_scan() -> Iterator[Timed]:
    def probe(number: int) -> Iterator[bytes]:
        victim, port = device(1 + number // 65_535), 1 + number * 7919 % 65_535
        yield _frame(device(0), victim, TCP, tcp(40_000, port, SYN, sequence=number))
        yield _frame(victim, device(0), TCP, tcp(port, 40_000, RST | ACK, acknowledged=number + 1))

    return _paced(_each(probe), FLOOD_RATE)


def short_requests() -> Iterator[Timed]:
    return _paced(_each(lambda n: _fetch(device(n % 50), server(n % 20), n, f"shop{n % 20}.example")), 20_000)


def dns_storm() -> Iterator[Timed]:
    return _paced(_each(lambda n: _lookup(device(n % 50), n, f"host{n % 9973}.site{n % 499}.example")), 20_000)


def browsing(version: int = 4) -> Iterator[Timed]:
    """200 devices, each opening one encrypted connection after another to any of 2,000 servers."""

    def visits(client: int) -> Iterator[Timed]:
        draw = random.Random(client)

        def visit(number: int) -> Iterator[bytes]:
            exchange = [(True, TLS_DATA[:300]), (False, TLS_DATA), (False, SEGMENT[:400]), (True, b"")]
            said = [(True, TLS_HELLO), *exchange * draw.randint(1, 15)]
            return _connection(device(client, version), server(draw.randrange(2000), version), number, 443, said)

        return _paced(_each(visit), 40, START + draw.random())

    return heapq.merge(*map(visits, range(200)))


def sparse_week() -> Iterator[Timed]:
    def check_in(number: int) -> Iterator[bytes]:
        yield from _lookup(device(number % 10), number, "hub.example")
        yield from _fetch(device(number % 10), server(number % 10), number, "hub.example")

    gap = WEEK / PACKETS * 10  # a check-in is ten packets
    return itertools.chain.from_iterable(_paced(check_in(n), 50, START + n * gap) for n in itertools.count())


def forged_sources(victim: End) -> Iterator[Timed]:
    def syn(number: int) -> bytes:
        segment = tcp(1024 + number % 64_000, 80, SYN, sequence=number * 7919)
        return _frame(End(SERVER_MAC, _forged(number)), victim, TCP, segment)

    return _paced(map(syn, itertools.count()), FLOOD_RATE)


def forged_macs(victim: End) -> Iterator[Timed]:
    def newcomer(number: int) -> bytes:
        forged = device(number)
        if number % 2:
            return arp(1, forged.address, victim.address, forged.mac)
        return _frame(forged, victim, TCP, tcp(1024 + number % 64_000, 80, SYN, sequence=number))

    return _paced(map(newcomer, itertools.count()), FLOOD_RATE)


def forged_ports(victim: End) -> Iterator[Timed]:
    datagrams = (udp(1024 + n % 64_007, 1 + n * 7919 % 65_535, n.to_bytes(8)) for n in itertools.count())
    return _paced((_frame(device(0), victim, UDP, datagram) for datagram in datagrams), FLOOD_RATE)


def forged_names(victim: End) -> Iterator[Timed]:
    """A new name in every packet: DNS questions and HTTP requests in turn."""

    def naming(number: int) -> bytes:
        name = f"{_forged(number).hex()}.{number:x}.example"
        if number % 2:
            return _frame(device(0), victim, UDP, udp(1024 + number % 64_000, 53, question(number, name)))
        request = REQUEST.format(number, 1, name).encode()
        return _frame(device(0), victim, TCP, tcp(1024 + number % 64_007, 80, PSH | ACK, request, number))

    return _paced(map(naming, itertools.count()), FLOOD_RATE)


SHAPES: dict[str, Callable[[], Iterator[Timed]]] = {
    "one bulk transfer": bulk_transfer,
    "flood of forged sources": partial(forged_sources, device(0)),
    "scan of all ports": port_scan,
    "short HTTP requests": short_requests,
    "DNS storm": dns_storm,
    "browsing over IPv6": partial(browsing, 6),
    "browsing, as pcapng": browsing,
    "sparse week": sparse_week,
}
FLOODS: dict[str, Callable[[End], Iterator[Timed]]] = {
    "sources": forged_sources,
    "MACs": forged_macs,
    "ports": forged_ports,
    "host names": forged_names,
}
