"""Print every benchmark's table: python -m lab.bench CAPTURE RULES"""

import argparse
import compileall
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from lab.bench import live, shapes, throughput
from lab.bench.meter import Table
from lab.bench.offline import Bench
from lab.host import PATH, LabError
from lanwarden.cli.terminal import table
from lanwarden.errors import UserError

ROOT = Path(__file__).parents[2]
# Each part, with the programs that it runs. The last three build a lab, which takes root.
PARTS = {
    "peers": ("time", "suricata"),
    "shapes": ("time",),
    "floods": ("time",),
    "rest": ("nft", "curl", "ping"),
    "load": ("nft", "curl", "nmap", "hydra", "sshd"),
    "throughput": ("nft", "iperf3"),
}
IN_THE_LAB = ("rest", "load", "throughput")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m lab.bench", description="Measure speed and memory.")
    parser.add_argument("capture", type=Path, help="an uncompressed capture, read by Lanwarden and by Suricata")
    parser.add_argument("rules", type=Path, help="a Suricata rule file, or a folder of .rules files")
    parser.add_argument("--router-python", type=Path, help="an interpreter with OpenWrt's numpy and no onnxruntime")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--repeats", type=int, default=5, help="runs of each file (default: %(default)s)")
    args = parser.parse_args()
    for path in filter(None, (args.capture, args.rules, args.router_python)):
        if not path.exists():
            parser.error(f"{path} does not exist")
    return args


def _check_needs(part: str) -> None:
    if missing := [program for program in PARTS[part] if not shutil.which(program, path=PATH)]:
        raise UserError(f"install {', '.join(missing)}.")
    if part in IN_THE_LAB and os.geteuid():
        raise UserError("the lab needs root.")


def _rule_file(rules: Path, scratch: Path) -> Path:
    joined = scratch / "all.rules"
    joined.write_bytes(b"\n".join(map(Path.read_bytes, sorted(rules.rglob("*.rules")) if rules.is_dir() else [rules])))
    return joined


def _machine() -> str:
    model = re.search(r"(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def main() -> int:
    args = _arguments()
    for folder in ("app", "model", "web"):
        compileall.compile_dir(ROOT / folder, quiet=1)  # as an installer does
    print(_machine())
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.capture, Path(scratch), args.repeats)
        parts: dict[str, tuple[str, Callable[[], Table]]] = {
            "peers": (
                f"Side by side on {args.capture.name}",
                lambda: bench.side_by_side(_rule_file(args.rules, bench.scratch), args.router_python),
            ),
            "shapes": (
                f"Shapes of {shapes.PACKETS:,} packets and ten times that; us/packet leaves out start-up",
                lambda: bench.shapes(shapes.PACKETS),
            ),
            "floods": (
                "Real attacks hidden in a million forged packets",
                lambda: bench.floods(1_000_000, ROOT / "tests" / "captures"),
            ),
            "rest": ("Live, at rest", live.at_rest),
            "load": ("Live, under load; a scanner and an SSH guesser hide among the forged sources", live.under_load),
            "throughput": (f"iperf3 through the router, median of {throughput.ROUNDS}", throughput.throughput),
        }
        failures = 0
        for part in args.only:
            title, measure = parts[part]
            print(f"\n{title} (load average {os.getloadavg()[0]:.1f})", flush=True)
            try:
                _check_needs(part)
                headings, *rows = measure()
                print(table(list(map(str, headings)), rows), flush=True)
            except (UserError, LabError) as error:
                failures += 1
                print(f"Not measured: {error}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
