"""One machine of the lab: a network namespace with its own /etc, /run and host name."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import IO, TypeVar

Result = TypeVar("Result")
Word = str | int | float | Path
Stream = int | IO[str] | IO[bytes] | None

CLONE_NEWNET = 0x40000000
PATH = f"{Path(sys.executable).parent}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# An empty /run hides this machine's service sockets. Writes to /etc, such as lab accounts, land in that /run.
SEAL = """
set -e
mount -n -t tmpfs -o mode=755 lab /run
mount -n -t tmpfs lab /var/log
mkdir /run/etc /run/etc-work /run/home
echo 'nameserver 127.0.0.1' > /run/etc/resolv.conf
printf '127.0.0.1 localhost %s\\n::1 localhost\\n' "$1" > /run/etc/hosts
printf '%s: files\\n' passwd group shadow services protocols > /run/etc/nsswitch.conf
echo 'hosts: files dns' >> /run/etc/nsswitch.conf
mount -n -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work lab /etc
echo "$1" > /proc/sys/kernel/hostname
for scope in all default; do
    echo 0 > /proc/sys/net/ipv6/conf/$scope/accept_dad
    echo 0 > /proc/sys/net/ipv4/conf/$scope/rp_filter
done
echo sealed
exec sleep infinity
"""


class LabError(Exception):
    """The lab could not do what it was asked."""


class Host:
    """Made by `Lab`. Commands see this machine's files, but none of its network, resolver or environment."""

    def __init__(self, name: str, namespace: str, ipv4: str, ipv6: str, mac: str, closed: threading.Event) -> None:
        self.name = name
        self.namespace = namespace
        self.ipv4 = ipv4
        self.ipv6 = ipv6
        self.mac = mac
        self.closed = closed
        subprocess.run(["ip", "netns", "add", namespace], check=True, env={"PATH": PATH})
        self._holder = subprocess.Popen(
            ["ip", "netns", "exec", namespace, "unshare", "--uts", "sh", "-c", SEAL, "seal", name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env={"PATH": PATH},
            text=True,
        )
        self.pid = self._holder.pid
        self._processes = [self._holder]
        self._timers: list[threading.Timer] = []
        if not self._holder.stdout or self._holder.stdout.readline() != "sealed\n":
            raise LabError(f"could not seal {name}; the lab needs root and overlayfs")

    def address(self, version: int) -> str:
        return self.ipv4 if version == 4 else self.ipv6

    def path(self, inside: str) -> Path:
        """Where a file of this host's private /etc or /run can be reached from outside."""
        return Path(f"/proc/{self.pid}/root{inside}")

    def spawn(
        self,
        *command: Word,
        seconds: float | None = None,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        stderr: Stream = subprocess.DEVNULL,
    ) -> subprocess.Popen[str]:
        """Start a command, whose own pid is returned. It is killed after `seconds`, or else when the lab closes."""
        if self.closed.is_set():
            raise LabError("the lab is closed")
        enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--uts", "env", f"--chdir={Path.cwd()}"]
        process = subprocess.Popen(
            [*enter, *map(str, command)],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env={"PATH": PATH, "HOME": "/run/home", "LANG": "C.UTF-8", **(env or {})},
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self._processes.append(process)
        if seconds is not None:
            timer = threading.Timer(seconds, kill, [process])
            timer.daemon = True
            timer.start()
            self._timers.append(timer)
        return process

    def run(
        self,
        *command: Word,
        seconds: float = 30,
        check: bool = True,
        input: str = "",
        env: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command to its end, or kill it after `seconds`. With `check`, either kind of failure raises."""
        process = self.spawn(*command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        try:
            output, errors = process.communicate(input, seconds)
        except subprocess.TimeoutExpired:
            kill(process)
            output, errors = process.communicate()
        if check and process.returncode:
            raise LabError(f"{self.name}: {' '.join(map(str, command))} ended with {process.returncode}: {errors}")
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def ip(self, *lines: str) -> None:
        self.run("ip", "-batch", "-", input="\n".join(lines) + "\n")

    def sysctl(self, name: str, value: int) -> None:
        """Set one of this host's own settings under /proc/sys/net, such as `ipv4/ip_forward`."""
        self.call(lambda: Path("/proc/sys/net", name).write_text(str(value)))

    def start(self, function: Callable[[], Result]) -> Future[Result]:
        """Run a function in a thread on this host's network. Its sockets, threads and child processes stay there."""
        future: Future[Result] = Future()

        def inside() -> None:
            try:
                with open(f"/run/netns/{self.namespace}") as namespace:
                    if ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET):
                        raise LabError(f"could not enter {self.name}")
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=inside, daemon=True).start()
        return future

    def call(self, function: Callable[[], Result], seconds: float = 60) -> Result:
        return self.start(function).result(seconds)

    def connect(self, address: str, port: int, seconds: float = 2) -> socket.socket:
        return self.call(lambda: socket.create_connection((address, port), seconds))

    def wait_for_port(self, port: int, protocol: str = "tcp", seconds: float = 20) -> None:
        """Wait until something here listens on the port, without sending a packet."""
        tables = [Path(f"/proc/{self.pid}/net/{protocol}{suffix}") for suffix in ("", "6")]
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
            if any(row[1].endswith(f":{port:04X}") and row[2].endswith(":0000") for row in rows):
                return
            time.sleep(0.05)
        raise LabError(f"nothing listens on {protocol} port {port} of {self.name}")

    def reap(self) -> None:
        for timer in self._timers:
            timer.cancel()
        for process in self._processes:
            kill(process)
            process.wait()
        if self._holder.stdout:
            self._holder.stdout.close()


def kill(process: subprocess.Popen[str]) -> None:
    """Kill a spawned command with its children."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
