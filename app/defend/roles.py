"""Who is at home and who is never blocked. It comes from the config, the system and the owner, never from packets."""

from collections.abc import Iterable
from ipaddress import ip_network

from lanwarden.config import Config
from lanwarden.config_values import Address, Network, network_or_mac
from lanwarden.defend.exceptions import Allowed
from lanwarden.system.network import NetworkFacts

LINK_LOCAL = tuple(map(ip_network, ("169.254.0.0/16", "fe80::/10")))
PRIVATE = tuple(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")))
INFRASTRUCTURE, ALLOWED = "part of the network's infrastructure", "on the allowlist"


class Roles:
    """`facts` is None for a capture file, which comes from a network that we know nothing about."""

    def __init__(self, config: Config, facts: NetworkFacts | None, allowlist: Iterable[Allowed] = ()) -> None:
        self.live = facts is not None
        self.facts = facts = facts or NetworkFacts()
        self.home = (*(config.home or facts.home or PRIVATE), *LINK_LOCAL)
        self.leases = {lease.address: lease.mac for lease in facts.leases if lease.mac}
        self.leased: dict[str, list[Address]] = {}
        for address, mac in self.leases.items():
            self.leased.setdefault(mac, []).append(address)

        allowed = [network_or_mac(text) for each in allowlist for text in (each.entry, each.mac) if text]
        entries: dict[Network | str, str] = dict.fromkeys((*config.allow, *allowed), ALLOWED)
        system = (*map(ip_network, facts.protected), *facts.router_macs)
        entries |= dict.fromkeys((*config.infrastructure, *system), INFRASTRUCTURE)
        self._networks = {entry: role for entry, role in entries.items() if not isinstance(entry, str)}
        self._single: dict[Address | str, str] = {
            entry if isinstance(entry, str) else entry[0]: role
            for entry, role in entries.items()
            if isinstance(entry, str) or entry.num_addresses == 1
        }
        self._prefixes = {network: role for network, role in self._networks.items() if network.num_addresses > 1}

    def is_home(self, address: Address) -> bool:
        return any(address in network for network in self.home)

    def is_router(self, mac: str) -> bool:
        return mac in self.facts.router_macs

    def protection(self, subject: Address | str) -> str | None:
        """Why an address or a MAC may not be blocked, to follow "is"."""
        if subject in self._single or isinstance(subject, str):
            return self._single.get(subject)
        if subject.is_multicast or subject.is_unspecified or str(subject) == "255.255.255.255":
            return "no single host"
        return next((role for network, role in self._prefixes.items() if subject in network), None)

    def guards_part_of(self, prefix: Network) -> bool:
        return any(network.overlaps(prefix) for network in (*self._networks, *self.home))
