import re
from dataclasses import replace

from lanwarden.web import blocked
from tests.support import wait_until


def cards(page):
    return [
        " ".join(re.sub("<.*?>", " ", card, flags=re.S).split())
        for card in re.findall("(?s)<article.*?</article>", page)
    ]


def test_unblock_forgives_the_strike(owner, stage):
    def attack():
        stage.attack("portscan", ["10.0.0.3"])
        return cards(owner.read("/blocked"))

    (card,) = attack()
    assert all(words in card for words in ("camera", "Port scan Tried 412 ports", "Strikes 1", "Packets dropped 0"))
    page = owner.submit("/blocked/unblock", "/blocked", subject="device 02:00:0a:00:00:03").text
    assert "Unblocked camera." in page
    assert not cards(page)
    assert "Strikes 1" in wait_until(attack)[0]


def test_dropped_packets_and_a_block_that_the_firewall_refused(owner, stage, monkeypatch):
    stage.attack("portscan", ["203.0.113.9"])
    state = stage.warden.firewall.state()
    (measure,) = state.applied
    refused = replace(state, failed={measure: "No such set."}, dropped={measure: 1234})
    monkeypatch.setattr(stage.warden.firewall, "state", lambda: refused)
    (card,) = cards(owner.read("/blocked"))
    assert all(words in card for words in ("Failed", "No such set.", "Packets dropped 1,234"))


def test_every_block_is_on_one_page(owner, stage, monkeypatch):
    monkeypatch.setattr(blocked, "BLOCKS_A_PAGE", 2)
    sources = [f"203.0.113.{host}" for host in range(1, 6)]
    stage.attack("portscan", sources)
    shown = [card.split()[0] for number in (1, 2, 3) for card in cards(owner.read(f"/blocked?page={number}"))]
    assert shown == sources[::-1]
