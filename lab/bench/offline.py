"""Benchmarks on files. Each function returns the rows of one table, headings first."""

import heapq
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lab.bench import frames, meter, shapes
from lab.bench.hidden import Hidden
from lab.bench.meter import Cost, Table

PYTHON = Path(sys.executable)
HIDDEN = ("portscan", "ssh_bruteforce")


@dataclass(frozen=True)
class Bench:
    capture: Path
    scratch: Path
    repeats: int

    def side_by_side(self, rules: Path, router_python: Path | None) -> Table:
        runners: dict[str, Callable[[], Cost]] = {
            "Suricata with the rules": partial(meter.suricata, self.capture, rules),
            "Suricata without rules": partial(meter.suricata, self.capture, None),
            "lanwarden scan": partial(meter.scan, PYTHON, self.capture),
        }
        if router_python:
            runners["lanwarden scan, router's numpy"] = partial(meter.scan, router_python, self.capture)
        # In turns, so that a change in the machine's load reaches them all.
        turns = [[run() for run in runners.values()] for _ in range(self.repeats)]
        costs = dict(zip(runners, map(_cheapest, zip(*turns, strict=True)), strict=True))
        ours, peer = costs["lanwarden scan"], costs["Suricata with the rules"]
        costs["Suricata with the rules, less shutdown"] = peer._replace(seconds=peer.seconds - peer.closing_seconds)
        costs["lanwarden scan, less start-up"] = ours._replace(seconds=ours.seconds - self._start_up())
        rows: Table = [("Program", "Packets", "us/packet", "Packets/CPU s", "Speed", "Peak MB")]
        for name, cost in costs.items():
            each = cost.microseconds
            speed = f"{each:.2f}", f"{1e6 / each:,.0f}", f"{peer.microseconds / each:.2f}x"
            rows.append((name, f"{cost.packets:,}", *speed, round(cost.megabytes)))
        return rows

    def shapes(self, packets: int) -> Table:
        start_up = self._start_up()

        def each(cost: Cost) -> float:
            return cost._replace(seconds=cost.seconds - start_up).microseconds

        usual = each(self._scan(self.capture))
        rows: Table = [("Shape", "CPU s 1x", "10x", "us/packet 1x", "10x", "10x over CAPTURE", "Peak MB 1x", "10x")]
        for name, shape in shapes.SHAPES.items():
            form = frames.pcapng if "pcapng" in name else frames.pcap
            small, large = (self._scan(self._save(form(itertools.islice(shape(), packets * n)))) for n in (1, 10))
            figures = (small.seconds, large.seconds, each(small), each(large), each(large) / usual)
            rows.append(
                (name, *(f"{figure:.2f}" for figure in figures), round(small.megabytes), round(large.megabytes))
            )
        return rows

    def floods(self, packets: int, recordings: Path) -> Table:
        """Each flood goes to the victim of the attack hidden in it."""
        attacks = [Hidden.find(recordings, attack) for attack in HIDDEN]
        rows: Table = [("Forged", "us/packet", "Peak MB", "Incidents", *HIDDEN)]
        for name, flood in {"nothing": lambda victim: iter(()), **shapes.FLOODS}.items():
            mixes = (heapq.merge(itertools.islice(flood(each.victim), packets), each.frames) for each in attacks)
            costs = [meter.scan(PYTHON, self._save(frames.pcap(mix))) for mix in mixes]
            cost = _cheapest(costs)
            incidents = max(len({(d["source"], d["mac"], d["class"]) for d in each.detections}) for each in costs)
            speed = f"{cost.microseconds:.2f}" if cost.packets > packets else None
            rows.append((name, speed, round(cost.megabytes), incidents, *map(Hidden.outcome, attacks, costs)))
        return rows

    def _start_up(self) -> float:
        return self._scan(self._save(frames.pcap([]))).seconds

    def _scan(self, capture: Path) -> Cost:
        return _cheapest(meter.scan(PYTHON, capture) for _ in range(self.repeats))

    def _save(self, parts: Iterator[bytes]) -> Path:
        path = self.scratch / "generated"
        with path.open("wb") as file:
            file.writelines(parts)
        return path


def _cheapest(costs: Iterable[Cost]) -> Cost:
    """The least CPU time, since other work only ever adds to it, with the most memory."""
    costs = list(costs)
    return min(costs, key=lambda cost: cost.seconds)._replace(megabytes=max(cost.megabytes for cost in costs))
