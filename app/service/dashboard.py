"""Binds the dashboard's addresses and keeps its process running."""

import errno
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lanwarden.config import ON_OPENWRT
from lanwarden.config_values import Listen
from lanwarden.errors import UserError
from lanwarden.service.sandbox import dashboard_user
from lanwarden.store.schema import DATABASE, SPARE
from lanwarden.web.credentials import ensure_password

IP_FREEBIND = 15
BUSY_SECONDS = 1.0  # the dashboard of a killed sensor holds the port for a moment longer
RESTART_SECONDS = 5.0

log = logging.getLogger(__name__)


class Dashboard:
    def __init__(self, state_dir: Path, demo: bool = False) -> None:
        self._state_dir, self._demo = state_dir, demo
        self._sockets: dict[Listen, socket.socket] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self.addresses: tuple[Listen, ...] = ()  # as bound: with the port that a 0 became

    @property
    def urls(self) -> list[str]:
        return [address.url for address in self.addresses]

    def listen(self, wanted: Sequence[Listen], found: bool) -> None:
        """`found` is for addresses that the system reported, which IPv6 may not be ready to use yet."""
        if self._sockets.keys() == set(wanted):
            return
        moving = {each.port for each in wanted} & {each.port for each in self._sockets.keys() - set(wanted)}
        if moving:  # the old address may be in the way of the new one
            self.stop()
            self._sockets = {each: self._sockets[each] for each in wanted if each in self._sockets}
        self._sockets = {each: self._sockets.get(each) or _bind(each, found) for each in wanted}
        self.addresses = tuple(Listen(*each.getsockname()[:2]) for each in self._sockets.values())
        self.stop()
        self.keep_running()

    def announce_password(self) -> bool:
        """Make the first password, if there is none, and show it, unless stdout leads to a service manager's log."""
        try:
            password = ensure_password(self._state_dir)
        except UserError as error:
            log.error("%s", error)
            return False
        logged = ("JOURNAL_STREAM" in os.environ or ON_OPENWRT) and not sys.stdout.isatty()
        if password and logged and not self._demo:
            log.info("Run `lanwarden password` to get a password for the dashboard.")
        elif password:
            print(f"Password: {password}", flush=True)
        return password is not None

    def keep_running(self) -> None:
        if self._process and self._process.poll() is not None and time.monotonic() > self._started + RESTART_SECONDS:
            log.error("The dashboard ended with status %d; starting it again.", self._process.returncode)
            self.stop()
        if self._process is None and self._sockets:
            handles = [each.fileno() for each in self._sockets.values()]
            arguments = [str(self._state_dir), "demo" if self._demo else "live", *map(str, handles)]
            # -P: root must not import from the current folder.
            command = [sys.executable, "-P", "-m", "lanwarden.service.dashboard_main", *arguments]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=handles
            )
            self._started = time.monotonic()

    def stop(self) -> None:
        if self._process:
            assert self._process.stdin
            self._process.stdin.close()
            with suppress(PermissionError):  # it is another user's, and ends by itself now
                self._process.kill()
            self._process.wait()
        self._process = None

    def close(self) -> None:
        self.stop()
        for each in self._sockets.values():
            each.close()


def share_state(state_dir: Path) -> None:
    """Let the dashboard's user read the state, and write nothing but its own folder."""
    user = dashboard_user()
    with suppress(OSError):  # a disk that takes no change is reported by the store
        (state_dir / "web").mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.geteuid() == 0:
            folder = state_dir.stat()
            os.chown(state_dir, -1, user.gid)
            os.chmod(state_dir, folder.st_mode | 0o2050)  # new files take the folder's group
            for name in (SPARE, DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm"):
                with suppress(FileNotFoundError):
                    os.chown(state_dir / name, -1, user.gid, follow_symlinks=False)
            if (state_dir / "web").stat().st_uid != user.uid:
                for path in (*(state_dir / "web").iterdir(), state_dir / "web"):
                    os.chown(path, *user, follow_symlinks=False)


def _bind(address: Listen, found: bool) -> socket.socket:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            return _listener(address, found)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                where = f"port {address.port} of {address.address}"
                fix = "choose another with --listen ADDR:PORT"
                raise UserError(f"The dashboard cannot listen on {where} ({error.strerror}); {fix}.") from None
            time.sleep(0.05)


def _listener(address: Listen, found: bool) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in address.address else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.setsockopt(socket.IPPROTO_IP, IP_FREEBIND, found)
        listener.bind(address)
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener
