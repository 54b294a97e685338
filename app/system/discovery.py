"""Finds the LAN, its infrastructure and its leases from the system and the config."""

import json
import re
import subprocess
from contextlib import suppress
from ipaddress import ip_network
from typing import Any

from lanwarden.config import ON_OPENWRT, Config
from lanwarden.config_values import Address, Network
from lanwarden.errors import UserError
from lanwarden.system import kernel, openwrt
from lanwarden.system.kernel import Device, Route
from lanwarden.system.leases import addresses_in, lease_files, parse_leases
from lanwarden.system.network import NetworkFacts

# Where the system's own resolver, dnsmasq on OpenWrt and systemd-resolved keep their upstream servers.
RESOLVER_FILES = ("/etc/resolv.conf", "/tmp/resolv.conf.d/resolv.conf.auto", "/run/systemd/resolve/resolv.conf")
_CONTAINER_BRIDGE = re.compile(r"docker\d+|br-[0-9a-f]{12}|(virbr|lx[cd]br|podman|cni)\d+")
_UNIQUE_LOCAL = ip_network("fc00::/7")


def discover(config: Config, router: NetworkFacts | None = None) -> NetworkFacts:
    """`router` is what a remote router has said of itself, if there is one."""
    devices, routes = kernel.devices(), kernel.routes()
    dhcp = openwrt.parse_config(kernel.read_text("/etc/config/dhcp"))
    system = openwrt.router_facts(_interface_dump(), dhcp, config.interface)
    remote = router or NetworkFacts()
    interface = config.interface or system.lan_device or _likely_lan(devices, routes)
    if interface not in devices:
        problem = f"There is no network device {interface!r}" if interface else "Cannot tell which device is the LAN"
        raise UserError(f"{problem}; set --interface or option interface to one of: {', '.join(devices)}.")

    lan_device = system.lan_device or _carrier(interface, devices, routes)
    uplinks = _uplinks(routes)
    lan = devices[lan_device].addresses if lan_device in devices else []
    # On a router that is told to capture on its uplink, that device is still no place for the dashboard.
    if not system.lan_device and lan_device in uplinks and _inner_devices(devices, routes) and kernel.forwards():
        lan = []
    found = (*remote.home, *system.home, *(each.network for each in lan if not each.is_link_local))
    gateways = {route.gateway for route in routes if not route.gateway.is_unspecified}
    if router:  # any device can advertise itself as an IPv6 router, and the real one has named its addresses
        gateways = {gateway for gateway in gateways if gateway.version == 4}
    gateways |= system.gateways | remote.gateways
    # ARP can be forged, so it is asked only about gateways that do not report their own MACs.
    neighbours = kernel.neighbours()
    macs = {neighbours[gateway] for gateway in gateways - remote.own_addresses if gateway in neighbours}
    macs |= {device.mac for device in devices.values()} | remote.router_macs
    return NetworkFacts(
        interface=interface,
        lan_device=remote.lan_device or lan_device,
        home=config.home or tuple(dict.fromkeys(found)),
        own_addresses=frozenset(each.ip for device in devices.values() for each in device.addresses),
        lan_addresses=tuple(each.ip for each in lan if _stays_inside(each.ip, config.home)),
        gateways=frozenset(gateways | remote.own_addresses),
        resolvers=system.resolvers | remote.resolvers | _resolvers(),
        router_macs=frozenset(macs - {kernel.NO_MAC}),
        leases=remote.leases or parse_leases("\n".join(map(kernel.read_text, lease_files(dhcp)))),
        is_router=kernel.forwards() and lan_device == interface and lan_device not in uplinks and bool(lan),
    )


def _interface_dump() -> Any:
    if ON_OPENWRT:
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            command = ["ubus", "call", "network.interface", "dump"]
            return json.loads(subprocess.run(command, capture_output=True, timeout=5, check=True).stdout)
    return {}


def _uplinks(routes: list[Route]) -> list[str]:
    return [route.device for route in routes if route.is_default]


def _inner_devices(devices: dict[str, Device], routes: list[Route]) -> list[str]:
    """Ethernet devices with an IPv4 address, other than the ways out."""
    return [
        name
        for name, device in devices.items()
        if device.mac != kernel.NO_MAC
        and any(each.version == 4 for each in device.addresses)
        and name not in _uplinks(routes)
        and not _CONTAINER_BRIDGE.fullmatch(name)
    ]


def _likely_lan(devices: dict[str, Device], routes: list[Route]) -> str:
    """br-lan; else a host's way out; else a router's one inner device. Empty where that would be a guess."""
    if "br-lan" in devices:
        return "br-lan"
    inner, uplinks = _inner_devices(devices, routes), _uplinks(routes)
    if uplinks and not (inner and kernel.forwards()):
        return uplinks[0]
    return inner[0] if len(inner) == 1 else ""


def _carrier(interface: str, devices: dict[str, Device], routes: list[Route]) -> str:
    """The device with our LAN address. A mirror port has none, or only IPv6 ones from mirrored adverts."""
    if any(each.version == 4 and not each.is_link_local for each in devices[interface].addresses):
        return interface
    return _likely_lan(devices, routes) or interface


def _stays_inside(address: Address, home: tuple[Network, ...]) -> bool:
    if address.version == 6:
        return address in _UNIQUE_LOCAL
    return not address.is_loopback and (not address.is_global or any(address in network for network in home))


def _resolvers() -> set[Address]:
    text = "\n".join(map(kernel.read_text, RESOLVER_FILES))
    return addresses_in(re.findall(r"^\s*nameserver\s+(\S+)", text, re.MULTILINE))
