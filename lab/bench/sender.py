"""Run on a lab host: send packets to another at a set rate, for a set time, then print how many went in how long."""

import argparse
import itertools
import socket
import time
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Address, IPv4Network

from lab.bench.frames import ethernet, ip, tcp, udp
from lanwarden.capture.packets import SYN, TCP, UDP

FLOWS = 1000
BURST = 250


def streams(source: bytes, target: bytes) -> Iterator[bytes]:
    """Small datagrams on many flows: the most packets for the least of the sender's time."""
    datagrams = (udp(20_000 + number % FLOWS, 5004, number.to_bytes(8) * 8) for number in range(16 * FLOWS))
    return (ip(UDP, datagram, source, target) for datagram in datagrams)


def forged(sources: IPv4Network, target: bytes) -> Iterator[bytes]:
    first = int(sources[0])
    for number in range(sources.num_addresses):
        yield ip(TCP, tcp(1024 + number % 64_000, 80, SYN, sequence=number), (first + number).to_bytes(4), target)


def send(frames: Iterable[bytes], rate: int, seconds: float) -> tuple[int, float]:
    frames, sent, start = iter(frames), 0, time.monotonic()
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
        raw.bind(("eth0", 0))
        while (elapsed := time.monotonic() - start) < seconds and (burst := list(itertools.islice(frames, BURST))):
            if (early := sent / rate - elapsed) > 0:
                time.sleep(early)
            sent += len(list(map(raw.send, burst)))
    return sent, elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=IPv4Network, help="one address, or a prefix whose every address sends once")
    parser.add_argument("target", type=IPv4Address)
    parser.add_argument("macs", nargs=2, type=lambda mac: int(mac.replace(":", ""), 16), help="source and target")
    parser.add_argument("rate", type=int)
    parser.add_argument("seconds", type=float)
    args = parser.parse_args()
    if socket.gethostname() != "sender":
        parser.error("this runs only on the lab's host named sender")
    source_mac, target_mac = args.macs
    single = args.sources.num_addresses == 1
    packets = (
        streams(args.sources[0].packed, args.target.packed) if single else forged(args.sources, args.target.packed)
    )
    frames = (ethernet(packet, source_mac, target_mac) for packet in packets)
    print(*send(itertools.cycle(frames) if single else frames, args.rate, args.seconds))


if __name__ == "__main__":
    main()
