"""What Linux says about this machine's network devices."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface
from pathlib import Path
from typing import NamedTuple

import psutil

from lanwarden.config_values import Address

_DEVICES = Path("/sys/class/net")
_TABLES = Path("/proc/thread-self/net")
NO_MAC = "00:00:00:00:00:00"


class Device(NamedTuple):
    mac: str
    addresses: list[IPv4Interface | IPv6Interface]


class Route(NamedTuple):
    device: str
    gateway: Address
    is_default: bool


def read_text(path: str | Path) -> str:
    """Empty for a file that this system does not have."""
    with suppress(OSError):
        return Path(path).read_text(encoding="utf-8", errors="replace")
    return ""


def devices() -> dict[str, Device]:
    found = {name: Device(NO_MAC, []) for _, name in socket.if_nameindex()}
    for label, entries in psutil.net_if_addrs().items():
        name = label.partition(":")[0]
        for entry in entries if name in found else []:
            if entry.family == psutil.AF_LINK:
                found[name] = found[name]._replace(mac=entry.address)
            elif entry.netmask:
                bits = int(ip_address(entry.netmask)).bit_count()
                found[name].addresses.append(ip_interface((entry.address.partition("%")[0], bits)))
    return found


def routes() -> list[Route]:
    """IPv4 first, each in the kernel's order of preference. A direct route's gateway is unspecified."""
    found = []
    for row in _rows("route")[1:]:
        found.append(Route(row[0], IPv4Address(socket.ntohl(int(row[2], 16))), is_default=int(row[7], 16) == 0))
    for row in _rows("ipv6_route"):
        found.append(Route(row[-1], IPv6Address(int(row[4], 16)), is_default=row[1] == "00" and row[-1] != "lo"))
    return found


def neighbours() -> dict[Address, str]:
    return {IPv4Address(row[0]): row[3] for row in _rows("arp")[1:] if row[3] != NO_MAC}


def forwards() -> bool:
    return read_text("/proc/sys/net/ipv4/ip_forward").strip() == "1"


def bridge_members(device: str) -> list[str]:
    return sorted(port.name for port in (_DEVICES / device).glob("brif/*"))


def _rows(table: str) -> list[list[str]]:
    return [line.split() for line in read_text(_TABLES / table).splitlines()]
