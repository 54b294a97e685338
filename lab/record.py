"""Record scenarios as labelled captures: python -m lab.record DIR [--only NAME ...] [--seeds N ...]"""

import argparse
import csv
import fcntl
import gzip
import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.catalogue import Scenario, scenarios
from lab.host import LabError
from lab.network import Lab
from lab.scenarios.everyday import background
from lab.scene import Label, Scene
from lab.tap import is_hostile, read, tap
from lanwarden.classes import BENIGN
from lanwarden.durations import HOUR

COLUMNS = ("file", "class", "attackers", "victims", "attack_start", "packets", "hours", "what", "note", "repo")
MANIFEST = "MANIFEST.tsv"
LONGEST_SECONDS = 400

Row = dict[str, str]


@dataclass(frozen=True)
class Take:
    scenario: Scenario
    seed: int
    folder: Path
    packets: int = 12_000

    @property
    def file(self) -> str:
        return f"{self.scenario.kind}/{self.scenario.name}-{self.seed}.pcap.gz"


def record(take: Take) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        raw = Path(scratch, "raw.pcap")
        label = _perform(take, raw)
        frames = read(raw)
        start = ""
        if take.scenario.kind != BENIGN:
            hostile = (time for time, frame in frames if time >= label.time and is_hostile(frame, label))
            if (first := next(hostile, None)) is None:
                raise LabError("no hostile packet was captured")
            start = f"{first - 1e-6:.6f}"  # never after the packet, however it is rounded
        compress(raw, take.folder / take.file)
    hours = f"{(frames[-1][0] - frames[0][0]) / HOUR:.4f}"
    parties = (",".join(label.attackers), ",".join(label.victims))
    values = (take.file, take.scenario.kind, *parties, start, str(len(frames)), hours, take.scenario.name, label.note)
    return dict(zip(COLUMNS, (*values, "lab"), strict=True))


def compress(raw: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_suffix(".part")
    unfinished.write_bytes(gzip.compress(raw.read_bytes(), 6, mtime=0))
    unfinished.replace(target)


def _perform(take: Take, raw: Path) -> Label:
    with Lab(LONGEST_SECONDS) as lab, tap(lab, raw, take.packets, take.scenario.snap) as capture:
        scene = Scene(lab, take.scenario.name, take.seed)
        others = Scene(lab, f"behind {take.scenario.name}", take.seed, index=1)

        def end_when_full() -> None:
            capture.wait()
            scene.over.set()

        threading.Thread(target=end_when_full, daemon=True).start()
        behind = threading.Thread(target=others.play, args=[background])
        behind.start()
        try:
            scene.play(take.scenario.script)
        finally:
            others.over.set()
            behind.join()
    if not scene.label:
        raise LabError("the scenario never began")
    return scene.label


def _attempt(take: Take) -> tuple[Take, Row | str]:
    try:
        return take, record(take)
    except Exception as error:
        return take, repr(error)


def read_manifest(folder: Path) -> list[Row]:
    if not (folder / MANIFEST).exists():
        return []
    with (folder / MANIFEST).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _add_to_manifest(folder: Path, row: Row) -> None:
    lock = os.open(folder, os.O_RDONLY)  # against another recorder in the same folder
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        rows = {known["file"]: known for known in [*read_manifest(folder), row]}
        unfinished = folder / f"{MANIFEST}.part"
        with unfinished.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows[name] for name in sorted(rows))
        unfinished.replace(folder / MANIFEST)
    finally:
        fcntl.flock(lock, fcntl.LOCK_UN)  # a worker forked meanwhile shares the descriptor
        os.close(lock)


def record_all(takes: Sequence[Take], jobs: int) -> int:
    """Record side by side, each take in a process of its own. Returns how many failed."""
    failures = 0
    with multiprocessing.get_context("fork").Pool(jobs, maxtasksperchild=1) as pool:
        for take, result in pool.imap_unordered(_attempt, takes):
            if isinstance(result, str):
                failures += 1
                print(f"FAILED {take.file}: {result}", file=sys.stderr, flush=True)
            else:
                _add_to_manifest(take.folder, result)
                print(f"{take.file}: {result['packets']} packets; {result['note']}", flush=True)
    return failures


def main() -> int:
    known = scenarios()
    names = sorted({*known, *(each.kind for each in known.values())})
    parser = argparse.ArgumentParser(prog="python -m lab.record", description="Record labelled lab captures, as root.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, metavar="NAME", help="scenarios or classes")
    parser.add_argument("--seeds", nargs="+", type=int, help="default: 0 up to each scenario's number of takes")
    parser.add_argument("--missing", action="store_true", help="keep what the manifest already lists")
    parser.add_argument("--jobs", type=int, default=24, help="labs at once (default: %(default)s)")
    args = parser.parse_args()
    chosen = [each for each in known.values() if not args.only or {each.name, each.kind} & set(args.only)]
    kept = {row["file"] for row in read_manifest(args.folder)} if args.missing else set()
    takes = [Take(each, seed, args.folder) for each in chosen for seed in args.seeds or range(each.takes)]
    takes = sorted((take for take in takes if take.file not in kept), key=lambda take: take.seed)
    return 1 if record_all(takes, args.jobs) else 0


if __name__ == "__main__":
    sys.exit(main())
