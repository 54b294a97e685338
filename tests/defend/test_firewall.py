"""Every measure, with real packets through a router that has a firewall of its own."""

import os
import shutil
import socket
import struct
import time
from contextlib import closing, suppress
from dataclasses import replace
from ipaddress import ip_address

import pytest

from lanwarden.config import Config
from lanwarden.defend import firewall_sync
from lanwarden.defend.firewall_keeper import open_firewall
from lanwarden.defend.measure import Measure
from lanwarden.system.discovery import discover
from lanwarden.system.network import Lease
from tests.defend.firewall_lab import (
    DASHBOARD,
    ECHO,
    OTHER_ECHO,
    PATIENCE,
    PUBLIC,
    SILENCE,
    echoes,
    enforce,
    home_network,
    is_cut,
    reaches,
    tracked,
)
from tests.support import wait_until

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def home():
    with home_network() as network:
        yield network


def start_firewall(home):
    firewall = home.router.call(lambda: open_firewall(Config()))
    facts = home.router.call(lambda: discover(Config()))
    leases = tuple(Lease(ip_address(host.ipv4), host.mac, host.name) for host in (home.laptop, home.nas))
    firewall.set_network(replace(facts, leases=leases), home.dashboard)
    return firewall


@pytest.fixture
def firewall(home):
    with closing(start_firewall(home)) as firewall:
        assert enforce(firewall).bridged
        yield firewall


@pytest.fixture
def wrap_nft(tmp_path, monkeypatch):
    """Put a line of shell in front of the real nft."""
    real = shutil.which("nft")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def wrap(line):
        draft = tmp_path / "draft"
        draft.write_text(f'#!/bin/sh\nscript=$(cat)\n{line}\nprintf "%s\\n" "$script" | {real} "$@"\n')
        draft.chmod(0o755)
        draft.replace(tmp_path / "nft")

    return wrap


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("by_mac", [False, True])
def test_a_blocked_device_loses_everything_but_the_dashboard(home, firewall, version, by_mac):
    laptop = home.laptop
    targets = [host.address(version) for host in (home.nas, home.website, home.router)]
    measure = Measure.mac(laptop.mac) if by_mac else Measure.address(laptop.address(version))
    connections = [laptop.connect(target, ECHO) for target in targets]
    with home.nas.connect(home.website.address(version), ECHO) as bystander:
        assert enforce(firewall, measure).applied == {measure}
        for connection in connections:
            with connection:
                assert not echoes(connection, SILENCE)
        assert echoes(bystander)
    assert all(is_cut(laptop, target) for target in targets)
    assert is_cut(home.nas, laptop.address(version))
    for host in (laptop, home.router):
        host.ip("neigh flush all")
    assert reaches(laptop, home.router.address(version), DASHBOARD)
    enforce(firewall, Measure.address("192.0.2.1"))
    assert all(reaches(laptop, target) for target in targets)
    enforce(firewall)
    assert "lanwarden" not in home.router.run("nft", "list", "tables").stdout


def test_a_new_address_is_no_escape_from_a_mac_block(home, firewall):
    home.lab.add_addresses(home.laptop, "192.168.77.200")
    assert reaches(home.laptop, home.nas.ipv4, source="192.168.77.200")
    enforce(firewall, Measure.mac(home.laptop.mac), Measure.address(home.laptop.ipv4))
    assert is_cut(home.laptop, home.nas.ipv4, source="192.168.77.200")
    assert reaches(home.laptop, home.router.ipv4, DASHBOARD, source="192.168.77.200")


def udp(host, port):
    endpoint = host.call(lambda: socket.socket(type=socket.SOCK_DGRAM))
    endpoint.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    endpoint.bind(("", port))
    endpoint.settimeout(PATIENCE)
    return endpoint


def test_a_blocked_device_is_a_dhcp_client_and_no_more(home, firewall):
    enforce(firewall, Measure.mac(home.laptop.mac), Measure.address(home.laptop.ipv4))
    with udp(home.laptop, 68) as client, udp(home.router, 67) as server, udp(home.website, 67) as victim:
        for destination in ("255.255.255.255", home.router.ipv4):
            client.sendto(b"request", (destination, 67))
            server.sendto(b"answer", server.recvfrom(10)[1])
            assert client.recv(10) == b"answer"
        client.sendto(b"flood", (home.website.ipv4, 67))
        victim.settimeout(SILENCE)
        with pytest.raises(TimeoutError):
            victim.recv(10)


def test_masqueraded_and_forwarded_connections_are_cut_and_forgotten(home, firewall):
    for blocked in (home.nas, home.stranger):
        with home.stranger.connect(PUBLIC, ECHO) as inward, home.nas.connect(home.stranger.ipv4, ECHO) as outward:
            assert echoes(inward) and echoes(outward) and tracked(home, blocked.ipv4)
            enforce(firewall, Measure.address(blocked.ipv4))
            assert not tracked(home, blocked.ipv4)
            assert not echoes(inward, SILENCE) and not echoes(outward, SILENCE)
            enforce(firewall)


