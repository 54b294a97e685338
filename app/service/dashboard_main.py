"""The dashboard's process. The sensor sends it its sockets over a channel, and it ends when that closes."""

import json
import logging
import os
import signal
import socket
import sys
import threading
from pathlib import Path

import lanwarden.model
import lanwarden.web
from lanwarden.service.sandbox import become, drop_capabilities
from lanwarden.store.folder import dashboard_user

NICENESS = 5  # capture comes first
MAX_SOCKETS = 64


def main(channel: socket.socket) -> None:
    for each in (signal.SIGINT, signal.SIGHUP):  # meant for the sensor
        signal.signal(each, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    logging.basicConfig(format="dashboard: %(message)s", force=True, level=logging.WARNING)
    message, handles, *_ = socket.recv_fds(channel, 1 << 16, MAX_SOCKETS)
    if not message:
        return
    folder, demo = json.loads(message)
    state_dir = Path(folder).resolve()
    packages = (*lanwarden.__path__, *lanwarden.web.__path__, *lanwarden.model.__path__)
    code = map(Path, (sys.prefix, sys.base_prefix, *sys.path, *packages))
    try:
        become(dashboard_user(), [state_dir, state_dir / "web", *code])
    except OSError as error:
        if not demo:  # a root that cannot change user, as in some containers, may still see the demo
            logging.error("Cannot leave the root account (%s); allow CAP_SETUID and CAP_SETGID.", error.strerror)
            return
    drop_capabilities()
    os.chdir("/")
    os.nice(NICENESS)
    threading.Thread(target=_end_with_sensor, args=(channel,), daemon=True).start()
    lanwarden.web.serve([socket.socket(fileno=each) for each in handles], state_dir, demo)


def _end_with_sensor(channel: socket.socket) -> None:
    channel.recv(1)
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=sys.stdin.fileno()))
