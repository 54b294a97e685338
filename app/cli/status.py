"""`lanwarden status`."""

import argparse
import json
from typing import Any

from lanwarden.cli import FAILED, printable
from lanwarden.config import load_config
from lanwarden.durations import spoken
from lanwarden.service.client import ask


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.epilog = "Exits with 1 if the sensor is not running or has a problem."


def run(args: argparse.Namespace) -> int:
    status = ask(load_config(args.config).state_dir, "status")
    broken = any(check["level"] == "problem" for check in status["checks"])
    print(json.dumps(status, separators=(",", ":")) if args.json else "\n".join(map(printable, _lines(status, broken))))
    return FAILED if broken else 0


def _lines(status: dict[str, Any], broken: bool) -> list[str]:
    doing = "protecting" if status["mode"] == "protect" else "observing (alerts only)"
    if status["paused"]:
        doing = f"paused for {spoken(status['paused'])}"
    rate = f"{status['packets_per_second']:,.0f} a second, {status['bytes_per_second'] * 8e-6:,.1f} Mbit/s"
    rows = [
        ("State", f"{doing}, but with a problem" if broken else doing),
        ("Interface", status["interface"]),
        ("Engine", f"{status['engine']}, {status['sensitivity']} sensitivity"),
        ("Running", f"{spoken(status['uptime'])}, version {status['version']}"),
        ("Packets", f"{status['packets']:,} ({rate}); {status['drops']:,} dropped unread"),
        ("Incidents", f"{status['incidents']:,} since the start"),
        ("Blocks", f"{status['blocks']:,} in force"),
        ("Dashboard", " ".join(status["dashboard"])),
    ]
    troubles = (check for check in status["checks"] if check["level"] != "ok")
    rows += ((check["level"].capitalize(), f"{check['message']} {check['fix']}".strip()) for check in troubles)
    return [f"{label:<10} {text}" for label, text in rows]
