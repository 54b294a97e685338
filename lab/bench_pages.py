"""Times every page of the dashboard over HTTP, with every table at its cap: `python -m lab.bench_pages`."""

import time
from dataclasses import asdict
from http.client import HTTPConnection
from ipaddress import ip_address
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import psutil

from lab.page_stage import PASSWORD, SAMPLE, Stage, device
from lanwarden.classes import ATTACKS
from lanwarden.config import Config
from lanwarden.defend.blocks import MAX_BLOCKS
from lanwarden.defend.exceptions import MAX_EXCEPTIONS, Allowed, Expected
from lanwarden.defend.incident import Incident
from lanwarden.durations import DAY, HOUR
from lanwarden.store import schema
from lanwarden.store.records import Records
from lanwarden.system.resources import ResourceSampler
from lanwarden.web.credentials import Credentials

ROUNDS = 21
OUTSIDE = ip_address("198.18.0.0")
PAGES = (
    *("/", "/?span=7d", "/detections", "/detections?page=800", "/detections?q=refused", "/detections?q=198.18.3"),
    *("/detections?q=device-7", "/detections?q=tried+ports+refused+nothing", "/detections?device=02:00:0a:00:00:07"),
    *("/detections?device=outside&action=block&since=7d", "/detections?class=portscan&action=alert&since=24h"),
    *(f"/detections/{schema.MAX_INCIDENTS}", "/blocked", "/blocked?page=500&history=300", "/devices"),
    *("/resources", "/resources?span=7d", "/settings", "/model"),
    *("/api/v1/status", "/api/v1/incidents", "/metrics"),
)
EXPORTS = ("/detections.csv", "/api/v1/blocks")


def full_history() -> Records:
    """All incidents fall within the last day, which is the worst case for the overview."""
    dice, now = Random(1), time.time()
    devices = [device(number + 2, f"device-{number + 2}") for number in range(schema.MAX_DEVICES)]
    incidents = []
    for number in range(1, schema.MAX_INCIDENTS + 1):
        culprit, victim = dice.choice([None, dice.choice(devices)]), dice.choice(devices)
        moment = now - 0.9 * DAY * (1 - number / schema.MAX_INCIDENTS)
        incidents.append(
            Incident(
                id=number,
                time=moment,
                last_time=moment,
                source=ip_address(culprit["addresses"]) if culprit else OUTSIDE + number,
                mac=culprit["mac"] if culprit else None,
                target=ip_address(victim["addresses"]),
                attack=dice.choice(ATTACKS),
                confidence=0.99,
                action=dice.choice(("block", "limit", "alert")),
                seconds=60,
                reason=f"Tried {number} ports on one host in the last 10 seconds; {number // 2} refused.",
                why="The device was blocked by its MAC and its addresses.",
                evidence=SAMPLE,
            )
        )
    usage = asdict(ResourceSampler(2.7, 6.4).sample(0, 0))
    deed = {"time": now, "who": "lanwarden", "what": "block", "subject": "198.18.0.1", "detail": "portscan, for 71 s"}
    return Records(
        incidents=incidents,
        history=[deed] * schema.MAX_HISTORY,
        devices=devices,
        traffic=[
            {"time": start, "packets": 9000, "bytes": dice.randrange(10**9)}
            for start in _starts(now, schema.TRAFFIC_DAYS, schema.TRAFFIC_SECONDS)
        ],
        resources=[{**usage, "hour": start} for start in _starts(now, Config().retention_days, HOUR)],
    )


def fill_standing(stage: Stage) -> None:
    defence = stage.warden.defence
    orders = stage.warden.orders("lanwarden")
    for number in range(MAX_BLOCKS):
        orders.block(str(OUTSIDE + number), DAY)
    for number in range(MAX_EXCEPTIONS):
        entry = str(OUTSIDE + MAX_BLOCKS + number)
        defence.allowlist[entry] = Allowed(entry, None, time.time())
        defence.expected[entry, "portscan"] = Expected(entry, "portscan", time.time())
    stage.warden.enforce()
    stage.sensor.save_all()


def main() -> None:
    with TemporaryDirectory() as folder, Stage(Path(folder), full_history()) as stage:
        fill_standing(stage)
        connection = HTTPConnection(stage.serve().removeprefix("http://"))
        headers = _sign_in(connection) | {"Authorization": f"Bearer {Credentials(stage.state_dir).new_token()}"}
        (dashboard,) = psutil.Process().children()
        sizes = stage.warden.query("SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size")
        print(f"Database: {sizes[0]['size'] / (1 << 20):.1f} MiB of {Config().database_mb}")
        print(f"{'ms: median':>10} {'slowest':>8} {'CPU':>6} {'kB':>6}  page")
        for path in (*PAGES, *EXPORTS):
            size = _fetch(connection, path, headers)
            times, cpu_before = [], _cpu_seconds(dashboard)
            for _ in range(ROUNDS if path in PAGES else 3):
                start = time.perf_counter()
                _fetch(connection, path, headers)
                times.append(1000 * (time.perf_counter() - start))
            cpu = 1000 * (_cpu_seconds(dashboard) - cpu_before) / len(times)
            print(f"{median(times):10.1f} {max(times):8.1f} {cpu:6.1f} {size / 1000:6.0f}  {path}")
            if path == PAGES[-1]:
                print(f"Dashboard after every page: {dashboard.memory_full_info().pss / 1e6:.0f} MB (PSS)")


def _starts(now: float, days: int, step: int) -> range:
    return range(int(now) // step * step - days * DAY + step, int(now), step)


def _sign_in(connection: HTTPConnection) -> dict[str, str]:
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST", "/sign-in", urlencode({"password": PASSWORD}), form)
    with connection.getresponse() as response:
        response.read()
        return {"Cookie": "; ".join(each.partition(";")[0] for each in response.headers.get_all("Set-Cookie", []))}


def _fetch(connection: HTTPConnection, path: str, headers: dict[str, str]) -> int:
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        assert response.status == 200, f"{path} gave {response.status}"
        return len(response.read())


def _cpu_seconds(dashboard: psutil.Process) -> float:
    """Of the dashboard and of this process, which is both the sensor and the client."""
    return sum(dashboard.cpu_times()[:2]) + time.process_time()


if __name__ == "__main__":
    main()
