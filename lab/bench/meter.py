"""CPU time and peak memory of `lanwarden scan` and of Suricata. Unlike wall time, they survive a busy machine."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from lanwarden.errors import UserError

MB = 1e6
Table = list[tuple[object, ...]]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    packets: int
    detections: tuple[dict[str, Any], ...] = ()
    closing_seconds: float = 0  # those of `seconds` that came after the file was read

    @property
    def microseconds(self) -> float:
        return self.seconds * 1e6 / self.packets

    def without(self, other: "Cost") -> "Cost":
        return self._replace(seconds=self.seconds - other.seconds)


def scan(python: Path, capture: Path) -> Cost:
    """The whole process, start-up included."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child's peak memory starts at its parent's, so a small program has to be the parent.
        command = ["time", "-f", "%M", "-o", peak.name, python, "-m", "lanwarden", "scan", "--json", capture]
        before = os.times()
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        after = os.times()
        if done.returncode:
            raise UserError(f"scan failed on {capture}: {done.stderr.strip()}")
        kilobytes = int(peak.read())
    *detections, summary = map(json.loads, done.stdout.splitlines())
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, kilobytes * 1024 / MB, summary["packets"], tuple(detections))


def suricata(capture: Path, rules: Path | None) -> Cost:
    """From "Engine started" to its exit, on one worker thread."""
    with tempfile.TemporaryDirectory() as logs:
        files = ("-l", logs, "-S", rules or os.devnull, "-r", capture)
        command = ["suricata", "--runmode", "single", "-k", "none", *files]
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        loading, until_read, packets = 0.0, 0.0, 0
        for line in process.stdout:
            if "Engine started" in line:
                main = next(thread for thread in process.threads() if thread.id == process.pid)
                loading = main.user_time + main.system_time
            elif read := re.search(r"read 1 file, (\d+) packets", line):
                until_read, packets = sum(process.cpu_times()[:2]), int(read[1])
        usage = os.wait4(process.pid, 0)[2]
    if not (loading and packets):
        raise UserError(f"Suricata did not read {capture}; see why with `{' '.join(map(str, command))}`.")
    whole = usage.ru_utime + usage.ru_stime
    return Cost(whole - loading, usage.ru_maxrss * 1024 / MB, packets, closing_seconds=whole - until_read)
