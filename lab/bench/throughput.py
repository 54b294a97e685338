"""What 10,000 blocks cost the traffic that a router forwards."""

import json
import shutil
import tempfile
from collections.abc import Collection
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from lab.bench.live import STATE, wait_for, watched
from lab.bench.meter import Table
from lab.network import Lab
from lanwarden.config import Config
from lanwarden.durations import DAY
from lanwarden.service.no_firewall import NoFirewall
from lanwarden.service.warden import Warden
from lanwarden.store.store import Store

BLOCKS = 10_000
ROUNDS, SECONDS = 9, 2
UNLIMITED, GIGABIT = "0", "1G"
# Every OpenWrt router tracks connections, with or without Lanwarden.
TRACKING = "table inet router { chain forward { type filter hook forward priority 0; ct state established accept; }; }"


class Route:
    def __init__(self, stack: ExitStack, blocks: bool, sensing: bool) -> None:
        lab = stack.enter_context(Lab())
        self._laptop, self._server = lab.lan_host("laptop"), lab.outside_host("server")
        lab.router.run("nft", "--file", "-", input=TRACKING)
        if blocks:
            _store_blocks(lab.router.path(STATE))
            sensor = stack.enter_context(watched(lab))
            wait_for(lambda: sum(block["state"] == "applied" for block in sensor.ask("blocked")) == BLOCKS)
            if not sensing:
                sensor.process.kill()
        self._server.spawn("iperf3", "--server")
        self._server.wait_for_port(5201)

    def megabits(self, limit: str) -> tuple[float, float]:
        """A second, and a CPU second of the two ends, in which the kernel does the router's work too."""
        command = ("iperf3", "--json", "--client", self._server.ipv4, "--time", SECONDS, "--bitrate", limit)
        result = json.loads(self._laptop.run(*command).stdout)["end"]
        speed, busy = result["sum_received"]["bits_per_second"] / 1e6, result["cpu_utilization_percent"]
        return speed, speed * 100 / (busy["host_total"] + busy["remote_total"])


def _store_blocks(state_dir: Path) -> None:
    """As an earlier run would have left them."""
    with tempfile.TemporaryDirectory() as folder:
        with closing(Store(Path(folder))) as store:
            warden = Warden(Config(), None, store, NoFirewall())
            for number in range(BLOCKS):
                warden.orders("bench").block(f"198.18.{number >> 8}.{number & 255}", DAY)
            warden.save()
        shutil.copytree(folder, state_dir)


def throughput() -> Table:
    with ExitStack() as stack:
        routes = {
            "no Lanwarden": Route(stack, blocks=False, sensing=False),
            f"{BLOCKS:,} blocks, sensor stopped": Route(stack, blocks=True, sensing=False),
            f"{BLOCKS:,} blocks, sensor running": Route(stack, blocks=True, sensing=True),
        }
        flat_out, per_cpu = _medians(routes.values(), UNLIMITED)
        gigabit, _ = _medians(routes.values(), GIGABIT)
    columns = (
        [f"{each:,.0f} ({each / column[0] - 1:+.1%})" for each in column] for column in (gigabit, flat_out, per_cpu)
    )
    headings = ("Router", "Mbit/s, 1 Gbit/s offered", "Mbit/s, flat out", "Mbit per CPU s, flat out")
    return [headings, *zip(routes, *columns, strict=True)]


def _medians(routes: Collection[Route], limit: str) -> list[list[float]]:
    """Of each figure, for each route. They take turns, so that a change in the machine's load reaches them all."""
    return np.median([[route.megabits(limit) for route in routes] for _ in range(ROUNDS)], axis=0).T.tolist()
