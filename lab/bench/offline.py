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
        *spent, start_up = self._in_turns(*runners.values(), self._scanner(frames.pcap([]), "empty"))
        costs = dict(zip(runners, spent, strict=True))
        ours, peer = costs["lanwarden scan"], costs["Suricata with the rules"]
        costs["Suricata with the rules, less shutdown"] = peer._replace(seconds=peer.seconds - peer.closing_seconds)
        costs["lanwarden scan, less start-up"] = ours.without(start_up)
        rows: Table = [("Program", "Packets", "us/packet", "Packets/CPU s", "Speed", "Peak MB")]
        for name, cost in costs.items():
            each = cost.microseconds
            speed = f"{each:.2f}", f"{1e6 / each:,.0f}", f"{peer.microseconds / each:.2f}x"
            rows.append((name, f"{cost.packets:,}", *speed, round(cost.megabytes)))
        return rows

    def shapes(self, packets: int) -> Table:
        empty, usual = self._scanner(frames.pcap([]), "empty"), partial(meter.scan, PYTHON, self.capture)
        rows: Table = [("Shape", "CPU s 1x", "10x", "us/packet 1x", "10x", "10x over CAPTURE", "Peak MB 1x", "10x")]
        for name, shape in shapes.SHAPES.items():
            form = frames.pcapng if "pcapng" in name else frames.pcap
            sized = (self._scanner(form(itertools.islice(shape(), packets * n)), f"{n}x") for n in (1, 10))
            start_up, small, large, crowded = self._in_turns(empty, *sized, usual)
            each = [cost.without(start_up).microseconds for cost in (small, large, crowded)]
            figures = (small.seconds, large.seconds, *each[:2], each[1] / each[2])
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
            costs = [self._scanner(frames.pcap(mix), "flood")() for mix in mixes]
            cost = _cheapest(costs)
            incidents = max(len({(d["source"], d["mac"], d["class"]) for d in each.detections}) for each in costs)
            speed = f"{cost.microseconds:.2f}" if cost.packets > packets else None
            rows.append((name, speed, round(cost.megabytes), incidents, *map(Hidden.outcome, attacks, costs)))
        return rows

    def _in_turns(self, *runners: Callable[[], Cost]) -> list[Cost]:
        """So that a change in the machine's load reaches them all."""
        turns = [[run() for run in runners] for _ in range(self.repeats)]
        return list(map(_cheapest, zip(*turns, strict=True)))

    def _scanner(self, parts: Iterator[bytes], name: str) -> Callable[[], Cost]:
        with (self.scratch / name).open("wb") as file:
            file.writelines(parts)
        return partial(meter.scan, PYTHON, self.scratch / name)


def _cheapest(costs: Iterable[Cost]) -> Cost:
    """The least CPU time, since other work only ever adds to it, with the most memory."""
    costs = list(costs)
    return min(costs, key=lambda cost: cost.seconds)._replace(megabytes=max(cost.megabytes for cost in costs))
