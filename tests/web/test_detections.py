import csv
import io
import re
import sqlite3
import time
from contextlib import closing

import dpkt
import pytest

from lab.page_stage import SAMPLE
from lanwarden.classes import ATTACKS
from lanwarden.report.explain import EXPLANATIONS
from lanwarden.store.schema import DATABASE
from lanwarden.web import incidents


def listed(page):
    return [int(number) for number in re.findall(r'id="incident-(\d+)"', page)]


def exported(owner, query=""):
    return list(csv.DictReader(io.StringIO(owner.get(f"/detections.csv?{query}").data.decode("utf-8-sig"))))


def test_filters_and_search_agree_with_the_export(owner, stage):
    stage.attack("portscan", ["10.0.0.3"], time=time.time() - 7200)
    stage.attack("ssh_bruteforce", ["203.0.113.9"], reason="Failed 100% of 30 logins.")
    stage.attack("web_sqli", ["10.0.0.4"], target=None)
    expected = {
        "": [3, 2, 1],
        "class=portscan": [1],
        "action=alert": [3],
        "since=1h": [3, 2],
        "device=02:00:0A:00:00:03": [1],
        "device=10.0.0.2": [2, 1],
        "device=outside": [2],
        "device=203.0.113.9": [2],
        "q=CAMERA": [1],
        "q=nas+guessing": [2],
        "q=113.9": [2],
        "q=%25": [2],
        "q=r_fused": [],
        "q=%00": [],
        "q='+OR+1=1--": [],
        "class=portscan&since=1h": [],
    }
    assert {query: listed(owner.read(f"/detections?{query}")) for query in expected} == expected
    assert {query: [int(row["id"]) for row in exported(owner, query)] for query in expected} == expected


def test_paging_keeps_the_filter_and_the_export_has_every_page(owner, stage, monkeypatch):
    monkeypatch.setattr(incidents, "BATCH", 7)
    stage.attack("portscan", [f"203.0.113.{host}" for host in range(1, 31)])
    assert 'href="?class=portscan&amp;page=2"' in owner.read("/detections?class=portscan")
    assert listed(owner.read("/detections?page=99999999999999999999")) == [5, 4, 3, 2, 1]
    assert len(listed(owner.read("/detections?page=x"))) == 25
    assert [int(row["id"]) for row in exported(owner)] == list(range(30, 0, -1))


def test_every_class_is_explained(owner, stage):
    for number, attack in enumerate(ATTACKS, 1):
        stage.attack(attack, [None if attack == "ddos" else f"203.0.113.{number}"])
        assert f"<h1>{EXPLANATIONS[attack].title}</h1>" in owner.read(f"/detections/{number}")


def test_evidence_is_a_pcap(owner, stage):
    stage.attack("portscan", ["10.0.0.3"])
    frames = dpkt.pcap.Reader(io.BytesIO(owner.get("/detections/1.pcap").data))
    assert [data for _, data in frames] == [frame.data for frame in SAMPLE]


@pytest.mark.parametrize("path", ["/detections/2", "/detections/2.pcap", "/detections/" + "9" * 30])
def test_a_missing_detection(owner, path):
    assert owner.get(path).status_code == 404


def test_expected_lifts_the_block_silences_the_class_and_can_be_undone(owner, stage):
    stage.attack("portscan", ["10.0.0.3"])
    page = owner.submit("/detections/expect", "/detections/1", incident=1).text
    assert "Port scan is now expected of camera." in page
    assert not stage.warden.firewall.state().applied
    assert "Report again" in owner.read("/settings")
    owner.submit("/detections/unexpect", device="02:00:0a:00:00:03", attack="portscan")
    assert "This is expected" in owner.read("/detections/1")


def test_a_compromise_stays_on_the_overview_until_it_is_expected(owner, stage):
    stage.attack("bot", ["10.0.0.3"])
    assert "<bdi>camera</bdi></strong> may be compromised" in owner.read("/")
    assert "may be compromised" not in owner.submit("/detections/expect", "/", incident=1).text


def test_a_beacon_that_began_days_ago_is_still_news(owner, stage):
    assert "Nothing suspicious" in owner.read("/")
    stage.attack("bot", ["10.0.0.3"])
    with closing(sqlite3.connect(stage.state_dir / DATABASE)) as database, database:
        database.execute("UPDATE incidents SET time = time - 3 * 86400")
    page = owner.read("/")
    assert "may be compromised" in page
    assert "Nothing suspicious" not in page
