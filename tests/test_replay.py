"""One lab capture per class and per benign look-alike, none of them trained on, through the shipped model."""

from pathlib import Path

import pytest

from lab.catalogue import scenarios
from lab.record import read_manifest
from lanwarden.capture.files import read_capture
from lanwarden.classes import ATTACKS, BENIGN
from lanwarden.config import Config
from lanwarden.detect.engine import load_model
from lanwarden.pipeline import scan_capture

CAPTURES = Path(__file__).parent / "captures"
ROWS = read_manifest(CAPTURES)


def rows(benign):
    return [pytest.param(row, id=row["what"]) for row in ROWS if (row["class"] == BENIGN) == benign]


@pytest.fixture(scope="module")
def replay():
    model = load_model()
    return lambda row: list(scan_capture(read_capture(CAPTURES / row["file"]), model, Config()))


def names_the_attacker(incident, row):
    attackers, victims = row["attackers"].split(","), row["victims"].split(",")
    if attackers == ["many"]:
        return str(incident.target) in victims
    parties = attackers + victims if row["class"] == "infiltration" else attackers
    return str(incident.source) in parties or incident.mac in parties


def test_every_class_and_benign_scenario_has_a_capture():
    assert {row["class"] for row in ROWS} == {BENIGN, *ATTACKS}
    assert {name for name, each in scenarios().items() if each.kind == BENIGN} <= {row["what"] for row in ROWS}


@pytest.mark.parametrize("row", rows(benign=False))
def test_an_attack_is_named_and_nobody_else_is_blamed(replay, row):
    incidents = replay(row)
    assert row["class"] in {incident.attack for incident in incidents}
    assert [incident for incident in incidents if not names_the_attacker(incident, row)] == []
    assert min(incident.time for incident in incidents) >= float(row["attack_start"])


@pytest.mark.parametrize("row", rows(benign=True))
def test_a_look_alike_raises_nothing(replay, row):
    assert [(incident.attack, incident.reason) for incident in replay(row)] == []
