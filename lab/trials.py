"""Detection rate and response time, live against `lanwarden run`: python -m lab.trials [--trials N]

A round is one lab with a fresh sensor, and one trial of every class.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lab.catalogue import scenarios
from lab.crossings import Crossings
from lab.host import Host, LabError
from lab.network import Lab
from lab.scene import Scene
from lab.sensor import Event, Sensor
from lab.tap import tap
from lanwarden.classes import ATTACKS, BENIGN, CLASSES
from lanwarden.config import DEFAULT_ACTIONS
from lanwarden.model.trainer.report import markdown_table

# Those that the five-blocks-a-minute breaker could spare go first. A spoofer goes alone, as it may divert any host.
EARLY = ((BENIGN, "portscan", "ddos"), ("arp_spoof",))
WAVES = (*EARLY, tuple(attack for attack in ATTACKS if not any(attack in wave for wave in EARLY)))
BENIGN_SECONDS = 20
ATTACK_SECONDS = 40
GRACE_SECONDS = 3  # for a verdict after the attack's end, and for a packet to drop after a block
SNAP = 700


@dataclass(frozen=True)
class Result:
    kind: str
    what: str
    detected: bool  # for a benign trial, falsely
    named: bool = False
    blocked: bool = False
    dropped: bool = False
    detection_seconds: float = 0
    response_seconds: float = 0


class Trial:
    def __init__(self, lab: Lab, sensor: Sensor, kind: str, seed: int) -> None:
        choices = [each for each in scenarios().values() if each.kind == kind and not each.slow]
        [self.scenario] = random.Random(f"{kind} {seed}").choices(choices, [each.takes for each in choices])
        self.kind = kind
        self.scene = Scene(lab, self.scenario.name, seed, CLASSES.index(kind))
        self._sensor = sensor

    @property
    def what(self) -> str:
        return f"{self.scenario.name} {self.scene.seed} ({self.scene.label.note if self.scene.label else 'not begun'})"

    def events(self) -> list[Event]:
        label = self.scene.label
        return [event for event in self._sensor.events if label and event.names(label, self.kind == "infiltration")]

    def play(self) -> None:
        try:
            self.scene.play(self.scenario.script)
        except (LabError, OSError) as error:  # a tool that is cut off may well fail
            if not self.events():
                print(f"{self.what}: {error}", file=sys.stderr)

    def stop_when_decided(self, now: float) -> None:
        if not self.scene.label:
            return
        decisive = [each for each in self.events() if each.action != "alert" or DEFAULT_ACTIONS[self.kind] == "alert"]
        waited = decisive and now > decisive[0].seen + GRACE_SECONDS * (decisive[0].action != "alert")
        if waited or now > self.scene.label.time + (BENIGN_SECONDS if self.kind == BENIGN else ATTACK_SECONDS):
            self.scene.over.set()

    def result(self, crossings: Crossings, ports: Sequence[int]) -> Result | None:
        label, events = self.scene.label, self.events()
        if not label or (start := crossings.first_hostile(label, ports)) is None:
            print(f"{self.what}: sent nothing hostile, so it does not count", file=sys.stderr)
            return None
        if not events:
            return Result(self.kind, self.what, detected=False)
        block = next((event for event in events if event.action != "alert"), None)
        drop = block and crossings.first_dropped(replace(label, marker=b""), ports, block.decided)
        named = any(event.attack == self.kind for event in events)
        noticed, answered = events[0].seen - start, (drop or (block or events[0]).seen) - start
        return Result(self.kind, self.what, True, named, bool(block), bool(drop), noticed, answered)


def play_wave(trials: Sequence[Trial]) -> None:
    with ThreadPoolExecutor(len(trials)) as pool:
        plays = [pool.submit(trial.play) for trial in trials]
        while not all(play.done() for play in plays):
            time.sleep(0.1)
            for trial in trials:
                trial.stop_when_decided(time.time())
    for play in plays:
        play.result()
    time.sleep(GRACE_SECONDS)


def play_round(seed: int) -> tuple[list[Result], list[str]]:
    """The results, and any block of a host that attacked nobody."""
    with tempfile.TemporaryDirectory() as scratch, Lab() as lab:
        sensor, capture = Sensor(lab, Path(scratch)), Path(scratch, "router.pcap")
        trials = {kind: Trial(lab, sensor, kind, seed) for kind in CLASSES}
        benign, attacks = trials[BENIGN], [trials[attack] for attack in ATTACKS]
        unexplained = []
        with tap(lab, capture, 2_000_000, SNAP, "any"):
            os.nice(10)  # on a real network the attackers would not take the sensor's processor
            for wave in WAVES:
                play_wave([trials[kind] for kind in wave])
                explained = {event for trial in attacks for event in trial.events()}
                unexplained.append([event for event in sensor.events if event not in explained])
        if sensor.process.poll() is not None:
            raise LabError(f"the sensor ended: {Path(scratch, 'output').read_text()}")
        ports = {host: port_number(lab, host) for host in lab.hosts if host is not lab.router}
        crossings = Crossings(capture, ports.values())
    results = [trial.result(crossings, [ports[host] for host in trial.scene.hosts]) for trial in attacks]
    false = unexplained[0]
    if benign.scene.label:
        what = f"{benign.what} {[event.attack for event in false]}"
        results.append(Result(BENIGN, what, bool(false), blocked=any(event.action != "alert" for event in false)))
    bystanders = [f"seed {seed}: {event}" for event in unexplained[-1][len(false) :] if event.action != "alert"]
    return [result for result in results if result], bystanders


def attempt_round(seed: int) -> tuple[list[Result], list[str]]:
    try:
        return play_round(seed)
    except LabError as error:
        print(f"round {seed} does not count: {error}", file=sys.stderr)
        return [], []


def port_number(lab: Lab, host: Host) -> int:
    return int(lab.router.path(f"/sys/class/net/{host.name}/ifindex").read_text())


def table(results: Sequence[Result]) -> str:
    def row(name: str, chosen: Sequence[Result]) -> tuple[object, ...]:
        counts = (sum(getattr(each, field) for each in chosen) for field in ("detected", "named", "blocked", "dropped"))
        timed = [each for each in chosen if each.detected and each.kind != BENIGN]
        times = ["", "", ""]
        if timed:
            responses = [each.response_seconds for each in timed]
            seconds = (np.median([each.detection_seconds for each in timed]), *np.percentile(responses, (50, 90)))
            times = [f"{each:.2f}" for each in seconds]
        return name, len(chosen), *counts, *times

    rows = [row(f"`{kind}`", [each for each in results if each.kind == kind]) for kind in ATTACKS]
    rows.append(row("All attacks", [each for each in results if each.kind != BENIGN]))
    rows.append(row("Benign", [each for each in results if each.kind == BENIGN]))
    counts = ("Trials", "Detected", "Named", "Blocked", "Dropped")
    return markdown_table(("Class", *counts, "Detection (s)", "Response (s)", "90th pct. (s)"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lab.trials", description=__doc__)
    parser.add_argument("--trials", type=int, default=110, help="of each class (default: %(default)s)")
    parser.add_argument("--first-seed", type=int, default=10_000, help="recordings use far lower ones")
    parser.add_argument("--jobs", type=int, default=10, help="rounds at once (default: %(default)s)")
    args = parser.parse_args()
    results: list[Result] = []
    bystanders: list[str] = []
    with multiprocessing.get_context("fork").Pool(args.jobs, maxtasksperchild=1) as pool:
        seeds = range(args.first_seed, args.first_seed + args.trials)
        for found, blocked in pool.imap_unordered(attempt_round, seeds):
            results += found
            bystanders += blocked
            for result in found:
                if result.detected == (result.kind == BENIGN):
                    print(f"{'false alarm' if result.detected else 'missed'}: {result.what}", flush=True)
    print(table(results), f"\nBystanders blocked: {len(bystanders)}", *bystanders, sep="\n")


if __name__ == "__main__":
    main()