def test_a_prefix_covers_its_64_and_no_other(home, firewall):
    inside, beside = "2001:db8:5:1::77", "2001:db8:5:2::77"
    host = home.lab.outside_host("network")
    home.lab.add_addresses(host, inside, beside)
    assert reaches(host, home.nas.ipv6, source=inside)
    enforce(firewall, Measure.prefix("2001:db8:5:1::1"))
    assert not tracked(home, inside)
    assert is_cut(host, home.nas.ipv6, source=inside) and is_cut(home.nas, inside)
    assert reaches(host, home.nas.ipv6, source=beside)


@pytest.mark.parametrize("version", [4, 6])
def test_an_inbound_limit_stops_only_new_inbound_connections(home, firewall, version):
    source, target = home.website.address(version), PUBLIC if version == 4 else home.nas.ipv6
    with home.website.connect(target, ECHO) as established:
        enforce(firewall, Measure.inbound(source))
        assert echoes(established)
    assert is_cut(home.website, target)
    assert reaches(home.laptop, source) and reaches(home.stranger, target)


def connections_made(host, port, attempts=100):
    def attempt():
        clients = [socket.socket() for _ in range(attempts)]
        for client in clients:
            client.setblocking(False)
            client.connect_ex((PUBLIC, port))
        made = 0
        for client in clients:
            with client, suppress(OSError):
                made += bool(client.getpeername())
        return made

    return host.call(attempt)


def test_a_flood_limit_thins_one_port_and_leaves_the_target_alone(home, firewall):
    measure = Measure.flood(home.nas.ipv4, socket.IPPROTO_TCP, ECHO)
    enforce(firewall, measure)
    made = connections_made(home.stranger, ECHO)
    assert 15 <= made <= 60
    assert connections_made(home.stranger, OTHER_ECHO) > 90
    assert reaches(home.nas, home.website.ipv4) and reaches(home.laptop, home.nas.ipv4)
    assert wait_until(lambda: firewall.state().dropped.get(measure)) == pytest.approx(100 - made, abs=5)
    assert reaches(home.website, PUBLIC)
    enforce(firewall, Measure.flood(home.nas.ipv4, socket.IPPROTO_TCP))
    assert connections_made(home.stranger, OTHER_ECHO) <= 60


@pytest.mark.parametrize("version", [4, 6])
def test_a_pair_is_cut_both_ways_and_nothing_else(home, firewall, version):
    laptop, nas, website, stranger = (h.address(version) for h in (home.laptop, home.nas, home.website, home.stranger))
    with home.laptop.connect(stranger, ECHO) as beacon:
        assert not enforce(firewall, Measure.pair(laptop, stranger), Measure.pair(laptop, nas)).failed
        assert f"src={laptop} dst={stranger} " not in home.router.run("conntrack", "-L").stdout
        assert not echoes(beacon, SILENCE)
    assert is_cut(home.laptop, nas) and is_cut(home.nas, laptop)
    assert reaches(home.laptop, website) and reaches(home.nas, stranger)


def poisons(home, victim, claimed):
    """Whether the laptop can make a victim that knows an address take the laptop's MAC for it."""
    laptop = home.laptop
    mac, victim_mac = (bytes.fromhex(host.mac.replace(":", "")) for host in (laptop, victim))
    device = "br-lan" if victim is home.router else "eth0"
    victim.ip(f"neigh replace {claimed} lladdr 02:00:00:00:00:99 nud stale dev {device}")
    if ":" in claimed:
        with laptop.call(lambda: socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6)) as sender:
            sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_UNICAST_HOPS, 255)
            advert = struct.pack("!BxxxBxxx16sBB6s", 136, 0xA0, ip_address(claimed).packed, 2, 1, mac)
            sender.sendto(advert, (victim.ipv6, 0))
    else:
        with laptop.call(lambda: socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)) as sender:
            ends = mac, socket.inet_aton(claimed), victim_mac, socket.inet_aton(victim.ipv4)
            sender.sendto(struct.pack("!HHBBH6s4s6s4s", 1, 0x800, 6, 4, 1, *ends), ("eth0", 0x806, 0, 0, victim_mac))
    time.sleep(0.05)
    poisoned = laptop.mac in victim.run("ip", "neigh", "show", claimed).stdout
    victim.ip("neigh flush all")
    return poisoned


def can_poison(home, *claim):
    """The address's real holder may correct the victim before we look."""
    return wait_until(lambda: poisons(home, *claim))


def test_forged_arp_is_dropped_and_the_spoofer_stays_online(home, firewall):
    assert can_poison(home, home.nas, home.router.ipv4) and can_poison(home, home.router, home.nas.ipv4)
    enforce(firewall, Measure.arp(home.laptop.mac, home.router.ipv4), Measure.arp(home.laptop.mac, home.nas.ipv4))
    assert not poisons(home, home.nas, home.router.ipv4) and not poisons(home, home.router, home.nas.ipv4)
    assert reaches(home.laptop, home.website.ipv4)


