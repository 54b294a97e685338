import pytest

from lanwarden.errors import UserError
from tests.defend.household import (
    GATEWAY,
    LAPTOP,
    LAPTOP6,
    LAPTOP_MAC,
    NAS,
    PHONE_MAC,
    RESOLVER,
    ROUTER_MAC,
    STRANGER,
    Household,
    announcement,
    facts,
    mac_of,
)


@pytest.mark.parametrize("subject", [LAPTOP, f" {LAPTOP6.upper()} ", LAPTOP_MAC.replace(":", "-"), "192.168.1.0/24"])
def test_unblock_forgives_the_strike(subject):
    home = Household()
    home.hears(announcement(LAPTOP6, LAPTOP_MAC))
    home.judge()
    home.orders.unblock(subject)
    assert (home.measures, home.judge()) == (set(), None)
    home.wait(1)
    home.judge()
    assert [block.strikes for block in home.defence.blocks.active.values()] == [1]
    assert [(deed.who, deed.what) for deed in home.defence.deeds][1] == ("owner", "unblock")


def test_allow_lifts_every_kind_of_block_and_disallow_ends_it():
    home = Household(bot="block", arp_spoof="block")
    home.judge(attack="bot", target=STRANGER)
    home.judge(None, LAPTOP_MAC, "arp_spoof", claimed=[GATEWAY])
    home.judge(answered=True)
    assert len(home.defence.blocks.active) == 3
    home.orders.allow(LAPTOP, 0)
    home.wait(1)
    assert (home.judge().action, home.measures) == ("alert", set())
    home.orders.disallow(LAPTOP)
    assert home.judge().action == "block"


def test_expected_silences_one_class_of_one_device():
    home = Household()
    home.judge()
    home.orders.expect(LAPTOP_MAC, "portscan", True, 0)
    home.wait(1)
    assert (home.judge(), home.measures) == (None, set())
    assert home.judge(NAS).action == home.judge(attack="ssh_bruteforce").action == "block"
    home.orders.unexpect(LAPTOP_MAC, "portscan")
    assert home.judge(answered=True)


def test_pause_ends_by_itself():
    home = Household()
    home.orders.pause(60)
    assert home.judge().action == "alert"
    home.wait(61)
    assert home.judge().action == "block"


def test_a_block_by_hand_takes_a_device_whole_and_an_outsider_by_address():
    home = Household()
    home.orders.block(LAPTOP, 60)
    home.orders.block(f"::ffff:{STRANGER}", 60)
    assert home.measures == {f"mac {LAPTOP_MAC}", f"address {LAPTOP}", f"address {STRANGER}"}


@pytest.mark.parametrize(
    "subject",
    [
        GATEWAY,
        RESOLVER,
        ROUTER_MAC,
        mac_of(RESOLVER),
        "127.0.0.1",
        "224.0.0.1",
        "ff:ff:ff:ff:ff:ff",
        "10.0.0.0/8",
        "a;b",
    ],
)
def test_what_cannot_be_blocked_by_hand(subject):
    home = Household()
    with pytest.raises(UserError):
        home.orders.block(subject, 60)
    assert not home.measures


def test_a_block_follows_the_device_and_leaves_an_address_that_another_has_leased():
    home = Household()
    home.judge()
    home.hears(announcement(LAPTOP6, LAPTOP_MAC))
    home.defence.facts = facts({LAPTOP: PHONE_MAC})
    home.defence.update_roles()
    home.orders.follow_addresses()
    assert home.measures == {f"mac {LAPTOP_MAC}", f"address {LAPTOP6}"}


def test_without_leases_a_block_leaves_an_address_that_another_device_has_taken_over():
    home = Household(block_base="1h")
    home.judge()
    home.wait(900)
    home.hears(announcement(LAPTOP, "02:99:00:00:00:01"))
    home.orders.follow_addresses()
    assert home.measures == {f"mac {LAPTOP_MAC}"}
