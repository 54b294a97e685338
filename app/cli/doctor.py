"""`lanwarden doctor`: tries capture and blocking, and names the fix for each problem."""

import argparse
import json
from collections.abc import Iterator

from lanwarden.cli import FAILED, printable
from lanwarden.config import Config, load_config, with_options
from lanwarden.errors import UserError
from lanwarden.service.client import ask
from lanwarden.system import checks, trials
from lanwarden.system.checks import OK, PROBLEM, Check, from_error
from lanwarden.system.discovery import discover

LISTEN_SECONDS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--interface", metavar="IF", help="the device to listen on (default: the config's, or the LAN)")
    parser.add_argument("--json", action="store_true", help="one object a line")


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    if args.interface:
        config = with_options(config, {"interface": args.interface})
    levels = set()
    for check in _examine(config):
        levels.add(check.level)
        if args.json:
            print(json.dumps(check._asdict()), flush=True)
            continue
        print(f"{check.level:9}{check.name:12}{printable(check.message)}", flush=True)
        if check.fix:
            print(f"{'':9}{'fix':12}{printable(check.fix)}")
    return FAILED if PROBLEM in levels else 0


def _examine(config: Config) -> Iterator[Check]:
    try:
        ask(config.state_dir, "status")
        yield Check("sensor", OK, "The sensor is running.")
    except UserError as error:
        yield from_error("sensor", PROBLEM, str(error))
    trial = trials.trial_block(config)
    if not trial.error:
        yield Check("trial", OK, f"A block of {trials.TRIAL.parts[0]} was added and removed.")
    yield from checks.firewall_checks(trial)
    try:
        facts = discover(config)
        yield from checks.system_checks(facts, config)
        yield from checks.capture_checks(facts, trials.listen(facts.interface, LISTEN_SECONDS))
    except UserError as error:
        yield from_error("packets", PROBLEM, str(error))
