"""Reads an OpenWrt router's description of itself, whether it is this machine or a remote one."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network
from typing import Any

from lanwarden import config_values, uci
from lanwarden.system.leases import addresses_in, announced
from lanwarden.system.network import NetworkFacts

_PREFIX_KEYS = ("ipv4-address", "ipv6-address", "ipv6-prefix-assignment")


def parse_config(text: str) -> list[uci.Section]:
    with suppress(uci.UciError):  # then the program that owns the file cannot use it either
        return uci.parse(text)
    return []


def router_facts(dump: Mapping[str, Any], dhcp: list[uci.Section], device: str = "") -> NetworkFacts:
    """Read `ubus call network.interface dump`. Home is every network that the router serves, guests' too."""
    interfaces = [each for each in dump.get("interface", []) if each.get("interface") != "loopback"]
    named_lan = [each for each in interfaces if each.get("interface") == "lan"]
    inside = [each for each in interfaces if each in named_lan or _serves_clients(each)]
    lan = [each for each in inside if _device(each) == device] or named_lan or inside
    gateways, resolvers = announced(dhcp)
    for interface in interfaces:
        gateways |= addresses_in([route["nexthop"] for route in interface.get("route", [])])
        resolvers |= addresses_in(interface.get("dns-server", []))
    lan_device = _device(lan[0]) if lan else ""
    inside += [each for each in interfaces if _device(each) == lan_device]
    prefixes = (prefix for each in inside for key in _PREFIX_KEYS for prefix in each.get(key, []))
    return NetworkFacts(
        lan_device=lan_device and config_values.interface(lan_device),
        home=tuple(dict.fromkeys(ip_network((each["address"], each["mask"]), strict=False) for each in prefixes)),
        gateways=frozenset(gateways),
        resolvers=frozenset(resolvers),
    )


def _device(interface: Mapping[str, Any]) -> str:
    return interface.get("l3_device") or interface.get("device", "")


def _serves_clients(interface: Mapping[str, Any]) -> bool:
    leads_out = any(route["mask"] == 0 for route in interface.get("route", []))
    return interface.get("proto") == "static" and not leads_out and not interface["interface"].startswith("wan")
