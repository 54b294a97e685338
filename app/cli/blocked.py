"""`lanwarden blocked`."""

import argparse
import json
from typing import Any

from lanwarden.cli import complain
from lanwarden.cli.terminal import table
from lanwarden.config import load_config
from lanwarden.durations import spoken
from lanwarden.service.client import SensorDownError, ask
from lanwarden.store.standing import stored_blocks

HEADINGS = ("Source", "Device", "Measure", "Class", "Strikes", "Left", "Dropped", "State")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    state_dir = load_config(args.config).state_dir
    try:
        blocks = ask(state_dir, "blocked")
    except SensorDownError as error:
        blocks = stored_blocks(state_dir)
        complain(str(error))
    if args.json:
        for block in blocks:
            print(json.dumps(block, separators=(",", ":")))
    else:
        print(table(HEADINGS, map(_row, blocks)) if blocks else "Nothing is blocked.")
    return 0


def _row(block: dict[str, Any]) -> list[object]:
    state = f"failed: {block['error']}" if block["state"] == "failed" else block["state"]
    return [
        block["source"] or f"many, toward {block['target']}",
        block["name"] or block["mac"],
        f"{block['action']} {block['kind']}",
        block["attack"] or "by hand",
        block["strikes"],
        spoken(block["seconds"]),
        f"{block['dropped']:,}",
        f"{state}, but still answered" if block["still_answered"] else state,
    ]
