"""Devices choose their own names, and links can carry anything."""

import csv
import io
from html.parser import HTMLParser
from urllib.parse import urlencode

import pytest

from lab.page_stage import device
from lanwarden.store.records import Records

HOSTILE = (
    "<evil>alert(1)</evil>",
    '"><evil src=x onevil=alert(1)>',
    "' onevil='alert(1)",
    "`<evil>`{{ 7*7 }}%s{0}",
    "javascript:evil()//http://evil.example/?a=<evil>",
    "=evil|' /C calc'!A0",
    'a;"@evil(1)',
    "\t-evil\r\nSet-Cookie: evil=1\x00\x1b[2J",
    "\u202eevil'); DROP TABLE incidents;--",
)


class Markup(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.active, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        links = [value for name, value in attributes if name in ("href", "src", "action", "hx-get")]
        assert all(link[:1] in ("", "/", "?", "#") and not link.startswith("//") for link in links)
        self.active += [tag, *dict(attributes)]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def past():
    return Records(devices=[device(number, name) for number, name in enumerate(HOSTILE, 2)])


@pytest.fixture
def attacked(stage, owner, past):
    addresses = [row["addresses"] for row in past.devices]
    stage.attack("bot", addresses)
    stage.attack("portscan", addresses)
    owner.submit("/blocked/allow", subject=addresses[1])
    owner.submit("/detections/expect", incident=3)


def assert_inert(page):
    assert not [name for name in Markup(page).active if "evil" in name]
    assert not {"\0", "\x1b", "\u202e"} & set(page)


def test_hostile_names_stay_text_on_every_page(owner, attacked):
    details = [f"/detections/{number}" for number in range(1, 2 * len(HOSTILE) + 1)]
    for path in ("/", "/detections", "/blocked", "/devices", "/settings", *details):
        page = owner.read(path)
        assert "evil" in Markup(page).text, path
        assert_inert(page)
    assert all(name in Markup(owner.read("/devices")).text for name in HOSTILE[:7])


def test_hostile_links_and_form_fields_stay_text(owner, attacked):
    for text in HOSTILE[:7]:
        query = urlencode(dict.fromkeys(("q", "device", "class", "action", "page", "span", "history", text), text))
        for path in ("/", "/detections", "/blocked", "/devices", "/resources", "/settings"):
            assert_inert(owner.read(f"{path}?{query}"))
        assert_inert(owner.submit("/blocked/block", subject=text, seconds=60).text)
        assert_inert(owner.submit("/settings", webhook_url=text, mode=text).text)
        assert_inert(owner.submit("/devices/rename", "/devices", mac="02:00:0a:00:00:02", name=text).text)
    assert_inert(owner.read("/blocked"))


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_exported_cell_is_a_formula(owner, attacked, separator):
    lines = list(csv.reader(io.StringIO(owner.read("/detections.csv")), delimiter=separator))
    assert len(lines) == 1 + 2 * len(HOSTILE)
    assert not [cell for line in lines for cell in line if cell.lstrip(' "').startswith(tuple("=+-@\t\r"))]


def test_the_api_gives_names_as_data_and_the_metrics_none(owner, attacked, bearer):
    response = owner.get("/api/v1/incidents", headers=bearer)
    assert response.mimetype == "application/json"
    assert {incident["name"] for incident in response.json["incidents"]} >= set(HOSTILE[:7])
    assert "evil" not in owner.get("/metrics", headers=bearer).text
