import json
import re

from lanwarden.web import model

RESULTS = {
    "method": "Whole publishers were left out.",
    "totals": {"attacks": 9, "detected": 8, "named": 7, "stoppable": 6, "stopped": 5, "median_delay": 0.4}
    | {"benign": 30, "benign_hours": 120.0, "false_alarms": 2, "false_blocks": 1, "bystanders": 0},
    "classes": {
        "bot": {"captures": 3, "detected": 0, "named": 0, "stoppable": 0, "stopped": 0}
        | {"median_delay": None, "publishers": 2}
    },
}


def test_the_page_shows_what_the_results_file_says(owner, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "RESULTS", tmp_path / "live.json")
    assert "No measured results" in owner.read("/model")
    model.RESULTS.write_text(json.dumps(RESULTS))
    words = " ".join(re.sub("<.*?>", " ", owner.read("/model")).split())
    for shown in ("detected 8 of 9", "False blocks 1 in 120", "Botnet beacon 0 of 3 0 n/a n/a 2", "scan Not measured"):
        assert shown in words


def test_the_shipped_results_are_shown(owner):
    shipped = json.loads(model.RESULTS.read_text())
    page = owner.read("/model")
    assert f"{shipped['totals']['detected']} <small>of {shipped['totals']['attacks']}</small>" in page
    assert page.count("<table>") == 2
