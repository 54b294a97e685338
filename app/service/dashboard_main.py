"""The dashboard's process: `python -m ... STATE_DIR demo|live SOCKET...`. It ends when its stdin closes."""

import logging
import os
import signal
import socket
import sys
import threading
from pathlib import Path

import lanwarden.model
import lanwarden.web
from lanwarden.service.sandbox import dashboard_user, give_up_privileges

NICENESS = 5  # capture comes first


def main(state_dir: Path, demo: bool, sockets: list[socket.socket]) -> None:
    for each in (signal.SIGINT, signal.SIGHUP):  # meant for the sensor
        signal.signal(each, signal.SIG_IGN)
    logging.basicConfig(format="dashboard: %(message)s")
    code = (
        sys.prefix,
        sys.base_prefix,
        *sys.path,
        *lanwarden.__path__,
        *lanwarden.web.__path__,
        *lanwarden.model.__path__,
    )
    give_up_privileges(dashboard_user(), [state_dir, state_dir / "web", *map(Path, code)])
    os.chdir("/")
    os.nice(NICENESS)
    threading.Thread(target=_end_with_sensor, daemon=True).start()
    lanwarden.web.serve(sockets, state_dir, demo)


def _end_with_sensor() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2] == "demo", [socket.socket(fileno=int(each)) for each in sys.argv[3:]])
