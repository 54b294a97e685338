"""The things that a firewall can be asked to do. One block may take several: a MAC and each of its addresses."""

from enum import StrEnum
from ipaddress import IPv4Address, IPv6Network, ip_address
from typing import NamedTuple

from lanwarden import config_values
from lanwarden.config_values import Address

PREFIX_BITS = 64
TCP, UDP = 6, 17


class Kind(StrEnum):
    ADDRESS = "address"  # everything from and to an address
    PREFIX = "prefix"  # the same for an IPv6 /64
    MAC = "mac"  # everything from and to a MAC
    INBOUND = "inbound"  # only the new inbound connections of an outside source
    FLOOD = "flood"  # new inbound flows toward a target, beyond a trickle
    PAIR = "pair"  # everything between a device and one peer
    ARP = "arp"  # ARP in which a MAC claims an address


class Measure(NamedTuple):
    """Made by the functions below, which check their input. `str` and `parse` are the stored form."""

    kind: Kind
    parts: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join((self.kind, *self.parts))

    @property
    def action(self) -> str:
        return "block" if self.kind in (Kind.ADDRESS, Kind.PREFIX, Kind.MAC) else "limit"

    @staticmethod
    def address(address: Address | str) -> "Measure":
        return Measure(Kind.ADDRESS, (str(_address(address)),))

    @staticmethod
    def prefix(member: Address | str) -> "Measure":
        """The /64 that holds an IPv6 address."""
        return Measure(Kind.PREFIX, (str(IPv6Network((_address(member), PREFIX_BITS), strict=False)[0]),))

    @staticmethod
    def mac(mac: str) -> "Measure":
        return Measure(Kind.MAC, (config_values.mac(mac),))

    @staticmethod
    def inbound(source: Address | str) -> "Measure":
        return Measure(Kind.INBOUND, (str(_address(source)),))

    @staticmethod
    def flood(target: Address | str, protocol: int | str, port: int | str | None = None) -> "Measure":
        """Without a port, or for a protocol that has none, it covers the whole protocol."""
        numbers = [config_values.whole_number(0, 255)(str(protocol))]
        if port is not None and numbers[0] in (TCP, UDP):
            numbers.append(config_values.whole_number(0, 65535)(str(port)))
        return Measure(Kind.FLOOD, (str(_address(target)), *map(str, numbers)))

    @staticmethod
    def pair(device: Address | str, peer: Address | str) -> "Measure":
        ends = _address(device), _address(peer)
        if ends[0].version != ends[1].version:
            raise ValueError("a pair needs two addresses of one IP version")
        return Measure(Kind.PAIR, tuple(map(str, ends)))

    @staticmethod
    def arp(mac: str, claimed: Address | str) -> "Measure":
        return Measure(Kind.ARP, (config_values.mac(mac), str(IPv4Address(str(claimed)))))

    @staticmethod
    def parse(text: str) -> "Measure":
        kind, *parts = text.split(" ")
        try:
            return getattr(Measure, Kind(kind))(*parts)
        except TypeError:
            raise ValueError(f"{text!r} is no measure") from None


def _address(address: Address | str) -> Address:
    return ip_address(ip_address(address).packed)  # without its %zone, which is free text
