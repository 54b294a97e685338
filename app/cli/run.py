"""`lanwarden run`: the sensor and its dashboard."""

import argparse
import signal
from contextlib import ExitStack

from lanwarden.service import process


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--interface", metavar="IF", help="where to capture (default: the LAN bridge)")
    parser.add_argument("--listen", metavar="ADDR:PORT", help="the dashboard (default: port 8420 of the LAN addresses)")
    parser.epilog = "SIGHUP reloads the config. Example: sudo lanwarden run --interface br-lan"


def run(args: argparse.Namespace) -> int:
    stopped = process.begin()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    from lanwarden.service.live import Live

    overrides = {name: value for name in ("interface", "listen") if (value := getattr(args, name))}
    with ExitStack() as cleanup:
        live = Live(cleanup, args.config, overrides)
        signal.signal(signal.SIGHUP, lambda *_: live.request_reload())
        live.capture(stopped)
    return 0
