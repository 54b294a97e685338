"""The real sensor, store and dashboard on loopback, fed with verdicts in place of packets, and with no firewall."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any

from lanwarden.capture.packets import Frame
from lanwarden.config import Config, save_config
from lanwarden.config_values import Listen
from lanwarden.detect.engine import load_model
from lanwarden.detect.verdict import Verdict
from lanwarden.service.control import ControlServer
from lanwarden.service.dashboard import Dashboard, share_state
from lanwarden.service.no_firewall import NoFirewall
from lanwarden.service.sensor import Sensor
from lanwarden.service.sensor_commands import SensorCommands
from lanwarden.service.warden import Warden
from lanwarden.store.folder import dashboard_user
from lanwarden.store.records import Records, Row, write_records
from lanwarden.store.store import Store
from lanwarden.system.checks import OK, Check
from lanwarden.system.network import Lease, NetworkFacts
from lanwarden.web.credentials import reset_password

PASSWORD = "a stage password"
HOME = ip_network("10.0.0.0/16")
TARGET = "10.0.0.2"
SAMPLE = (Frame(1700000000.0, 1, bytes(60), 60),) * 8


def device(number: int, name: str | None) -> Row:
    address, now = HOME[number], time.time()
    return {
        "mac": "02:00:" + address.packed.hex(":"),
        "dhcp_name": name,
        "owner_name": None,
        "addresses": str(address),
        "first_seen": now,
        "last_seen": now,
    }


class Stage(ExitStack):
    """Starts with `past` in its database."""

    demo = False

    def __init__(self, state_dir: Path, past: Records) -> None:
        super().__init__()
        self.state_dir = state_dir
        self.config_path = state_dir / "config"
        self.findings = [Check("firewall", OK, "The firewall takes blocks.")]
        share_state(state_dir)
        reset_password(state_dir, PASSWORD)
        store = self.enter_context(closing(Store(state_dir)))
        store.save(store.load(), partial(write_records, records=past))
        leases = [Lease(ip_address(row["addresses"].split()[0]), row["mac"], row["dhcp_name"]) for row in past.devices]
        self._macs = {str(lease.address): lease.mac for lease in leases}
        self.warden = Warden(Config(), NetworkFacts(home=(HOME,), leases=tuple(leases)), store, NoFirewall())
        self.sensor = self.enter_context(closing(Sensor(self.warden, load_model())))
        commands = SensorCommands(self.sensor, self)
        self.control = self.enter_context(ExitStack())
        self.control.enter_context(closing(ControlServer(state_dir, commands.dispatch, dashboard_user().uid)))

    def serve(self) -> str:
        """Start the dashboard's process, and return its URL."""
        dashboard = self.enter_context(closing(Dashboard(self.state_dir)))
        dashboard.listen([Listen("127.0.0.1", 0)], found=False)
        return dashboard.urls[0].rstrip("/")

    def attack(self, attack: str, sources: Sequence[str | None], **details: Any) -> None:
        warden = self.warden
        with warden.lock:
            for source in sources:
                verdict = Verdict(
                    time=time.time(),
                    attack=attack,
                    confidence=0.99,
                    certain=True,
                    source=ip_address(source) if source else None,
                    mac=self._macs.get(source or ""),
                    target=ip_address(TARGET),
                    reason="Tried 412 ports in 0.3 s; 410 refused.",
                    proven=True,
                    protocol=6,
                    sample=SAMPLE,
                )
                if judgement := warden.defence.judge(verdict._replace(**details), warden.clock.now()):
                    warden.note(judgement)
            warden.enforce()
        warden.save()

    def describe(self) -> Row:
        return {"interface": "br-lan", "dashboard": [], "shedding": False}

    def checks(self) -> list[Check]:
        return self.findings

    def configure(self, changes: dict[str, Any]) -> None:
        self.sensor.adopt(save_config(self.config_path, changes))
