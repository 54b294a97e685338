"""The command line. Each command is a module with `configure(parser)` and `run(args)`, imported only when it runs."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from lanwarden import __version__
from lanwarden.errors import UserError

COMMANDS = {
    "demo": "play bundled traffic through the detector and show the dashboard; needs no root",
    "scan": "judge capture files; changes nothing",
    "run": "protect the network and serve the dashboard",
    "status": "say whether the network is protected",
    "blocked": "list the blocks in force",
    "block": "block an address or a MAC by hand",
    "unblock": "lift a block and forgive its strike",
    "allow": "never block an address, a prefix or a MAC",
    "password": "reset the dashboard's password",
    "doctor": "check that capture and blocking work",
    "classify": "classify the rows of a flow table",
    "train": "train a model",
    "evaluate": "score a model on labelled captures",
}
FAILED, MISUSED = 1, 2


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, f"{self.prog}: {message}; see `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    # numpy's BLAS would start a thread per core, which only spins on matrices as small as ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for cycles among freshly imported objects, and again at exit, would be a sixth of the start-up time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        status = import_module(f"{__name__}.{args.command}").run(args)
        sys.stdout.flush()
    except UserError as error:
        complain(str(error))
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit
        return 128 + signal.SIGPIPE
    return status


def complain(message: str) -> None:
    print(f"lanwarden: {printable(message)}", file=sys.stderr)


def printable(text: str) -> str:
    """Text that cannot steer a terminal or forge a line."""
    return text if text.isprintable() else "".join(each if each.isprintable() else "?" for each in text)


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    config_help = "the settings, in UCI syntax (default: /etc/config/lanwarden, if it exists)"
    parser = Parser(prog="lanwarden", description="Detects and blocks intrusions on a home network.")
    parser.add_argument("--version", action="version", version=f"lanwarden {__version__}")
    parser.add_argument("--config", metavar="FILE", help=config_help)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    words = (word for word, before in zip(argv, ["", *argv], strict=False) if before != "--config")
    chosen = next((word for word in words if word in COMMANDS), None)
    for name, summary in COMMANDS.items():
        if name != chosen and chosen in argv[:1]:
            continue  # it could appear in no help or error, and parsers are slow to make
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            command.add_argument("--config", metavar="FILE", default=argparse.SUPPRESS, help=config_help)
            import_module(f"{__name__}.{name}").configure(command)
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        parser.exit(MISUSED)
    return args
