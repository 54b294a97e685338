"""A sensor on the LAN drives the router's real agent."""

import time
from contextlib import closing
from ipaddress import ip_address, ip_network

import pytest

from lanwarden.config import Config, with_options
from lanwarden.defend.firewall_keeper import open_firewall
from lanwarden.defend.measure import Measure
from lanwarden.system.discovery import discover
from lanwarden.system.network import Lease
from tests.defend.firewall_lab import ECHO, PUBLIC, SILENCE, echoes, enforce, home_network, is_cut, reaches, tracked
from tests.defend.rpcd_stand_in import Agent, Rpcd
from tests.support import wait_until

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with home_network() as network:
        network.sensor, network.second = network.lab.lan_host("sensor"), network.lab.lan_host("second")
        network.agent = Agent(network.router, tmp_path_factory.mktemp("agent"))
        yield network


@pytest.fixture
def rpcd(home):
    with closing(home.router.call(lambda: Rpcd(home.agent))) as server:
        yield server
    home.agent.run("usr/sbin/lanwarden-agent", "clear")


def connect(home, sensor=None, **options):
    config = with_options(Config(), home.agent.options() | options)
    return closing((sensor or home.sensor).call(lambda: open_firewall(config)))


def test_every_kind_of_measure_is_applied_counted_and_lifted(home, rpcd):
    laptop, nas, stranger = home.laptop, home.nas, home.stranger
    measures = {Measure.mac(laptop.mac), Measure.arp(laptop.mac, home.router.ipv4), Measure.prefix("2001:db8:5::")}
    for version in (4, 6):
        source, target = stranger.address(version), nas.address(version)
        measures |= {Measure.address(source), Measure.inbound(source), Measure.pair(target, source)}
        measures |= {Measure.flood(target, 1), Measure.flood(target, 17, 53)}
    with connect(home) as firewall, stranger.connect(PUBLIC, ECHO) as forwarded, nas.connect(stranger.ipv6, ECHO):
        firewall.set_network(home.router.call(lambda: discover(Config())), home.dashboard)
        state = enforce(firewall, *measures)
        assert state.applied == measures and state.bridged and not state.warnings
        assert not tracked(home, stranger.ipv4) and not tracked(home, stranger.ipv6)
        assert not echoes(forwarded, SILENCE) and is_cut(laptop, nas.ipv4)
        assert reaches(laptop, *home.dashboard[0]) and reaches(nas, home.website.ipv4)
        wait_until(lambda: firewall.state().dropped.get(Measure.mac(laptop.mac)))
        assert len(home.agent.call("list", sensor=home.sensor.mac.replace(":", ""))["elements"]) == len(measures)
        enforce(firewall, Measure.address("192.0.2.1"))
        assert reaches(laptop, nas.ipv4) and reaches(stranger, PUBLIC)


def test_the_router_describes_its_network(home, rpcd):
    home.router.path("/etc/config").mkdir(exist_ok=True)
    dhcp = "config dnsmasq\n option leasefile '/run/leases'\nconfig dhcp lan\n list dhcp_option '6,192.168.77.2'\n"
    home.router.path("/etc/config/dhcp").write_text(dhcp)
    home.router.path("/run/leases").write_text(f'0 {home.nas.mac} {home.nas.ipv4} "n\\a\x1bs$(x) *\n')
    with connect(home) as firewall:
        state = enforce(firewall, Measure.address("192.168.77.2"))
    facts = home.sensor.call(lambda: discover(Config(), state.router))
    assert (facts.interface, facts.lan_device) == ("eth0", "br-lan")
    assert facts.home == (ip_network("192.168.77.0/24"), ip_network("fd77::/64"))
    assert facts.protected >= set(map(ip_address, (PUBLIC, home.router.ipv6, "192.168.77.2", "203.0.113.53")))
    assert home.router.mac in facts.router_macs
    assert facts.leases == (Lease(ip_address(home.nas.ipv4), home.nas.mac, '"n\\as$(x)'),)
    assert state.failed and not state.applied


def test_one_sensor_cannot_lift_the_block_of_another(home, rpcd):
    measure = Measure.address(home.laptop.ipv4)
    with connect(home) as first, connect(home, home.second) as second:
        enforce(first, measure)
        enforce(second, measure)
        enforce(second)
        assert is_cut(home.laptop, home.nas.ipv4)
        enforce(first)
        assert reaches(home.laptop, home.nas.ipv4)


def test_blocks_return_after_a_reboot(home, rpcd):
    with connect(home) as firewall:
        enforce(firewall, Measure.address(home.laptop.ipv4))
        rpcd.sessions.clear()
        home.agent.run("usr/sbin/lanwarden-agent", "clear")
        wait_until(lambda: is_cut(home.laptop, home.nas.ipv4), seconds=10)
        assert firewall.state().error is None


def test_an_unreachable_router_is_shown_and_retried(home):
    measure = Measure.address(home.laptop.ipv4)
    with connect(home) as firewall:
        assert "cannot be reached" in enforce(firewall, measure).failed[measure]
        with closing(home.router.call(lambda: Rpcd(home.agent))):
            wait_until(lambda: firewall.state().applied)
            assert is_cut(home.laptop, home.nas.ipv4)
            enforce(firewall)


def test_a_router_that_hangs_holds_up_no_caller(home, rpcd):
    measure = Measure.address(home.laptop.ipv4)
    rpcd.awake.clear()
    with connect(home) as firewall:
        wait_until(lambda: rpcd.requests)
        firewall.enforce({measure: time.monotonic() + 60})
        assert not firewall.state().applied and not firewall.settle(0.05)
        rpcd.awake.set()
        wait_until(lambda: firewall.state().applied)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"router_password": "wrong-secret"}, "rejected router_user or router_password"),
        ({"router_fingerprint": "ab" * 32}, "does not match router_fingerprint"),
        ({"router_fingerprint": ""}, "does not match router_fingerprint"),
        ({"router": "192.168.77.1:8443/elsewhere"}, "install uhttpd-mod-ubus"),
        ({}, "install the lanwarden-agent package"),
    ],
)
def test_a_wrong_set_up_names_its_fix(home, rpcd, options, cause):
    rpcd.installed = bool(options)
    with connect(home, **options) as firewall:
        state = enforce(firewall, Measure.address(home.laptop.ipv4))
    assert cause in state.error and "wrong-secret" not in state.error and state.failed
    assert bool(rpcd.requests) == ("router_fingerprint" not in options)


def test_a_full_router_keeps_blocks_before_limits(home, rpcd):
    far = ip_address("2001:db8:1111:2222:3333:4444:5555:6666")
    limits = [Measure.pair(far + number, far - 1) for number in range(2_000)]
    block = Measure.address(home.laptop.ipv4)
    with connect(home) as firewall:
        state = enforce(firewall, *limits, block)
        assert block in state.applied and list(state.failed.values()) == ["The firewall is full at 2,000 measures."]
        assert is_cut(home.laptop, home.nas.ipv4)
        assert wait_until(lambda: firewall.state().dropped, seconds=60).keys() == {block}
