"""Binds the dashboard's addresses and keeps its process running."""

import errno
import json
import logging
import os
import socket
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lanwarden.config import ON_OPENWRT
from lanwarden.config_values import Listen
from lanwarden.errors import UserError
from lanwarden.service.child import Child
from lanwarden.store.folder import dashboard_user, may_enter
from lanwarden.web.credentials import ensure_password

IP_FREEBIND = 15
BUSY_SECONDS = 1.0  # the dashboard of a killed sensor holds the port for a moment longer
RESTART_SECONDS = 2.0

log = logging.getLogger(__name__)


class Dashboard:
    """`waiting` is a process that is ready to serve, for the first start."""

    def __init__(self, state_dir: Path, demo: bool = False, waiting: Child | None = None) -> None:
        self._state_dir, self._demo, self._waiting = state_dir, demo, waiting
        self._sockets: dict[Listen, socket.socket] = {}
        self._process: Child | None = None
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
        status = self._process.exit_status() if self._process else None
        if status is not None and time.monotonic() > self._started + RESTART_SECONDS:
            log.error("The dashboard ended with status %d; starting it again.", status)
            self.stop()
        if self._process is None and self._sockets:
            self._process, self._waiting = self._waiting or Child.spawned(), None
            self._started = time.monotonic()
            message = json.dumps([str(self._state_dir), self._demo]).encode()
            with suppress(ConnectionError):  # it has ended already, which the next call sees
                socket.send_fds(self._process.channel, [message], [each.fileno() for each in self._sockets.values()])

    def stop(self) -> None:
        if self._process:
            self._process.end()
        self._process = None

    def close(self) -> None:
        self.stop()
        for each in self._sockets.values():
            each.close()


def share_state(state_dir: Path) -> None:
    """Let the dashboard's user into the state folder, where it may write to `web` alone."""
    user, own = dashboard_user(), state_dir / "web"
    with suppress(OSError):  # a disk that takes no change is reported by the store
        own.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.geteuid() != user.uid:
            if not may_enter(user, state_dir):
                os.chown(state_dir, -1, user.gid)
                os.chmod(state_dir, state_dir.stat().st_mode | stat.S_IXGRP)
            if own.stat().st_uid != user.uid:
                for path in (*own.iterdir(), own):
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
