import re

import pytest

from lanwarden.store.schema import DATABASE
from lanwarden.system.checks import PROBLEM, WARNING, Check

PAGES = ("/", "/detections", "/detections/1", "/blocked", "/devices", "/resources", "/model", "/settings")


def state(page):
    return re.search(r'id="state" class="state (\w+)"', page)[1]


def test_each_state_comes_with_its_reason(owner, stage):
    assert state(owner.read("/")) == "protecting"
    stage.findings.append(Check("offloading", WARNING, "Offloading hides traffic.", "Turn it off."))
    assert state(page := owner.read("/")) == "protecting"
    assert "Turn it off." in page
    assert state(page := owner.submit("/blocked/pause", "/", seconds=300).text) == "paused"
    assert "Resume protection" in page
    assert state(owner.submit("/settings", mode="observe").text) == "observing"
    stage.findings.append(Check("firewall", PROBLEM, "nft is missing.", "Install nftables."))
    assert state(page := owner.read("/")) == "broken"
    assert "nft is missing." in page


def test_a_dead_sensor_never_looks_healthy(owner, stage, bearer):
    stage.attack("portscan", ["10.0.0.3"])
    stage.control.close()
    assert {state(owner.read(path)) for path in PAGES} == {"broken"}
    assert all(words in owner.read("/blocked") for words in ("camera", "Unconfirmed"))
    assert "not running" in owner.submit("/blocked/unblock", subject="10.0.0.3").text
    assert owner.get("/api/v1/status", headers=bearer).json["state"] == "broken"
    assert "lanwarden_up 0\n" in owner.get("/metrics", headers=bearer).text
    assert owner.client.post("/api/v1/unblock", json={"subject": "10.0.0.3"}, headers=bearer).status_code == 503


@pytest.mark.parametrize("path", ["/detections.csv", "/api/v1/incidents", "/detections/1"])
def test_an_unreadable_database_is_not_passed_off_as_an_empty_one(owner, stage, bearer, path):
    (stage.state_dir / DATABASE).rename(stage.state_dir / "gone")
    assert owner.get(path, headers=bearer).status_code == 503


def test_blocks_show_without_the_database(owner, stage):
    stage.attack("portscan", ["10.0.0.3"])
    (stage.state_dir / DATABASE).rename(stage.state_dir / "gone")
    page = owner.read("/")
    assert all(words in page for words in ("database cannot be read", "camera", "Unblock"))
    assert "Nothing suspicious" not in page
