"""A sensor beside the router, fed by a mirror, gets an attacker blocked on the router."""

import json
from contextlib import closing

import pytest

from lanwarden.config import save_config
from tests.defend.firewall_lab import home_network, is_cut, mirror, reaches
from tests.defend.rpcd_stand_in import Agent, Rpcd
from tests.support import need, wait_until

pytestmark = pytest.mark.lab


def test_a_scanner_seen_on_a_mirror_is_blocked_on_the_router(tmp_path):
    need("tc", "nmap", "curl")
    with home_network() as home:
        router, laptop, sensor = home.router, home.laptop, home.lab.lan_host("sensor")
        router.ip(f"link add copies up type veth peer name mirror netns {sensor.pid}")
        sensor.ip("link set mirror up")
        mirror(router, laptop, "copies", "ingress", "egress")
        agent = Agent(router, tmp_path / "agent")
        save_config(tmp_path / "config", agent.options() | {"interface": "mirror", "state_dir": "/run/state"})
        lanwarden = ("lanwarden", "--config", tmp_path / "config")

        with closing(router.call(lambda: Rpcd(agent))):
            sensor.spawn(*lanwarden, "run", stderr=None)
            wait_until(lambda: sensor.run(*lanwarden, "status", check=False).returncode == 0, 60, "protection")
            scan = laptop.spawn("nmap", "-n", "-Pn", "-p", "1-2000", "--max-rate", 500, home.nas.ipv4, seconds=20)
            blocked = wait_until(lambda: sensor.run(*lanwarden, "blocked", "--json").stdout, 30, "the block")
            scan.kill()
            assert json.loads(blocked)["source"] == laptop.ipv4
            wait_until(lambda: laptop.mac in router.run("nft", "list", "ruleset").stdout, what="the router")

            assert is_cut(laptop, home.nas.ipv4) and is_cut(laptop, home.website.ipv4)
            assert reaches(home.nas, home.website.ipv4)
            assert sensor.run("nft", "list", "ruleset").stdout == ""
            laptop.run("curl", "--silent", "--fail", "--max-time", 20, f"http://{sensor.ipv4}:8420/")

            sensor.run(*lanwarden, "unblock", laptop.ipv4)
            assert reaches(laptop, home.nas.ipv4) and reaches(laptop, home.website.ipv4)
