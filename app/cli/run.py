"""`lanwarden run`: the sensor and its dashboard."""

import argparse
from contextlib import ExitStack

from lanwarden.service.child import Child
from lanwarden.service.process import Process


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--interface", metavar="IF", help="where to capture (default: the LAN bridge)")
    parser.add_argument("--listen", metavar="ADDR:PORT", help="the dashboard (default: port 8420 of the LAN addresses)")
    parser.epilog = "SIGHUP reloads the config. Example: sudo lanwarden run --interface br-lan"


def run(args: argparse.Namespace) -> int:
    process = Process()
    process.reload_on_hangup()
    child = Child.forked()
    from lanwarden.service.live import Live

    overrides = {name: value for name in ("interface", "listen") if (value := getattr(args, name))}
    with ExitStack() as cleanup:
        Live(cleanup, process, child, args.config, overrides).capture()
    return 0
