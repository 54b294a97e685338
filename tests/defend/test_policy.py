"""Who may be blocked."""

import pytest

from lanwarden.classes import ATTACKS
from tests.defend.household import (
    GATEWAY,
    LAPTOP,
    LAPTOP6,
    LAPTOP_MAC,
    NAS,
    PHONE,
    PHONE_MAC,
    PUBLIC_RESOLVER,
    RESOLVER,
    ROUTER_MAC,
    STRANGER,
    Household,
    announcement,
    datagram,
)
from tests.detect.wire import arp

EVERYTHING = dict.fromkeys(ATTACKS, "block")
THE_LAPTOP = {f"mac {LAPTOP_MAC}", f"address {LAPTOP}"}
OUTSIDER = {"source": STRANGER, "mac": ROUTER_MAC}
CROWD = {"source": None, "mac": ROUTER_MAC, "attack": "ddos", "protocol": 17, "port": 53}


@pytest.mark.parametrize(
    ("case", "action", "measures"),
    [
        ({}, "block", THE_LAPTOP),
        ({"certain": False}, "alert", set()),
        ({"source": GATEWAY}, "alert", set()),
        ({"source": RESOLVER, "proven": True}, "alert", set()),
        ({"source": PUBLIC_RESOLVER, "mac": ROUTER_MAC}, "alert", set()),
        ({"source": PHONE}, "alert", set()),
        ({"source": "0.0.0.0", "mac": "02:99:00:00:00:01"}, "alert", set()),
        (OUTSIDER | {"proven": True}, "block", {f"address {STRANGER}"}),
        (OUTSIDER, "limit", {f"inbound {STRANGER}"}),
        (CROWD, "limit", {f"flood {NAS} 17 53"}),
        (CROWD | {"target": STRANGER}, "alert", set()),
        (CROWD | {"mac": LAPTOP_MAC}, "limit", {f"flood {NAS} 17 53"}),
        ({"attack": "bot", "target": STRANGER}, "limit", {f"pair {LAPTOP} {STRANGER}"}),
        ({"attack": "bot", "target": PUBLIC_RESOLVER}, "alert", set()),
        (OUTSIDER | {"attack": "infiltration", "proven": True}, "limit", {f"pair {NAS} {STRANGER}"}),
        (OUTSIDER | {"attack": "infiltration"}, "alert", set()),
        ({"attack": "web_sqli"}, "block", THE_LAPTOP),
        ({"attack": "web_sqli", "target": STRANGER}, "alert", set()),
        ({"attack": "web_xss", "target": STRANGER}, "alert", set()),
        ({"attack": "dns_tunnel"}, "alert", set()),
    ],
)
def test_response(case, action, measures):
    home = Household(allow=PHONE, **EVERYTHING)
    assert (home.judge(**case).action, home.measures) == (action, measures)


def test_by_default_only_scans_guessing_and_floods_block():
    blocked = {attack for attack in ATTACKS if Household().judge(attack=attack).action == "block"}
    assert blocked >= {"portscan", "ddos", "dos_hulk", "dos_slowloris", "ssh_bruteforce", "telnet_bruteforce"}
    assert blocked.isdisjoint({"bot", "infiltration", "arp_spoof", "dns_tunnel"})


def test_a_device_is_blocked_by_its_mac_and_all_its_addresses():
    home = Household()
    home.hears(announcement(LAPTOP6, LAPTOP_MAC))
    assert home.judge(LAPTOP6, LAPTOP_MAC).mac == LAPTOP_MAC
    assert home.measures == THE_LAPTOP | {f"address {LAPTOP6}"}


def test_an_allowed_device_is_allowed_on_its_other_addresses():
    home = Household(allow=LAPTOP)
    home.hears(announcement(LAPTOP6, LAPTOP_MAC))
    assert home.judge(LAPTOP6, LAPTOP_MAC).action == "alert"


@pytest.mark.parametrize("leased", [True, False])
def test_behind_an_extender_only_the_address_is_blocked(leased):
    fronted = "192.168.1.30"
    home = Household(leases={LAPTOP: LAPTOP_MAC, fronted: "02:aa:00:00:00:30"} if leased else None)
    home.hears(announcement(fronted, LAPTOP_MAC))
    assert home.judge(fronted, LAPTOP_MAC).mac is None
    assert home.measures == {f"address {fronted}"}


def test_a_second_router_is_not_taken_for_a_forger():
    home = Household()
    home.hears(datagram(NAS, "10.8.0.2", None, LAPTOP_MAC))
    home.judge("10.8.0.2", LAPTOP_MAC, proven=True)
    home.judge("10.8.0.3", LAPTOP_MAC)
    assert home.measures == {"address 10.8.0.2", "inbound 10.8.0.3"}


