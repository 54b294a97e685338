from ipaddress import ip_address

from lanwarden.capture.packets import Frame
from lanwarden.defend import blocks, incidents
from tests.defend.household import LAPTOP, LAPTOP_MAC, NAS, ROUTER_MAC, STRANGER, Household, announcement, verdict


def test_verdicts_merge_into_one_incident_that_is_news_only_when_its_action_changes():
    defence, sample = Household().defence, (Frame(0, 1, bytes(1000), 1000),) * 16
    told = [
        defence.judge(verdict(certain=certain, sample=sample), now)
        for now, certain in enumerate([False, False, True, False, True])
    ]
    assert [each.is_news for each in told] == [True, False, True, False, False]
    last = told[-1].incident
    assert (last.id, last.count, last.action) == (1, 5, "block")
    assert 0 < sum(len(frame.data) for frame in last.evidence) <= incidents.EVIDENCE_BYTES


def test_retries_are_no_strike_but_a_fresh_attack_is():
    home = Household()
    first = home.judge()
    for _ in range(first.seconds - 1):
        home.wait(1)
        assert home.judge().seconds == first.seconds
        assert home.judge(attack="ddos") is None
    home.wait(1.2)
    assert home.judge() is None
    assert not home.measures
    home.wait(10)
    second = home.judge()
    assert second.id != first.id
    assert first.seconds < second.seconds <= 2 * first.seconds


def test_a_new_address_escapes_neither_the_block_nor_the_strikes():
    home, hop = Household(), "192.168.1.77"
    first = home.judge()
    home.hears(announcement(hop, LAPTOP_MAC))
    home.wait(first.seconds + 10)
    assert home.judge(hop, LAPTOP_MAC).seconds > first.seconds
    assert home.measures == {f"mac {LAPTOP_MAC}", f"address {LAPTOP}", f"address {hop}"}


def test_in_a_file_a_second_class_is_reported_under_the_first_block():
    home = Household(live=False)
    first, second = home.judge(), home.judge(attack="ssh_bruteforce")
    assert (second.id, second.action, second.seconds) == (2, "block", first.seconds)


def test_a_blocked_source_that_is_still_answered_is_noticed():
    home = Household()
    home.judge(answered=True)
    home.judge(answered=True)
    assert not home.defence.answered
    home.wait(10)
    home.judge(answered=True)
    assert list(home.defence.answered) == list(home.defence.blocks.active)


def test_a_limit_becomes_a_block_on_proof_and_stays_one():
    home = Household()
    actions = [home.judge(STRANGER, ROUTER_MAC, proven=proven).action for proven in (False, True, False)]
    assert actions == ["limit", "block", "block"]


def test_observing_and_alert_only_block_nothing_and_off_reports_nothing():
    for home in (Household(mode="observe"), Household(portscan="alert")):
        assert (home.judge().action, home.measures) == ("alert", set())
    assert Household(portscan="off").judge() is None


def test_a_prefix_is_blocked_after_several_proven_offenders_unless_it_holds_a_protected_address():
    for options, widened in (({}, True), ({"allow": "2001:db8::53"}, False)):
        home = Household(**options)
        for number in range(1, 6):
            home.judge(f"2001:db8::{number}:0", ROUTER_MAC, target="fd00::20")
        for number in range(1, 4):
            assert "prefix 2001:db8::" not in home.measures
            home.judge(f"2001:db8::{number}", ROUTER_MAC, target="fd00::20", proven=True)
        assert ("prefix 2001:db8::" in home.measures) == widened


def test_breaker_spares_forgeable_evidence_but_not_proven_or_outside_attackers():
    devices = [f"192.168.1.{number}" for number in range(100, 108)]
    home = Household(block_base="1h")
    home.hears(*map(announcement, devices))
    assert [home.judge(each).action for each in devices[:6]] == ["block"] * 5 + ["alert"]
    assert [deed.what for deed in home.defence.deeds].count("breaker") == 1
    assert home.judge(devices[6], proven=True).action == "block"
    assert home.judge(STRANGER, ROUTER_MAC).action == "limit"
    assert len(home.defence.blocks.active) == 7
    home.wait(601)
    assert home.judge(devices[7]).action == "block"


def test_forged_sources_stay_within_bounds_and_crowd_out_no_block():
    home = Household()
    home.judge(STRANGER, ROUTER_MAC, proven=True)
    forged = (ip_address("198.18.0.0") + number for number in range(3000))
    opened = {home.judge(address, ROUTER_MAC).id for address in forged}
    assert len(opened) == incidents.FORGEABLE_PER_MINUTE + 1
    assert len(home.defence.blocks.active) == len(home.defence.blocks.strikes) == blocks.MAX_LIMITS + 1
    assert f"address {STRANGER}" in home.measures
    assert str(home.judge(LAPTOP, target=NAS).source) == LAPTOP
