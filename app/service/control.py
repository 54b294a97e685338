"""The sensor's end of the control socket."""

import json
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lanwarden.errors import UserError
from lanwarden.service import client

MAX_REQUEST_BYTES = 64 << 10
REQUEST_SECONDS = 2.0
WORKERS = 4

Dispatch = Callable[[str, Mapping[str, Any]], object]

log = logging.getLogger(__name__)


class ControlServer:
    """Serves root, our own user and the dashboard's, whatever the socket's file mode."""

    def __init__(self, state_dir: Path, dispatch: Dispatch, dashboard_user: int) -> None:
        self._state_dir, self._dispatch, self._dashboard_user = state_dir, dispatch, dashboard_user
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._unlink()
            with client.socket_path(state_dir) as path:
                self._socket.bind(path)
                os.chmod(path, 0o666)
        except OSError:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.bind(client.diskless_name(state_dir))
        self._socket.listen(64)
        for _ in range(WORKERS):
            threading.Thread(target=self._serve, name="control", daemon=True).start()

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        with suppress(OSError):
            self._unlink()

    def _unlink(self) -> None:
        (self._state_dir / client.SOCKET).unlink(missing_ok=True)

    def _serve(self) -> None:
        while True:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                return
            with connection, suppress(OSError):
                if client.peer_user(connection) in (0, os.geteuid(), self._dashboard_user):
                    reply = answer(_read_line(connection), self._dispatch)
                else:
                    reply = b'{"error": "Only root may ask the sensor; run this with sudo."}\n'
                connection.settimeout(REQUEST_SECONDS)
                connection.sendall(reply)


def answer(request: bytes, dispatch: Dispatch) -> bytes:
    try:
        reply = {"result": dispatch(*_parse(request))}
    except UserError as error:
        reply = {"error": str(error)}
    except Exception as fault:  # one bad command must not end the control socket
        log.exception("A command failed.")
        reply = {"error": f"The sensor met an internal fault ({type(fault).__name__}); please report it."}
    return json.dumps(reply).encode() + b"\n"


def _parse(request: bytes) -> tuple[str, dict[str, Any]]:
    if len(request) > MAX_REQUEST_BYTES:
        raise UserError(f"The request is over {MAX_REQUEST_BYTES >> 10} KB; send less at a time.")
    with suppress(ValueError, RecursionError):
        match json.loads(request):
            case {"command": str(command), "arguments": dict(arguments)}:
                return command, arguments
    raise UserError('The request is not understood; send one line of JSON with "command" and "arguments".')


def _read_line(connection: socket.socket) -> bytes:
    request, deadline = b"", time.monotonic() + REQUEST_SECONDS
    while b"\n" not in request and len(request) <= MAX_REQUEST_BYTES:
        connection.settimeout(max(0.001, deadline - time.monotonic()))
        if not (more := connection.recv(MAX_REQUEST_BYTES)):
            break
        request += more
    return request.partition(b"\n")[0]
