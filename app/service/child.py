"""Starts the dashboard's process, which then waits to be told what to serve."""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Self

from lanwarden.service import dashboard_main

# Both processes load these, and after a fork they share one copy.
SHARED_MODULES = ("click", "dataclasses", "hashlib", "http.client", "importlib.metadata", "sqlite3", "lanwarden.config")


class Child:
    def __init__(self, pid: int, channel: socket.socket) -> None:
        self._pid, self.channel = pid, channel
        self._status: int | None = None

    @classmethod
    def forked(cls) -> Self:
        """The smaller kind. Only for a process that has no thread yet and has read no secret."""
        for name in SHARED_MODULES:
            import_module(name)
        gc.freeze()  # a collection would write to every shared page
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        if pid := os.fork():
            theirs.close()
            return cls(pid, ours)
        try:
            ours.close()
            dashboard_main.main(theirs)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    @classmethod
    def spawned(cls) -> Self:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = [sys.executable, "-P", "-m", dashboard_main.__name__]  # -P: no imports from the current folder
        with theirs:
            as_stdin = os.POSIX_SPAWN_DUP2, theirs.fileno(), 0
            return cls(os.posix_spawn(command[0], command, os.environ, file_actions=[as_stdin]), ours)

    def exit_status(self) -> int | None:
        if self._status is None and (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def end(self) -> None:
        self.channel.close()
        if self._status is None:
            with suppress(PermissionError):  # it is another user's, and ends by itself now
                os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
