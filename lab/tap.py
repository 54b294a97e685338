"""Capture what crosses the lab's router, and find an attack's first packet in it."""

import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address, ip_network
from pathlib import Path

import dpkt

from lab.host import LabError
from lab.network import BRIDGE, Lab
from lab.scene import Label
from lanwarden.model.live.manifest import MANY

MAC = re.compile(r"(\w\w:){5}\w\w")
NEIGHBOUR_DISCOVERY = range(130, 144)  # ICMPv6 types that every host sends unasked, multicast reports included


@contextmanager
def tap(lab: Lab, path: Path, packets: int, snap: int, interface: str = BRIDGE) -> Iterator[subprocess.Popen[str]]:
    """The capture's process ends early once it has `packets`."""
    options = f"-i {interface} -c {packets} -s {snap} -B 32768 -Z root --immediate-mode"
    process = lab.router.spawn("tcpdump", *options.split(), "-w", path, stderr=subprocess.PIPE)
    assert process.stderr
    with process.stderr as messages:
        if not any("listening on" in line for line in messages):
            raise LabError("tcpdump did not start")
        try:
            yield process
        finally:
            lab.closed.wait(0.2)  # the last packets are still on their way to the file
            process.terminate()
            process.wait()


def read(path: Path) -> list[tuple[float, bytes]]:
    with path.open("rb") as file:
        return list(dpkt.pcap.Reader(file))


def is_hostile(frame: bytes, label: Label) -> bool:
    """Whether an Ethernet frame sent after the label's time belongs to its attack."""
    ethernet = dpkt.ethernet.Ethernet(frame)
    packet = ethernet.data
    is_spoofing = any(MAC.fullmatch(attacker) for attacker in label.attackers)
    if isinstance(packet, dpkt.arp.ARP):
        own_address = socket.inet_ntoa(packet.spa) in label.attackers
        if is_spoofing:
            return ethernet.src.hex(":") in label.attackers and not own_address
        is_sweep = any("/" in victim for victim in label.victims)
        return own_address and is_sweep and _is_victim(packet.tpa, label)
    if is_spoofing or not isinstance(packet, dpkt.ip.IP | dpkt.ip6.IP6):
        return False
    if isinstance(packet.data, dpkt.icmp6.ICMP6) and packet.data.type in NEIGHBOUR_DISCOVERY:
        return False
    if not (_is_attacker(packet.src, label) and _is_victim(packet.dst, label)):
        calls_back = _is_victim(packet.src, label) and _is_attacker(packet.dst, label)  # as a reverse shell does
        return calls_back and isinstance(packet.data, dpkt.tcp.TCP) and packet.data.flags == dpkt.tcp.TH_SYN
    return not label.marker or bool(re.search(label.marker, bytes(getattr(packet.data, "data", b""))))


def _is_attacker(address: bytes, label: Label) -> bool:
    return MANY in label.attackers or str(ip_address(address)) in label.attackers


def _is_victim(address: bytes, label: Label) -> bool:
    return any(ip_address(address) in ip_network(victim) for victim in label.victims)
