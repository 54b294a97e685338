"""`lanwarden demo`."""

import argparse
from contextlib import ExitStack

from lanwarden.config import Config, with_options
from lanwarden.service.process import Process


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--listen", metavar="ADDR:PORT", help="the dashboard (default: 127.0.0.1:8420 or a free port)")


def run(args: argparse.Namespace) -> int:
    process = Process()
    from lanwarden.service.demo import Demo

    listen = with_options(Config(), {"listen": args.listen}).listen if args.listen else None
    with ExitStack() as cleanup:
        demo = Demo(cleanup, args.config, listen)
        print("This demo plays recorded traffic and touches no firewall. Ctrl-C ends it.")
        print(f"Dashboard: {demo.dashboard.urls[0]}", flush=True)
        if not demo.dashboard.announce_password():
            print("Sign in with your password, or get a new one with `lanwarden password`.", flush=True)
        demo.play(process)
    return 0
