"""A sealed network: a router, LAN devices and outside hosts, with no link or route to anything else.

with Lab() as lab:
    laptop, server = lab.lan_host("laptop"), lab.outside_host("server")
    server.spawn("iperf3", "--server")
    server.wait_for_port(5201)
    laptop.run("iperf3", "--client", server.ipv6, "--time", 1)
    lab.router.run("nft", "list", "ruleset").stdout
"""

import contextlib
import secrets
import subprocess
import threading
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Self

from lab.host import PATH, Host

BRIDGE = "br-lan"
UPLINK = "br-wan"
OUTSIDE = (IPv4Network("203.0.113.0/24"), IPv6Network("2001:db8:ffff::/64"))
FIRST_HOST = 10

# Collects namespace names until an empty line, its owner's death or the time limit; then empties and deletes them.
JANITOR = """
for name in $(timeout "$1" sed -u '/^$/q'); do
    for attempt in $(seq 50); do
        pids=$(ip netns pids "$name")
        [ -n "$pids" ] || break
        kill -KILL $pids
    done
    ip netns delete "$name"
done
"""


class Lab:
    """The router forwards both ways without NAT or a firewall. Everything ends after `seconds`, whatever happens.

    Each host's interface is `eth0`; its port on the router's bridge has the host's name.
    """

    router: Host

    def __init__(self, seconds: float = 600, lan: str = "192.168.77.0/24", lan6: str = "fd77::/64") -> None:
        self.name = f"lanwarden-{secrets.token_hex(4)}"
        self.lan = (IPv4Network(lan), IPv6Network(lan6))
        self.hosts: list[Host] = []
        self.closed = threading.Event()
        self._seconds = seconds
        self._numbering = threading.Lock()
        self._members: dict[str, list[Host]] = {BRIDGE: [], UPLINK: []}

    def __enter__(self) -> Self:
        self._janitor = subprocess.Popen(
            ["sh", "-c", JANITOR, "janitor", str(self._seconds)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PATH": PATH},
            bufsize=0,
            start_new_session=True,
        )
        self._expiry = threading.Timer(self._seconds, self.closed.set)
        self._expiry.daemon = True
        self._expiry.start()
        try:
            self._build_router()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.closed.set()
        self._expiry.cancel()
        self._janitor.communicate(b"\n")
        for host in self.hosts:
            host.reap()

    def lan_host(self, name: str, number: int | None = None, mac: str | None = None) -> Host:
        """A device on the LAN bridge. `number` is the last part of its addresses; by default 10, 11 and so on."""
        return self._attach(name, BRIDGE, self.lan, number, mac)

    def outside_host(self, name: str, number: int | None = None) -> Host:
        return self._attach(name, UPLINK, OUTSIDE, number, None)

    def is_outside(self, host: Host) -> bool:
        return host in self._members[UPLINK]

    def add_addresses(self, host: Host, *addresses: str) -> None:
        """Give a host more addresses, or whole prefixes such as `198.18.0.0/16`, and route them to it."""
        segment = OUTSIDE if self.is_outside(host) else self.lan
        held, routed = [], []
        for text in addresses:
            network = ip_network(text)
            link = segment[network.version == 6]
            on_link = network.overlaps(link)
            if network.num_addresses > 1:
                held.append(f"route add local {network} dev lo")
            else:
                held.append(f"address add {text}/{link.prefixlen if on_link else network.prefixlen} dev eth0")
            if not on_link:
                routed.append(f"route replace {network} via {host.address(network.version)}")
        host.ip(*held)
        if routed:
            self.router.ip(*routed)

    def _new_host(self, name: str, networks: tuple[IPv4Network, IPv6Network], number: int, mac: str | None) -> Host:
        namespace = f"{self.name}-{name}"
        assert self._janitor.stdin
        self._janitor.stdin.write(f"{namespace}\n".encode())
        ipv4, ipv6 = (str(network[number]) for network in networks)
        host = Host(name, namespace, ipv4, ipv6, mac or "02:" + secrets.token_bytes(5).hex(":"), self.closed)
        self.hosts.append(host)
        return host

    def _build_router(self) -> None:
        router = self.router = self._new_host("router", self.lan, 1, None)
        router.ip(
            "link set lo up",
            f"link add {BRIDGE} address {router.mac} up type bridge mcast_snooping 0",
            f"link add {UPLINK} address 02:00:00:00:ff:01 up type bridge mcast_snooping 0",
            *(f"address add {network[1]}/{network.prefixlen} dev {BRIDGE}" for network in self.lan),
            *(f"address add {network[1]}/{network.prefixlen} dev {UPLINK}" for network in OUTSIDE),
        )
        _keep_frames_wire_sized(router, BRIDGE)
        router.sysctl("ipv4/ip_forward", 1)
        router.sysctl("ipv6/conf/all/forwarding", 1)
        # As on OpenWrt. Left on, an inet rule would stop bridged traffic here that it misses on a router.
        for tables in ("arptables", "iptables", "ip6tables"):
            with contextlib.suppress(FileNotFoundError):
                router.sysctl(f"bridge/bridge-nf-call-{tables}", 0)

    def _attach(
        self, name: str, bridge: str, networks: tuple[IPv4Network, IPv6Network], number: int | None, mac: str | None
    ) -> Host:
        members = self._members[bridge]
        with self._numbering:
            if number is None:
                taken = {ip_address(member.ipv4) for member in members}
                number = next(n for n in range(FIRST_HOST, networks[0].num_addresses) if networks[0][n] not in taken)
            host = self._new_host(name, networks, number, mac)
            members.append(host)
        self.router.ip(
            f"link add name {name} type veth peer name eth0 address {host.mac} netns {host.pid}",
            f"link set dev {name} addrgenmode none",
            f"link set dev {name} master {bridge} up",
        )
        host.ip(
            "link set lo up",
            "link set eth0 up",
            *(f"address add {network[number]}/{network.prefixlen} dev eth0" for network in networks),
            *(f"route add default via {network[1]}" for network in networks),
        )
        _keep_frames_wire_sized(host, "eth0")
        _wait_for_carrier(self.router, name, bridge)
        return host


def _keep_frames_wire_sized(host: Host, interface: str) -> None:
    host.run("ethtool", "--offload", interface, "tx", "off", "tso", "off", "gso", "off", "gro", "off")


def _wait_for_carrier(router: Host, port: str, bridge: str) -> None:
    """The kernel reports a new carrier up to a second late, and until then the bridge drops the port's frames."""
    for interface in (port, bridge):
        state = router.path(f"/sys/class/net/{interface}/operstate")
        while state.read_text() != "up\n" and not router.closed.wait(0.01):
            router.ip(f"link show dev {interface}")
