"""`lanwarden password`."""

import argparse
import getpass
import sys

from lanwarden.config import load_config
from lanwarden.errors import UserError
from lanwarden.service.dashboard import share_state
from lanwarden.web.credentials import reset_password


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--choose", action="store_true", help="ask for a password, or read one from stdin")
    parser.epilog = "Without --choose, it prints a random one. Either way, every session ends."


def run(args: argparse.Namespace) -> int:
    state_dir = load_config(args.config).state_dir
    chosen = _asked() if args.choose else None
    share_state(state_dir)
    password = reset_password(state_dir, chosen)
    print("The password is set." if args.choose else f"Password: {password}")
    return 0


def _asked() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        password = getpass.getpass("New password: ")
        if password == getpass.getpass("Once more: "):
            return password
    except EOFError:
        pass
    raise UserError("The same password was not typed twice, so nothing changed; try again.")
