"""Fuzz each target for a bounded time: python -m lab.fuzz [TARGET ...] [--seconds N] [--out DIR]"""

import argparse
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from lab.fuzz.seeds import seeds

LONGEST_INPUT = 8192
SECONDS_PER_INPUT = 20


def fuzz(target: str, starts: list[bytes], seconds: int, out: Path) -> bool:
    corpus, log = out / target, out / f"{target}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, start in enumerate(starts):
        (corpus / f"seed-{index}").write_bytes(start)
    limits = f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}", f"-timeout={SECONDS_PER_INPUT}"
    command = [sys.executable, "-m", "lab.fuzz.harness", target, str(corpus), f"-artifact_prefix={corpus}-", *limits]
    with log.open("w") as output:
        passed = subprocess.run(command, stdout=output, stderr=output).returncode == 0
    runs = re.findall(r"^#(\d+)", log.read_text(errors="replace"), re.MULTILINE) or ["0"]
    print(f"{target}: {int(runs[-1]):,} inputs, {'no fault' if passed else f'FAILED; see {log}'}", flush=True)
    return passed


def main() -> int:
    known = seeds()
    parser = argparse.ArgumentParser(prog="python -m lab.fuzz", description="Fuzz the parsers with atheris.")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(known)} (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="for each target (default: %(default)s)")
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"), help="for inputs, logs and failing inputs")
    args = parser.parse_args()
    if unknown := set(args.targets) - known.keys():
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(known)}")
    if args.seconds < 1:
        parser.error("--seconds must be at least 1")
    if not find_spec("atheris"):
        parser.error("atheris is missing; run `pip install atheris`")
    results = [fuzz(target, known[target], args.seconds, args.out) for target in args.targets or known]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
