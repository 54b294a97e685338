"""The commands of a running sensor: what it is doing, and its settings."""

import socket
from dataclasses import asdict
from typing import Any, Protocol

from lanwarden import __version__
from lanwarden.classes import ATTACKS
from lanwarden.config import Config
from lanwarden.defend.blocks import Block
from lanwarden.defend.defence import Deed
from lanwarden.defend.firewall import FirewallState
from lanwarden.durations import spoken
from lanwarden.errors import UserError
from lanwarden.service.commands import Commands
from lanwarden.service.sensor import Sensor
from lanwarden.store.records import Row
from lanwarden.store.standing import describe, newest_first
from lanwarden.system.checks import PROBLEM, WARNING, Check, from_error

# The dashboard must not choose files that root reads or writes, nor where blocks go.
SETTINGS = (
    "mode",
    "sensitivity",
    "block_base",
    "block_max",
    "retention_days",
    "idle_watts",
    "max_watts",
    "notify_cooldown",
    "eve_syslog",
)
SECRETS = ("webhook_url", "ntfy_url", "ntfy_token")
STILL_ANSWERED_SECONDS = 30.0


class Site(Protocol):
    """Where a sensor runs: on a real network, or in the demo."""

    demo: bool

    def describe(self) -> Row:
        """The interface, the dashboard's URLs, and whether capture sheds load."""

    def checks(self) -> list[Check]: ...

    def configure(self, changes: dict[str, Any]) -> None: ...


class SensorCommands(Commands):
    NAMES = (*Commands.NAMES, "status", "blocked", "devices", "rename", "settings", "configure", "test_notification")

    def __init__(self, sensor: Sensor, site: Site) -> None:
        super().__init__(sensor.warden)
        self._sensor, self._site = sensor, site

    def status(self) -> Row:
        sensor, warden, meter = self._sensor, self._warden, self._sensor.meter
        checks = [*self._site.checks(), *self._own_checks()]
        with warden.lock:
            defence, now = warden.defence, warden.clock.now()
            config, paused, lately = defence.config, max(0.0, defence.paused_until - now), meter.lately(now, 2)
            return {
                **self._site.describe(),
                "version": __version__,
                "demo": self._site.demo,
                "mode": config.mode,
                "enforcing": config.mode == "protect" and not paused,
                "paused": round(paused),
                "breaker": round(defence.breaker.seconds_left(now)),
                "engine": sensor.model.engine,
                "own_model": config.model is not None,
                "sensitivity": config.sensitivity,
                "uptime": round(now - warden.started, 1),
                "packets": meter.packets,
                "bytes": meter.bytes,
                "drops": meter.drops,
                "packets_per_second": lately.packets / max(1.0, lately.steady_time),
                "bytes_per_second": lately.bytes / max(1.0, lately.steady_time),
                "blocks": len(defence.blocks.active),
                "incidents": sensor.incidents,
                "checks": [check._asdict() for check in checks],
                "deliveries": sensor.reporter.deliveries(),
                "hostnames": [*config.hostnames, socket.gethostname().lower()],
                "usage": meter.usage and asdict(meter.usage),
                "traffic": [list(row.values()) for row in meter.traffic_rows()],
            }

    def blocked(
        self, limit: int | None = None, offset: int = 0, incident_id: int | None = None, devices_only: bool = False
    ) -> list[Row]:
        with self._warden.lock:
            blocks = list(self._warden.defence.blocks.active.values())
        now, firewall = self._warden.clock.now(), self._warden.firewall.state()
        if incident_id is not None:
            blocks = [each for each in blocks if each.incident_id == incident_id]
        if devices_only:
            blocks = [each for each in blocks if each.mac]
        return [self._row(block, firewall, now) for block in newest_first(blocks, now)[offset:][:limit]]

    def devices(self) -> list[Row]:
        with self._warden.lock:
            return self._sensor.devices.listing()

    def rename(self, who: str, mac: str, name: str) -> str:
        with self._warden.lock:
            self._sensor.devices.rename(mac, name.strip())
        self._record(who, "rename", mac, name.strip())
        return f"{mac} is now called {name.strip()}." if name.strip() else f"{mac} goes by its own name again."

    def settings(self) -> Row:
        config = self._warden.defence.config
        return {
            **{name: getattr(config, name) for name in SETTINGS},
            **{name: bool(getattr(config, name)) for name in SECRETS},
            "actions": dict(config.actions),
            "allow": [str(entry) for entry in config.allow],
            "eve_file": config.eve_file and str(config.eve_file),
        }

    def configure(self, who: str, changes: dict[str, Any]) -> str:
        for name, value in changes.items():
            if name not in (*SETTINGS, *SECRETS, *ATTACKS, "allow"):
                raise UserError(f"Option {name[:40]!r} cannot be changed from here; edit the config file.")
            if not all(isinstance(each, str) for each in (value if isinstance(value, list) else [value])):
                raise UserError(f"Option {name} must be given as text.")
        before = self._warden.defence.config
        self._site.configure(changes)
        if changed := _differences(before, self._warden.defence.config):
            self._record(who, "configure", "settings", ", ".join(changed))
        return "Saved."

    def test_notification(self, who: str) -> str:
        self._sensor.reporter.test()
        return "A test notification is on its way."

    def _record(self, who: str, what: str, subject: str, detail: str) -> None:
        self._warden.defence.deeds.append(Deed(self._warden.clock.now(), who, what, subject, detail))
        self._sensor.save_all()

    def _row(self, block: Block, firewall: FirewallState, now: float) -> Row:
        defence = self._warden.defence
        error = next(filter(None, map(firewall.failed.get, block.measures)), None)
        state = "failed" if error else "applied" if firewall.applied.issuperset(block.measures) else "pending"
        return describe(block, self._warden.clock, now) | {
            "name": self._sensor.devices.name(block.device),
            "state": state if defence.is_enforced(block, now) else "paused",
            "error": error,
            "dropped": sum(firewall.dropped.get(measure, 0) for measure in block.measures),
            "still_answered": now - defence.answered.get(block.id, float("-inf")) < STILL_ANSWERED_SECONDS,
        }

    def _own_checks(self) -> list[Check]:
        warden = self._warden
        checks = [from_error("store", PROBLEM, warden.store.error)] if warden.store.error else []
        for path in warden.store.corrupt_files:
            message = f"{path} was corrupt, so it was set aside and begun anew. Blocks and the allowlist were kept."
            checks.append(Check("database", WARNING, message, "If it happens again, replace the card or disk."))
        if left := warden.defence.breaker.seconds_left(warden.clock.now()):
            message = f"Many devices were blocked at once, so for {spoken(left)} only proven LAN attackers are blocked."
            checks.append(Check("breaker", WARNING, message, "Look at the detections: one device may be forging."))
        return checks


def _differences(before: Config, after: Config) -> list[str]:
    changed = [f"{name} {getattr(after, name)}" for name in SETTINGS if getattr(before, name) != getattr(after, name)]
    changed += (name for name in (*SECRETS, "allow") if getattr(before, name) != getattr(after, name))
    return changed + [f"{name} {action}" for name, action in after.actions.items() if before.actions[name] != action]
