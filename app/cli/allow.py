"""`lanwarden allow`."""

import argparse

from lanwarden.cli.asking import order
from lanwarden.cli.terminal import table
from lanwarden.config import load_config
from lanwarden.errors import UserError
from lanwarden.store.standing import stored_standing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subject", nargs="?", metavar="IP", help="an address, a prefix or a MAC; without one, list them"
    )
    parser.add_argument("--remove", action="store_true", help="take it off the allowlist")
    parser.epilog = "Allowing lifts any block on it. Example: lanwarden allow 192.168.1.23"


def run(args: argparse.Namespace) -> int:
    if args.subject is not None:
        return order(args.config, "disallow" if args.remove else "allow", subject=args.subject)
    if args.remove:
        raise UserError("--remove needs an entry; `lanwarden allow` lists them.")
    config = load_config(args.config)
    rows: list[tuple[object, ...]] = [(entry, None, "the config") for entry in config.allow]
    rows += ((each.entry, each.mac, "the owner") for each in stored_standing(config.state_dir).allowlist.values())
    print(table(("Entry", "Device", "Set by"), rows) if rows else "The allowlist is empty.")
    return 0
