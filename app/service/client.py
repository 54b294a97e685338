"""Asks the sensor, over its Unix socket: one line of JSON each way. `service.commands` has the commands."""

import json
import os
import socket
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lanwarden.errors import UserError

SOCKET = "control.sock"
TIMEOUT = 10.0  # a change is answered only once it is on disk and the firewall has tried it
CREDENTIALS = struct.Struct("iII")  # process, user, group


class SensorDownError(UserError):
    """No sensor answers."""


class NotRunningError(SensorDownError):
    """No sensor listens."""


def ask(state_dir: Path, command: str, timeout: float = TIMEOUT, /, **arguments: Any) -> Any:
    """The command's result. A refusal is raised as a UserError."""
    try:
        with _connect(state_dir, timeout) as connection, connection.makefile("rb") as replies:
            connection.sendall(json.dumps({"command": command, "arguments": arguments}).encode() + b"\n")
            reply = json.loads(replies.readline())
    except PermissionError:
        raise UserError(f"You may not use the sensor's files in {state_dir}; run this with sudo.") from None
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        raise NotRunningError("The sensor is not running; start the lanwarden service or `lanwarden run`.") from None
    except (OSError, ValueError):
        raise SensorDownError("The sensor does not answer; restart the lanwarden service.") from None
    if "error" in reply:
        raise UserError(reply["error"])
    return reply["result"]


@contextmanager
def socket_path(state_dir: Path) -> Iterator[str]:
    """A path that fits the 107 bytes of a socket's address, however deep the folder lies."""
    folder = os.open(state_dir, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET}"
    finally:
        os.close(folder)


def diskless_name(state_dir: Path) -> str:
    """Where a sensor listens whose disk is full or read-only."""
    return f"\0lanwarden-{zlib.crc32(bytes(state_dir)):08x}"


def peer_user(connection: socket.socket) -> int:
    return CREDENTIALS.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size))[1]


@contextmanager
def _connect(state_dir: Path, timeout: float) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            with socket_path(state_dir) as path:
                connection.connect(path)
        except (FileNotFoundError, ConnectionRefusedError):
            connection.connect(diskless_name(state_dir))
            if peer_user(connection) not in (0, os.geteuid()):  # anyone may take such a name
                raise ConnectionRefusedError from None
        yield connection
