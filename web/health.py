"""Is all well? The one answer that every page, the API and the metrics give."""

from typing import NamedTuple

from lanwarden.durations import spoken
from lanwarden.web import sensor
from lanwarden.web.site import once_a_request

LABELS = {"protecting": "Protecting", "observing": "Observing", "paused": "Paused", "broken": "Needs attention"}
LEVELS = ("problem", "warning", "ok")


class Health(NamedTuple):
    state: str
    headline: str
    reason: str
    checks: list[sensor.Record]  # the worst first
    blocks: int

    @property
    def label(self) -> str:
        return LABELS[self.state]


@once_a_request
def health() -> Health:
    status = sensor.status()
    if status is None:
        return Health("broken", "Your network is not being watched", sensor.outage(), [], 0)
    checks = sorted([*status["checks"], *_undelivered(status)], key=lambda check: LEVELS.index(check["level"]))
    if checks and checks[0]["level"] == "problem":
        verdict = "broken", "Protection is not fully working", checks[0]["message"]
    elif status["mode"] == "observe":
        verdict = "observing", "Watching, but not blocking", "Attacks are only reported, because the mode is Observe."
    elif status["paused"]:
        verdict = "paused", "Protection is paused", f"Blocking resumes in {spoken(status['paused'])}."
    elif status["demo"]:
        verdict = "protecting", "The demo network is protected", "Attacks appear below as the recording plays."
    else:
        verdict = "protecting", "Your network is protected", f"Watching {status['interface']}."
    return Health(*verdict, checks, status["blocks"])


def _undelivered(status: sensor.Record) -> list[sensor.Record]:
    """An owner who relies on notifications would take their silence for good news."""
    if all(outcome["state"] != "failed" for outcome in status["deliveries"].values()):
        return []
    message, fix = "The latest notification or log event was not delivered.", "See Notifications in Settings."
    return [{"name": "deliveries", "level": "warning", "message": message, "fix": fix}]
