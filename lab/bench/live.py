"""`lanwarden run` on the router of a sealed lab. Each function returns the rows of one table, headings first."""

import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from lab import servers
from lab.bench.meter import MB, Table
from lab.host import Host, LabError
from lab.network import Lab
from lab.scene import Scene
from lab.sensor import Sensor
from lanwarden.service.client import SensorDownError, ask

STATE = "/run/lanwarden"
QUIET_SECONDS = 30
RATE, RATE_SECONDS = 250_000, 10
FORGED, FORGED_RATE = "100.64.0.0/12", 50_000  # 1,048,576 addresses
PAGES = ("", "detections", "blocked", "devices")


class Watched:
    """A running sensor, seen from outside."""

    def __init__(self, lab: Lab, folder: Path) -> None:
        self._router, self._output = lab.router, folder / "output"
        began = time.monotonic()
        self._spawned = Sensor(lab, folder).process
        self.process = psutil.Process(self._spawned.pid)
        wait_for(self._is_protecting)
        self.start_seconds = time.monotonic() - began

    def ask(self, command: str, **arguments: Any) -> Any:
        return ask(self._router.path(STATE), command, **arguments)

    def cpu_seconds(self) -> float:
        """The sensor's, the dashboard's, and those of the programs that they ran."""
        return sum(self._each(lambda process: sum(process.cpu_times()[:4])))

    def megabytes(self) -> float:
        return sum(self._each(lambda process: process.memory_full_info().pss)) / MB

    def browse(self) -> None:
        password = wait_for(lambda: re.search(r"Password: (\S+)", self._output.read_text()))[1]
        url = self.ask("status")["dashboard"][0]
        curl = ("curl", "--fail", "--silent", "--cookie-jar", "/run/jar", "--cookie", "/run/jar")
        self._router.run(*curl, "--data-urlencode", f"password={password}", f"{url}sign-in")
        self._router.run(*curl, *(url + page for page in PAGES))

    def _is_protecting(self) -> bool:
        if self._spawned.poll() is not None:
            raise LabError(f"the sensor ended: {self._output.read_text().strip()}")
        return all(check["level"] != "problem" for check in self.ask("status")["checks"])

    def _each(self, figure: Callable[[psutil.Process], float]) -> Iterator[float]:
        for process in (self.process, *self.process.children()):
            with suppress(psutil.NoSuchProcess):
                yield figure(process)


def wait_for(condition: Callable[[], Any], seconds: float = 60) -> Any:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(SensorDownError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise LabError(f"the sensor was not ready within {seconds} s")


@contextmanager
def watched(lab: Lab) -> Iterator[Watched]:
    with tempfile.TemporaryDirectory() as folder:
        yield Watched(lab, Path(folder))


def at_rest() -> Table:
    with Lab() as lab, watched(lab) as sensor:
        laptop, server = lab.lan_host("laptop"), lab.outside_host("server")
        rows: Table = [("Figure", "Measured"), ("From start to protecting", f"{sensor.start_seconds:.2f} s")]
        sensor.browse()
        for gap in (1, 0.1):
            before = sensor.cpu_seconds()
            laptop.run("ping", "-q", "-i", gap, "-w", QUIET_SECONDS, server.ipv4, seconds=2 * QUIET_SECONDS)
            share = (sensor.cpu_seconds() - before) / QUIET_SECONDS
            rows.append((f"CPU at {2 / gap:.0f} packets/s", f"{share:.2%} of a core"))
        rows.append(("Sensor and dashboard, signed in", f"{sensor.megabytes():.0f} MB (PSS)"))
        answers = []
        for _ in range(9):
            began = time.monotonic()
            lab.router.run("lanwarden", "status", env={"LANWARDEN_STATE": STATE})
            answers.append(time.monotonic() - began)
        return [*rows, ("lanwarden status, median of 9", f"{statistics.median(answers):.2f} s")]


def under_load() -> Table:
    headings = ("Traffic", "Sent/s", "Sent", "Read", "Ring drops", "us/packet", "Peak MB (PSS)", "Disk MB", "Blocked")
    return [headings, _loaded("1,000 UDP flows", forging=False), _loaded("forged sources", forging=True)]


def _loaded(name: str, forging: bool) -> tuple[object, ...]:
    with Lab() as lab, watched(lab) as sensor:
        sender, victim = lab.lan_host("sender"), lab.lan_host("victim")
        attack = _real_attacks(lab, victim) if forging else {}
        lab.add_addresses(sender, FORGED)
        sensor.ask("allow", who="bench", subject=sender.mac)  # or its packets would soon stop reaching the sensor
        sensor.browse()
        sources, rate, seconds = (FORGED, FORGED_RATE, 60) if forging else (sender.ipv4, RATE, RATE_SECONDS)
        command = ("python", "-m", "lab.bench.sender", sources, victim.ipv4, sender.mac, victim.mac, rate, seconds)
        before, peak = sensor.cpu_seconds(), 0.0
        sending = sender.spawn(*command, seconds=seconds + 30, stdout=subprocess.PIPE)
        wait_for(lambda: sensor.ask("status")["packets"] > 2 * FORGED_RATE)
        for host, words in attack.items():
            host.spawn(*words.split(), seconds=30)
        while sending.poll() is None:
            peak = max(peak, sensor.megabytes())
            time.sleep(1)
        sent, took = map(float, sending.communicate()[0].split())
        time.sleep(1)
        status, cpu = sensor.ask("status"), sensor.cpu_seconds() - before
        names = {host.ipv4: host.name for host in lab.hosts}
        blocked = sorted(f"{names.get(b['source'], b['kind'])} ({b['attack']})" for b in sensor.ask("blocked"))
        disk = sum(path.stat().st_size for path in lab.router.path(STATE).iterdir()) / MB
        counts = (f"{count:,.0f}" for count in (sent / took, sent, status["packets"], status["drops"]))
        cost = f"{cpu * 1e6 / status['packets']:.2f}"
        return name, *counts, cost, round(peak), f"{disk:.1f}", ", ".join(blocked[:5]) or "nobody"


def _real_attacks(lab: Lab, victim: Host) -> dict[Host, str]:
    scene = Scene(lab, "bench", 0)
    scanner, guesser = lab.lan_host("scanner"), lab.lan_host("guesser")
    port = servers.ssh(scene, victim, openssh=True)
    words = scene.write(guesser, "words", "".join(f"wrong{number}\n" for number in range(200)))
    return {
        scanner: f"nmap -n -Pn -sS -p 1-1000 {victim.ipv4}",
        guesser: f"hydra -I -l {servers.USER} -P {words} -t 8 -s {port} {victim.ipv4} ssh",
    }
