"""`lanwarden unblock`."""

import argparse

from lanwarden.cli.asking import order


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="IP", help="an address, a prefix or a MAC; every block on it is lifted")
    parser.epilog = "Example: lanwarden unblock 192.168.1.23"


def run(args: argparse.Namespace) -> int:
    return order(args.config, "unblock", subject=args.subject)
