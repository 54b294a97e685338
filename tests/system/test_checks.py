import time
from dataclasses import replace

import pytest

from lanwarden.config import Config
from lanwarden.defend.firewall import FirewallState
from lanwarden.defend.firewall_sync import NO_BRIDGE
from lanwarden.defend.measure import Measure
from lanwarden.system import checks
from lanwarden.system.checks import Traffic
from lanwarden.system.network import NetworkFacts

ROUTER = NetworkFacts(interface="lan-test", is_router=True)
HEALTHY = {"facts": ROUTER, "config": Config(), "firewall": FirewallState(), "traffic": Traffic(60, 1000, 20, 0.1)}


@pytest.fixture(autouse=True)
def firewall_config(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "FIREWALL_CONFIG", tmp_path / "firewall")
    return checks.FIREWALL_CONFIG


def complaints(**changes):
    found = [check for check in checks.health(**HEALTHY | changes) if check.level != "ok"]
    assert all(check.fix for check in found)
    return {check.name: check.level for check in found}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"traffic": Traffic(60, 0, 0, None)}, {"packets": "warning"}),
        ({"traffic": Traffic(60, 30, 30, None)}, {}),
        ({"traffic": Traffic(60, 1000, 900, 0.9)}, {"decoding": "warning", "directions": "warning"}),
        ({"firewall": FirewallState(error="nft failed; mend it.")}, {"firewall": "problem"}),
        ({"firewall": FirewallState(warnings=(NO_BRIDGE,))}, {"firewall": "warning"}),
        ({"firewall": FirewallState(failed={Measure.address("192.0.2.1"): "No."})}, {"firewall": "warning"}),
        ({"facts": replace(ROUTER, is_router=False)}, {"placement": "problem"}),
        ({"facts": replace(ROUTER, is_router=False), "config": Config(router="https://192.0.2.1")}, {}),
        ({"config": Config(database_mb=1 << 40)}, {"disk": "warning"}),
    ],
)
def test_each_fault_is_named_with_a_fix(changes, expected):
    assert complaints(**changes) == expected


def test_only_hardware_offloading_hides_traffic(firewall_config):
    firewall_config.write_text("config defaults\noption flow_offloading 1\n")
    assert complaints() == {}
    firewall_config.write_text("config defaults\noption flow_offloading 1\noption flow_offloading_hw yes\n")
    assert complaints() == {"offloading": "warning"}


def test_a_clock_that_was_never_set(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 100.0)
    assert complaints() == {"clock": "warning"}
