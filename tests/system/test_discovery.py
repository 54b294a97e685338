import pytest

from lanwarden.config import Config
from lanwarden.config_values import Listen
from lanwarden.errors import UserError
from lanwarden.system.discovery import discover

pytestmark = pytest.mark.lab


def facts_of(host, **options):
    return host.call(lambda: discover(Config(**options)))


def dashboard(facts):
    return {listen.address for listen in facts.dashboard(Listen("", 80))}


def test_a_router_finds_its_lan_and_keeps_the_dashboard_off_the_wan(lab):
    router, upstream = lab.router, lab.outside_host("upstream")
    router.ip(f"route add default via {upstream.ipv4}", "address add 2001:db8:77::1/64 dev br-lan")
    facts = facts_of(router)
    assert facts.interface == "br-lan" and facts.is_router and router.mac in facts.router_macs
    assert set(map(str, facts.home)) == {"192.168.77.0/24", "fd77::/64", "2001:db8:77::/64"}
    assert set(map(str, facts.protected)) >= {router.ipv4, "203.0.113.1", upstream.ipv4}
    assert dashboard(facts) == {router.ipv4, router.ipv6, "127.0.0.1"}
    assert dashboard(facts_of(router, interface="br-wan")) == {"127.0.0.1"}
    assert facts_of(router) == facts

    router.ip("link set br-lan down", "link set br-lan name inside up", "address add 10.1.0.1/16 dev inside")
    changed = facts_of(router)
    assert changed.interface == "inside" and "10.1.0.0/16" in map(str, changed.home)

    router.ip("link add other up type bridge", "address add 10.2.0.1/16 dev other")
    with pytest.raises(UserError, match=r"Cannot tell which device is the LAN; .*inside"):
        facts_of(router)


def test_a_sensor_on_a_mirror_port_knows_its_gateway(lab):
    sensor = lab.lan_host("sensor")
    sensor.ip("link add mirror up type veth peer name cable", "address add fd77::99/64 dev mirror noprefixroute")
    with pytest.raises(ConnectionRefusedError):
        sensor.connect(lab.router.ipv4, 9)
    facts = facts_of(sensor, interface="mirror")
    assert set(map(str, facts.home)) == {"192.168.77.0/24", "fd77::/64"} and not facts.is_router
    assert set(map(str, facts.gateways)) == {lab.router.ipv4, lab.router.ipv6} and lab.router.mac in facts.router_macs
    assert dashboard(facts) == {sensor.ipv4, sensor.ipv6, "127.0.0.1"}
    with pytest.raises(UserError, match=r"no network device 'eth9'; .* lo, eth0"):
        facts_of(sensor, interface="eth9")