def test_a_blocked_device_cannot_claim_the_addresses_of_others(home, firewall):
    claims = [(home.nas, home.router.ipv4), (home.nas, home.router.ipv6), (home.router, home.nas.ipv4)]
    assert all(can_poison(home, *claim) for claim in claims)
    enforce(firewall, Measure.mac(home.laptop.mac))
    assert not any(poisons(home, *claim) for claim in claims)
    assert can_poison(home, home.nas, home.laptop.ipv4) and can_poison(home, home.nas, home.laptop.ipv6)


@pytest.mark.parametrize(
    "loss",
    ["flush ruleset", "delete table bridge lanwarden", "flush table inet lanwarden", "flush set bridge lanwarden mac"],
)
def test_blocks_return_after_a_loss(home, firewall, loss):
    def ours():
        listings = (
            home.router.run("nft", "-s", "list", "table", f, "lanwarden", check=False) for f in ("inet", "bridge")
        )
        return [(each.stdout.count(home.laptop.mac), each.stdout.count("drop")) for each in listings]

    enforce(firewall, Measure.mac(home.laptop.mac))
    before, theirs = ours(), home.router.run("nft", "list", "table", "inet", "fw4").stdout
    home.router.run("nft", loss)
    wait_until(lambda: ours() == before, seconds=5)
    assert is_cut(home.laptop, home.nas.ipv4)
    if loss == "flush ruleset":
        home.router.run("nft", "-f", "-", input=theirs)


def test_blocks_outlive_the_sensor_and_expire_by_themselves(home):
    with closing(start_firewall(home)) as firewall:
        enforce(firewall, Measure.address(home.laptop.ipv4), seconds=3)
    with closing(start_firewall(home)) as undecided:
        assert undecided.settle(10) and is_cut(home.laptop, home.nas.ipv4)
    wait_until(lambda: not is_cut(home.laptop, home.nas.ipv4), seconds=10)


def test_a_failed_block_is_shown_and_retried(home, firewall, wrap_nft):
    measure = Measure.address(home.laptop.ipv4)
    wrap_nft("echo 'Error: Could not process rule: Cannot allocate memory' >&2; exit 1")
    state = enforce(firewall, measure)
    assert not state.applied and "Cannot allocate memory" in state.failed[measure] == state.error
    wrap_nft("")
    wait_until(lambda: firewall.state().applied == {measure})
    assert firewall.state().error is None and is_cut(home.laptop, home.nas.ipv4)


def test_without_the_bridge_family_routed_traffic_is_still_blocked(home, wrap_nft, monkeypatch):
    monkeypatch.setattr(firewall_sync, "BRIDGE_RETRY_SECONDS", 0.5)
    home.router.run("nft", "table bridge lanwarden; delete table bridge lanwarden")
    wrap_nft('case "$script $*" in *"bridge lanwarden"*) echo "Error: Operation not supported" >&2; exit 1;; esac')
    mac, arp = Measure.mac(home.laptop.mac), Measure.arp(home.laptop.mac, home.router.ipv4)
    with closing(start_firewall(home)) as firewall:
        state = enforce(firewall, mac, arp)
        assert state.applied == {mac} and "kmod-nft-bridge" in state.failed[arp]
        assert state.warnings == (state.failed[arp],) and not state.bridged and not state.error
        assert is_cut(home.laptop, home.website.ipv4) and is_cut(home.laptop, home.website.ipv6)
        assert reaches(home.laptop, home.nas.ipv4)
        wrap_nft("")
        wait_until(lambda: firewall.state().applied == {mac, arp})
        assert is_cut(home.laptop, home.nas.ipv4)


def test_infrastructure_is_refused(home, firewall):
    router = home.router
    measures = [Measure.address(router.ipv4), Measure.address(PUBLIC), Measure.prefix(home.nas.ipv6)]
    measures += [Measure.mac(router.mac), Measure.pair(home.nas.ipv4, router.ipv4), Measure.address("224.0.0.251")]
    state = enforce(firewall, *measures, Measure.mac("ff:ff:ff:ff:ff:ff"))
    assert not state.applied and len(state.failed) == 7 and not state.error
    assert reaches(home.nas, router.ipv4) and reaches(home.nas, home.website.ipv6)


def test_ten_thousand_blocks_keep_their_own_counters(home, firewall):
    theirs = home.router.run("nft", "-s", "list", "table", "inet", "fw4").stdout
    measure = Measure.address(home.stranger.ipv4)
    idle = [Measure.address(ip_address("198.18.0.0") + number) for number in range(10_000)]
    assert len(enforce(firewall, measure, *idle).applied) == 10_001
    with udp(home.stranger, 0) as sender:
        for _ in range(7):
            sender.sendto(b"", (PUBLIC, ECHO))
    dropped = wait_until(lambda: firewall.state().dropped, seconds=60)
    assert dropped.keys() == {measure} and dropped[measure] >= 7
    assert reaches(home.website, PUBLIC)
    assert home.router.run("nft", "-s", "list", "table", "inet", "fw4").stdout == theirs
