"""`lanwarden block`."""

import argparse

from lanwarden import config_values
from lanwarden.cli.asking import order
from lanwarden.durations import YEAR
from lanwarden.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="IP", help="an address or a MAC; a device at home is blocked by both")
    parser.add_argument(
        "--for", dest="length", metavar="TIME", default="1h", help="such as 90, 10m or 2d (default: 1h)"
    )
    parser.epilog = "Example: lanwarden block 192.168.1.23 --for 10m"


def run(args: argparse.Namespace) -> int:
    try:
        seconds = config_values.duration(1, YEAR)(args.length)
    except ValueError as expected:
        raise UserError(f"--for cannot be {args.length!r}; use {expected}.") from None
    return order(args.config, "block", subject=args.subject, seconds=seconds)
