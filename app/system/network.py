"""What the system, never a packet, says about the network. `discovery.discover(config)` finds it."""

from dataclasses import dataclass
from typing import NamedTuple

from lanwarden.config_values import Address, Listen, Network


class Lease(NamedTuple):
    address: Address
    mac: str | None  # a DHCPv6 lease may not tell
    name: str | None  # chosen by the device: hostile text


@dataclass(frozen=True)
class NetworkFacts:
    """Equal facts mean that nothing changed."""

    interface: str = ""  # to capture on
    lan_device: str = ""  # on the machine that blocks
    home: tuple[Network, ...] = ()  # the config's, or else the LAN's prefixes
    own_addresses: frozenset[Address] = frozenset()  # of this machine, on every device
    lan_addresses: tuple[Address, ...] = ()  # those of them that only the LAN can reach
    gateways: frozenset[Address] = frozenset()  # next hops, and every address of a remote router
    resolvers: frozenset[Address] = frozenset()
    router_macs: frozenset[str] = frozenset()  # of this machine, a remote router and the gateways
    leases: tuple[Lease, ...] = ()
    is_router: bool = False  # this machine forwards the LAN's traffic

    @property
    def protected(self) -> frozenset[Address]:
        return self.own_addresses | self.gateways | self.resolvers

    def dashboard(self, listen: Listen) -> tuple[Listen, ...]:
        """Where the dashboard listens: on the address given, or else on the LAN addresses and loopback."""
        if listen.address:
            return (listen,)
        return tuple(Listen(str(address), listen.port) for address in (*self.lan_addresses, "127.0.0.1"))
