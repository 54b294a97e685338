"""Hands each incident to the receivers that the owner configured, and to no other."""

import re
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from lanwarden.errors import UserError
from lanwarden.report import eve, push
from lanwarden.report.cooldown import Cooldown
from lanwarden.report.explain import title
from lanwarden.report.outlet import Outlet
from lanwarden.report.record import incident_record

if TYPE_CHECKING:  # the dashboard imports this package, and does without numpy
    from lanwarden.config import Config
    from lanwarden.defend.incident import Incident

CLOSING_SECONDS = 0.05
MAX_NAME = 40
DONE = {"block": "blocked", "limit": "limited", "alert": "detected"}


class Reporter:
    """No method waits for a receiver. Notifications link to `dashboard_url`."""

    def __init__(self, config: "Config", dashboard_url: str | None = None) -> None:
        self.dashboard_url = dashboard_url
        self._pushed: dict[str, Outlet[push.Notice]] = {}
        self._logged: dict[str, Outlet[str]] = {}
        if config.webhook_url:
            self._pushed["webhook"] = Outlet("the webhook", partial(push.to_webhook, config.webhook_url))
        if config.ntfy_url:
            self._pushed["ntfy"] = Outlet("ntfy", partial(push.to_ntfy, config.ntfy_url, config.ntfy_token))
        if config.eve_file:
            self._logged["eve_file"] = Outlet("the EVE file", partial(eve.to_file, config.eve_file))
        if config.eve_syslog:
            self._logged["eve_syslog"] = Outlet("syslog", eve.to_syslog)
        self._outlets: dict[str, Outlet[Any]] = {**self._pushed, **self._logged}
        # Kept apart, so that noise from outside never drowns news of a device at home.
        self._home_cooldown = Cooldown(config.notify_cooldown)
        self._outside_cooldown = Cooldown(config.notify_cooldown)

    def publish(self, incident: "Incident", name: str | None = None) -> None:
        for log in self._logged.values():
            log.put(eve.line(incident))
        if not self._pushed:
            return
        cooldown = self._home_cooldown if incident.mac else self._outside_cooldown
        subject = (incident.mac or incident.source or incident.target, incident.attack, incident.action)
        held_back = cooldown.admit(subject, time.monotonic())
        if held_back is not None:
            notice = self._notice(incident, name, held_back)
            for receiver in self._pushed.values():
                receiver.put(notice)

    def test(self) -> None:
        """The outcome shows in `deliveries`."""
        if not self._pushed:
            raise UserError("There is nowhere to send a test; save an ntfy topic or a webhook first.")
        notice = push.Notice("Lanwarden test", "Notifications reach you.", False, self.dashboard_url, {"type": "test"})
        for receiver in self._pushed.values():
            receiver.put(notice, retry=False)

    def deliveries(self) -> dict[str, dict[str, Any]]:
        return {name: outlet.outcome() for name, outlet in self._outlets.items()}

    def close(self) -> None:
        for outlet in self._outlets.values():
            outlet.close(CLOSING_SECONDS)

    def _notice(self, incident: "Incident", name: str | None, held_back: int) -> push.Notice:
        # A device picks its own name, and chat services would turn it into links and mentions.
        name = " ".join(re.findall(r"[\w'-]+", name or ""))[:MAX_NAME] or None
        source = incident.source or incident.mac or "many sources"
        who = f"{name} ({source})" if name else source
        sentences = [f"From {who}{f' to {incident.target}' if incident.target else ''}.", incident.reason, incident.why]
        if held_back:
            sentences.append(f"{held_back:,} more since the last notification; see the dashboard.")
        return push.Notice(
            title=f"{title(incident.attack)} {DONE[incident.action]}: {name or source}",
            message=" ".join(sentences),
            urgent=incident.mac is not None,
            link=self.dashboard_url and f"{self.dashboard_url.rstrip('/')}/detections/{incident.id}",
            fields={"type": "detection", **incident_record(partial(getattr, incident), name), "held_back": held_back},
        )
