"""Reads what the DHCP servers of a router have handed out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address

from lanwarden import config_values, uci
from lanwarden.config_values import Address
from lanwarden.system.network import Lease

MAX_LEASES = 4096
MAX_NAME = 63
_DUID_WITH_MAC = re.compile(r"(?:00010001[0-9a-f]{8}|00030001)([0-9a-f]{12})")
_ROUTER_OPTIONS, _DNS_OPTIONS = ("3", "option:router"), ("6", "option:dns-server")


def parse_leases(text: str) -> tuple[Lease, ...]:
    """Read dnsmasq's and odhcpd's files, skipping lines that are no lease.

    Expiry times are ignored: the servers remove what has expired, and the clock may be wrong.
    """
    leases: dict[Address, Lease] = {}
    for line in text.split("\n"):
        with suppress(ValueError):
            for lease in _leases_in(line.split()):
                leases[lease.address] = lease
        if len(leases) >= MAX_LEASES:
            break
    return tuple(sorted(leases.values(), key=lambda lease: lease.address.packed))


def lease_files(dhcp: list[uci.Section]) -> list[str]:
    """The files that /etc/config/dhcp names, or else where OpenWrt and Debian keep them."""
    named = [path for section in dhcp for path in section.values("leasefile")]
    return named or ["/tmp/dhcp.leases" if dhcp else "/var/lib/misc/dnsmasq.leases"]


def announced(dhcp: list[uci.Section]) -> tuple[set[Address], set[Address]]:
    """The gateways and resolvers that the router sends its clients to, or forwards their queries to."""
    gateways: list[str] = []
    resolvers: list[str] = []
    for section in dhcp:
        resolvers += section.values("dns")
        resolvers += [re.split("[#@]", server.rpartition("/")[2])[0] for server in section.values("server")]
        for option in section.values("dhcp_option") + section.values("dhcp_option_force"):
            words = option.replace(" ", "").split(",")
            gateways += words if any(word in _ROUTER_OPTIONS for word in words) else []
            resolvers += words if any(word in _DNS_OPTIONS for word in words) else []
    return addresses_in(gateways), addresses_in(resolvers)


def addresses_in(words: list[str]) -> set[Address]:
    """Those words that are the address of some host."""
    addresses = set()
    for word in words:
        with suppress(ValueError):
            addresses.add(ip_address(re.split("[%/]", word)[0]))
    return {address for address in addresses if not address.is_unspecified}


def _leases_in(words: list[str]) -> Iterator[Lease]:
    if words[:1] == ["#"]:
        _, _, client, kind, name, _, _, _, *addresses = words
        mac = bytes.fromhex(client).hex(":") if kind == "ipv4" else _mac_in_duid(client)
    else:
        _, client, address, name, duid = words
        addresses = [address]
        mac = client if ":" in client else _mac_in_duid(duid.replace(":", ""))
    shown = "".join(filter(str.isprintable, name))[:MAX_NAME]
    for leased in addresses_in(addresses):
        yield Lease(leased, mac and config_values.mac(mac), None if shown in ("*", "-", "") else shown)


def _mac_in_duid(duid: str) -> str | None:
    match = _DUID_WITH_MAC.fullmatch(duid)
    return bytes.fromhex(match[1]).hex(":") if match else None
