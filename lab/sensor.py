"""`lanwarden run` on a lab's router, with default settings, and the incidents that it reports."""

import json
import threading
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lab.host import LabError
from lab.network import BRIDGE, Lab
from lab.scene import Label
from lanwarden.model.live.manifest import MANY

POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Event:
    decided: float  # by packet time
    seen: float  # when it could be read in the event log
    attack: str
    action: str
    source: str | None
    mac: str | None
    target: str | None

    def names(self, label: Label, either_end: bool) -> bool:
        if MANY in label.attackers:
            return self.target in label.victims
        parties = label.attackers + label.victims * either_end
        return self.source in parties or self.mac in parties


class Sensor:
    def __init__(self, lab: Lab, folder: Path) -> None:
        self.events: list[Event] = []
        self._lab = lab
        self._log = folder / "events.json"
        self._log.touch()
        config = folder / "config"
        config.write_text(f"config lanwarden\n\toption eve_file '{self._log}'\n")
        command = ("lanwarden", "--config", config, "run", "--interface", BRIDGE, "--listen", "127.0.0.1:8480")
        with (folder / "output").open("w") as output:
            self.process = lab.router.spawn(
                *command, env={"LANWARDEN_STATE": "/run/lanwarden"}, stdout=output, stderr=output
            )
        try:
            lab.router.wait_for_port(8480, seconds=120)
        except LabError:
            raise LabError(f"the sensor did not start: {(folder / 'output').read_text()}") from None
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        with self._log.open() as log:
            while not self._lab.closed.wait(POLL_SECONDS):
                self.events += map(_event, log.readlines())


def _event(line: str) -> Event:
    fields = json.loads(line)
    return Event(
        datetime.fromisoformat(fields["timestamp"]).timestamp(),
        time.time(),
        fields["lanwarden"]["class"],
        fields["lanwarden"]["action"],
        fields.get("src_ip"),
        fields.get("ether", {}).get("src_mac"),
        fields.get("dest_ip"),
    )