@pytest.mark.parametrize("forged", [PHONE, GATEWAY, RESOLVER, PUBLIC_RESOLVER, STRANGER, "192.168.1.99"])
def test_a_forger_is_blocked_by_its_mac_and_never_by_what_it_forges(forged):
    home = Household()
    home.plug(laptop=1, phone=2)
    home.hears(datagram(forged, NAS, LAPTOP_MAC))
    assert str(home.judge(forged, LAPTOP_MAC).source) == LAPTOP
    assert home.measures == THE_LAPTOP


def test_a_device_that_floods_from_forged_addresses_is_blocked():
    home = Household()
    home.hears(*(datagram(f"198.18.0.{number}", NAS, LAPTOP_MAC) for number in range(50)))
    home.judge(**CROWD | {"mac": LAPTOP_MAC})
    assert home.measures == THE_LAPTOP


@pytest.mark.parametrize("live", [True, False])
def test_without_ports_a_conflict_of_two_devices_only_alerts(live):
    home = Household(live)
    home.hears(datagram(LAPTOP, NAS, PHONE_MAC))
    assert home.judge(LAPTOP, PHONE_MAC).action == "alert"


def test_a_mac_on_a_second_port_only_alerts():
    home = Household()
    for port in (2, 1, 2):
        home.plug(phone=port)
    assert home.judge(PHONE, proven=True).action == "alert"


def test_a_stranger_on_anothers_address_is_blocked_by_mac_alone():
    home, mac = Household(), "02:99:00:00:00:01"
    home.hears(announcement(PHONE, mac))
    assert home.judge(PHONE, mac).source is None
    assert home.measures == {f"mac {mac}"}


@pytest.mark.parametrize(
    "pose",
    [
        [announcement(RESOLVER, LAPTOP_MAC), announcement(GATEWAY, LAPTOP_MAC)],
        [datagram(PUBLIC_RESOLVER, PHONE, LAPTOP_MAC), announcement(PUBLIC_RESOLVER, LAPTOP_MAC)],
        [datagram(PHONE, STRANGER, None, LAPTOP_MAC)],
        [announcement(LAPTOP, "02:99:00:00:00:01")],
    ],
    ids=["resolver and gateway", "public resolver", "router", "its own rival"],
)
def test_posing_earns_no_immunity(pose):
    home = Household(residents=(RESOLVER, LAPTOP, PHONE))
    home.hears(*pose)
    assert home.judge().action == "block"
    assert f"address {LAPTOP}" in home.measures <= THE_LAPTOP


def test_a_spoofer_is_not_named_by_an_address_that_it_only_claimed():
    home = Household(live=False, residents=())
    home.hears(*(arp(bytes.fromhex("02000000000a"), each, NAS, True, b"\x02" * 6) for each in (PHONE, GATEWAY)))
    incident = home.judge(None, LAPTOP_MAC, "arp_spoof", claimed=[GATEWAY])
    assert (incident.source, incident.mac) == (None, LAPTOP_MAC)


def test_a_spoofer_loses_only_its_false_claims():
    home = Household(**EVERYTHING)
    home.hears(announcement(GATEWAY, LAPTOP_MAC), announcement(PHONE, LAPTOP_MAC))
    spoofer = {"source": None, "mac": LAPTOP_MAC, "attack": "arp_spoof", "target": None}
    assert home.judge(**spoofer).action == "alert"
    incident = home.judge(**spoofer, claimed=(GATEWAY, LAPTOP))
    assert (str(incident.source), incident.action) == (LAPTOP, "limit")
    home.judge(**spoofer, claimed=(PHONE,))
    assert home.measures == {f"arp {LAPTOP_MAC} {GATEWAY}", f"arp {LAPTOP_MAC} {PHONE}"}


@pytest.mark.parametrize(
    ("heard", "mac"),
    [
        ([], None),
        ([datagram(LAPTOP, NAS)], LAPTOP_MAC),
        ([announcement(GATEWAY), datagram(LAPTOP, NAS, ROUTER_MAC)], ROUTER_MAC),
        (
            [announcement(GATEWAY), datagram(LAPTOP, NAS, ROUTER_MAC), datagram(NAS, LAPTOP, None, ROUTER_MAC)],
            ROUTER_MAC,
        ),
    ],
    ids=["no MACs", "one way", "one way behind a router", "behind a router"],
)
def test_in_a_bare_capture_the_address_alone_is_blocked(heard, mac):
    home = Household(live=False, residents=())
    home.hears(*heard)
    assert str(home.judge(LAPTOP, mac).source) == LAPTOP
    assert home.measures == {f"address {LAPTOP}"}


def test_in_a_one_way_capture_the_router_is_not_taken_for_a_forger():
    home = Household(live=False, residents=(GATEWAY,))
    home.hears(*(datagram(f"198.18.0.{number}", NAS, ROUTER_MAC) for number in range(50)))
    home.judge(**CROWD)
    home.judge(**OUTSIDER)
    assert home.measures == {f"flood {NAS} 17 53", f"inbound {STRANGER}"}
